import { statSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/projects/projects.ts";
import { LaunchFolder, launchesFolder } from "../handoffs/state/launch-folder.ts";
import {
  isAlive,
  listWorkstreams,
  readWorkstream,
  removeWorkstream,
  type Workstream,
} from "../handoffs/state/workstreams.ts";
import { AmsError } from "../platform/errors.ts";
import { realPath } from "../platform/fs/paths.ts";
import { fingerprint } from "../platform/hash.ts";
import { withLock } from "../platform/sqlite/lock.ts";
import type { ProjectContext } from "../transactions/project-context.ts";
import { withdrawCatchUp } from "./catch-up.ts";
import { finishLaunch, type LaunchReporter } from "./finish-launch.ts";

/** For a launcher whose client has just ended. */
const timeoutMs = 4000;

/** Gives `work` the checkout's workstream to itself, with nothing left over from an earlier launch. */
export async function withWorkstream<T>(
  projectContext: ProjectContext,
  audience: LaunchReporter,
  work: (workstream: Workstream | undefined) => Promise<T>,
): Promise<T> {
  const [{ home }, { folder }] = [projectContext.settings, projectContext.checkout];
  let isOurs = false;
  try {
    return await withLock(join(launchesFolder(home), `${fingerprint(folder)}.lock`), { timeoutMs }, async () => {
      isOurs = true;
      const workstream = validated(projectContext, audience);
      if (workstream?.launch?.processes.some(isAlive)) throw busy(workstream);
      return work(workstream && (await finishLaunch(projectContext, workstream, audience)));
    });
  } catch (error) {
    if (isOurs || !(error instanceof AmsError) || error.code !== "BUSY") throw error;
    const workstream = readWorkstream(home, folder);
    throw busy(typeof workstream === "object" ? workstream : undefined);
  }
}

function busy(workstream: Workstream | undefined): AmsError {
  const { launch } = workstream ?? {};
  const who = launch ? `${launch.agent} (process ${launch.processes.findLast(isAlive)?.pid})` : "Another launch";
  const fix = "Quit it first. To work beside it, start the client directly or use another worktree.";
  return new AmsError("BUSY", `${who} is running in this checkout's workstream.`, fix);
}

/** Sessions are tied to the folder and the project that they ran in, so none is resumed in another. */
function validated({ settings: { home }, checkout: { folder }, project }: ProjectContext, { say }: LaunchReporter) {
  const stored = readWorkstream(home, folder);
  const problem =
    stored === "damaged"
      ? "has a damaged record"
      : stored && (folderProblem(stored) ?? projectProblem(stored, project));
  if (problem) say(`${folder} ${problem}, so its earlier sessions are not resumed.`);
  else if (typeof stored === "object") return stored;
  const moved = listWorkstreams(home).workstreams.find(
    (one) => one.folder !== folder && one.born && isFolderOf(one, folder),
  );
  if (moved) say(`This checkout has been moved from ${moved.folder}, so its earlier sessions are not resumed.`);
  return undefined;
}

/** Called as a new workstream begins: until then, moving the folder back would mend the old one. */
export async function removeReplacedWorkstreams(projectContext: ProjectContext): Promise<void> {
  const [{ home }, { folder }] = [projectContext.settings, projectContext.checkout];
  for (const old of listWorkstreams(home).workstreams) {
    if (old.folder !== folder && !(old.born && isFolderOf(old, folder))) continue;
    if (old.launch) {
      await withdrawCatchUp(projectContext, old.launch);
      new LaunchFolder(home, old.launch.id).remove();
    }
    removeWorkstream(home, old.folder);
  }
}

/** What a folder keeps when it is renamed and loses when it is made again. Inode numbers alone are reused. */
export function folderIdentity(folder: string): Pick<Workstream, "inode" | "born"> {
  const { ino, birthtimeNs, ctimeNs } = statSync(folder, { bigint: true });
  // Where no time of birth is kept, that of the last change is given in its place.
  return { inode: `${ino}`, born: birthtimeNs === ctimeNs ? undefined : `${birthtimeNs}` };
}

export function isFolderOf({ inode, born }: Workstream, folder: string): boolean {
  const { ino, birthtimeNs } = statSync(folder, { bigint: true });
  return `${ino}` === inode && (born === undefined || born === `${birthtimeNs}`);
}

/** Why its folder is no longer the checkout that it ran in. */
export function folderProblem(workstream: Workstream): string | undefined {
  const { folder } = workstream;
  if (!statSync(folder, { throwIfNoEntry: false }) || realPath(folder) !== folder) return "has been moved or deleted";
  return isFolderOf(workstream, folder) ? undefined : "has been replaced by another folder";
}

export function projectProblem({ project }: Workstream, now: Project | undefined): string | undefined {
  return now?.keys.includes(project.id) ? undefined : `is no longer the project ${project.name} (${project.id})`;
}
