import { existsSync } from "node:fs";
import { checkoutAt } from "../../config/checkout.ts";
import { readGlobalConfig } from "../../config/global-config.ts";
import { readRepoPolicy } from "../../config/repo-file.ts";
import { listRepositories, repositoryFor } from "../../config/repositories.ts";
import { placeOfMemory, resolveScope } from "../../config/scope.ts";
import { withScope } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { messageOf } from "../../platform/errors.ts";
import { userFolder } from "../../store/layout.ts";
import { registerProject } from "../../store/projects.ts";
import { actorOf, withWriteContext } from "../../transactions/write-context.ts";
import { indexedSkills, mirrorProcedures, proceduresFolder } from "../procedures.ts";
import { holdingSkills } from "../roster.ts";
import { readRecords, readSkills } from "../store/records.ts";
import type { Warden } from "../warden.ts";

/** Skills belong to the machine, so this works in a project where memory is disabled. */
export function wardenOf(context: Context): Warden {
  const { settings, monitor, caller } = context;
  const place = placeOfMemory(settings, caller);
  const takesRelayed = readRepoPolicy(place.repository.root).file?.review?.relayed !== "refuse";
  for (const problem of readRecords(settings.home).damage) monitor.say?.(`A skill's record is skipped. ${problem}`);
  return { home: settings.home, settings, monitor, takesRelayed, actor: actorOf(context, place) };
}

/** A look waits for nobody, unless it would show a change half made. */
export async function looking<T>(context: Context, look: (warden: Warden) => T): Promise<T> {
  const warden = wardenOf(context);
  const isSettled = !readSkills(warden.home).some(({ moving }) => moving);
  return isSettled ? look(warden) : holdingSkills(warden, async () => look(warden));
}

/** Runs a change under the lock, and makes the searchable procedures follow it. */
export function governing<T>(context: Context, work: (warden: Warden) => Promise<T>): Promise<T> {
  const warden = wardenOf(context);
  return holdingSkills(warden, () =>
    work(warden).finally(() =>
      followWithProcedures(context, warden).catch((error) =>
        context.monitor.say?.(`The skills' text was not indexed: ${messageOf(error)}`),
      ),
    ),
  );
}

/** In this repository, and in any other that has such notes, so that a disabled skill is found in none. */
async function followWithProcedures(context: Context, warden: Warden): Promise<void> {
  const { home } = warden;
  const settings = { ...warden.settings, config: readGlobalConfig(home) };
  const indexed = indexedSkills({ ...warden, settings });
  const { repository: current, user } = placeOfMemory(settings, context.caller);
  for (const { name, root, server } of listRepositories(home, settings.config)) {
    const skills = indexed.filter(
      ({ project }) => !project || repositoryFor(home, settings.config, checkoutAt(project)).name === name,
    );
    const isWanted = skills.some(({ project }) => project || name === current.name);
    if (server || !(isWanted || existsSync(`${root}/${userFolder(user)}/${proceduresFolder}`))) continue;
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
