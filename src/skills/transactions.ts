import { readRepoPolicy } from "../config/files/repo-file.ts";
import { resolveMemoryTarget } from "../config/scope.ts";
import type { Context } from "../operations/operation.ts";
import { messageOf } from "../platform/errors.ts";
import { actorOf } from "../transactions/write-context.ts";
import type { SkillContext } from "./context.ts";
import { withSkillsLock } from "./folders/inventory.ts";
import { syncProcedures } from "./procedures.ts";
import { readSkillRecords, readSkills } from "./store/records.ts";

/** Skills belong to the machine, so this works in a project where memory is disabled. */
export function openSkillContext(context: Context): SkillContext {
  const { settings, monitor, caller } = context;
  const target = resolveMemoryTarget(settings, caller);
  const allowsRelayed = readRepoPolicy(target.repository.root).file?.review?.relayed !== "refuse";
  for (const problem of readSkillRecords(settings.home).damage)
    monitor.say?.(`A skill's record is skipped. ${problem}`);
  return { home: settings.home, settings, monitor, allowsRelayed, actor: actorOf(context, target) };
}

/** A read takes the lock only if it would otherwise show a half-made change. */
export async function withSkillsRead<T>(context: Context, read: (skillContext: SkillContext) => T): Promise<T> {
  const skillContext = openSkillContext(context);
  const isSettled = !readSkills(skillContext.home).some(({ moving }) => moving);
  return isSettled ? read(skillContext) : withSkillsLock(skillContext, async () => read(skillContext));
}

/** Runs a change under the lock, and then brings the searchable procedures up to date. */
export function withSkillsWrite<T>(context: Context, work: (skillContext: SkillContext) => Promise<T>): Promise<T> {
  const skillContext = openSkillContext(context);
  return withSkillsLock(skillContext, () =>
    work(skillContext).finally(() =>
      syncProcedures(context, skillContext).catch((error) =>
        context.monitor.say?.(`The skills' text was not indexed: ${messageOf(error)}`),
      ),
    ),
  );
}
