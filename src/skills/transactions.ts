import { existsSync } from "node:fs";
import { readGlobalConfig } from "../config/files/global-config.ts";
import { readRepoPolicy } from "../config/files/repo-file.ts";
import { checkoutAt } from "../config/projects/checkout.ts";
import { listRepositories, resolveRepository } from "../config/repositories.ts";
import { resolveMemoryTarget, resolveScope } from "../config/scope.ts";
import { withScope } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { messageOf } from "../platform/errors.ts";
import { userMemoryFolder } from "../store/layout.ts";
import { registerProject } from "../store/projects.ts";
import { actorOf, withWriteContext } from "../transactions/write-context.ts";
import type { SkillContext } from "./context.ts";
import { withSkillsLock } from "./folders/inventory.ts";
import { indexedSkills, mirrorProcedures, proceduresFolder } from "./procedures.ts";
import { readSkillRecords, readSkills } from "./store/records.ts";

/** Skills belong to the machine, so this works in a project where memory is disabled. */
export function openSkillContext(context: Context): SkillContext {
  const { settings, monitor, caller } = context;
  const place = resolveMemoryTarget(settings, caller);
  const allowsRelayed = readRepoPolicy(place.repository.root).file?.review?.relayed !== "refuse";
  for (const problem of readSkillRecords(settings.home).damage)
    monitor.say?.(`A skill's record is skipped. ${problem}`);
  return { home: settings.home, settings, monitor, allowsRelayed, actor: actorOf(context, place) };
}

/** A look waits for nobody, unless it would show a change half made. */
export async function withSkillsRead<T>(context: Context, look: (skillContext: SkillContext) => T): Promise<T> {
  const skillContext = openSkillContext(context);
  const isSettled = !readSkills(skillContext.home).some(({ moving }) => moving);
  return isSettled ? look(skillContext) : withSkillsLock(skillContext, async () => look(skillContext));
}

/** Runs a change under the lock, and makes the searchable procedures follow it. */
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

/** In this repository, and in any other that has such notes, so that a disabled skill is found in none. */
async function syncProcedures(context: Context, skillContext: SkillContext): Promise<void> {
  const { home } = skillContext;
  const settings = { ...skillContext.settings, config: readGlobalConfig(home) };
  const indexed = indexedSkills({ ...skillContext, settings });
  const { repository: current, user } = resolveMemoryTarget(settings, context.caller);
  for (const { name, root, server } of listRepositories(home, settings.config)) {
    const skills = indexed.filter(
      ({ project }) => !project || resolveRepository(home, settings.config, checkoutAt(project)).name === name,
    );
    const isWanted = skills.some(({ project }) => project || name === current.name);
    if (server || !(isWanted || existsSync(`${root}/${userMemoryFolder(user)}/${proceduresFolder}`))) continue;
    await withWriteContext(
      withScope(context, resolveScope(settings, { repository: name, user })),
      {},
      async ({ store }) => {
        await mirrorProcedures(store, skills, async (folder) => (await registerProject(store, checkoutAt(folder))).id);
        return { result: undefined, message: "Add a skill's project" };
      },
    );
  }
}
