import { statSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/projects/projects.ts";
import { LaunchFolder, launchesFolder } from "../handoffs/state/launch-folder.ts";
import {
  isAlive,
  type Launch,
  listWorkstreams,
  readLaunch,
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

// Locks a checkout's workstream, and checks that its record still belongs to this folder and project.

/** Long enough for a launch whose client has just ended to finish. */
const lockTimeoutMs = 4000;

/** Runs `work` with the checkout's workstream locked, after finishing any earlier launch that was killed. */
export async function withWorkstream<T>(
  projectContext: ProjectContext,
  reporter: LaunchReporter,
  work: (workstream: Workstream | undefined) => Promise<T>,
): Promise<T> {
  const { settings, checkout } = projectContext;
  const lockFile = join(launchesFolder(settings.home), `${fingerprint(checkout.folder)}.lock`);
  let hasLock = false;
  try {
    return await withLock(lockFile, { timeoutMs: lockTimeoutMs }, async () => {
      hasLock = true;
      const workstream = readValidWorkstream(projectContext, reporter);
      if (workstream?.launch?.processes.some(isAlive)) throw busyError(workstream.launch);
      return work(workstream && (await finishLaunch(projectContext, workstream, reporter)));
    });
  } catch (error) {
    if (hasLock || !(error instanceof AmsError) || error.code !== "BUSY") throw error;
    throw busyError(readLaunch(projectContext));
  }
}

function busyError(launch: Launch | undefined): AmsError {
  const holder = launch ? `${launch.agent} (process ${launch.processes.findLast(isAlive)?.pid})` : "Another launch";
  const fix = "Quit it first. To work beside it, start the client directly or use another worktree.";
  return new AmsError("BUSY", `${holder} is running in this checkout's workstream.`, fix);
}

/** A session is tied to the folder and the project that it ran in, so it is never resumed in another. */
function readValidWorkstream(
  { settings: { home }, checkout: { folder }, project }: ProjectContext,
  { say }: LaunchReporter,
): Workstream | undefined {
  const stored = readWorkstream(home, folder);
  const problem =
    stored === "damaged"
      ? "has a damaged record"
      : stored && (findFolderProblem(stored) ?? findProjectProblem(stored, project));
  if (problem) say(`${folder} ${problem}, so its earlier sessions are not resumed.`);
  else if (typeof stored === "object") return stored;
  const moved = listWorkstreams(home).workstreams.find((workstream) => wasMovedTo(workstream, folder));
  if (moved) say(`This checkout has been moved from ${moved.folder}, so its earlier sessions are not resumed.`);
  return undefined;
}

/** Called only as a new workstream begins. Until then, moving the folder back would repair the old workstream. */
export async function removeReplacedWorkstreams(projectContext: ProjectContext): Promise<void> {
  const { home } = projectContext.settings;
  const { folder } = projectContext.checkout;
  for (const workstream of listWorkstreams(home).workstreams) {
    if (workstream.folder !== folder && !wasMovedTo(workstream, folder)) continue;
    if (workstream.launch) {
      await withdrawCatchUp(projectContext, workstream.launch);
      new LaunchFolder(home, workstream.launch.id).remove();
    }
    removeWorkstream(home, workstream.folder);
  }
}

/**
 * A folder keeps its inode and birth time when it is renamed. The inode alone may be reused when a folder is made
 * again.
 */
export function folderIdentity(folder: string): Pick<Workstream, "inode" | "born"> {
  const { ino, birthtimeNs, ctimeNs } = statSync(folder, { bigint: true });
  // Where the file system keeps no birth time, Node gives the time of the last change instead.
  return { inode: `${ino}`, born: birthtimeNs === ctimeNs ? undefined : `${birthtimeNs}` };
}

function hasSameIdentity({ inode, born }: Workstream, folder: string): boolean {
  const { ino, birthtimeNs } = statSync(folder, { bigint: true });
  return `${ino}` === inode && (born === undefined || born === `${birthtimeNs}`);
}

function wasMovedTo(workstream: Workstream, folder: string): boolean {
  return workstream.folder !== folder && Boolean(workstream.born) && hasSameIdentity(workstream, folder);
}

/** Returns why the workstream's folder is no longer the checkout that the workstream ran in. */
export function findFolderProblem(workstream: Workstream): string | undefined {
  const { folder } = workstream;
  if (!statSync(folder, { throwIfNoEntry: false }) || realPath(folder) !== folder) return "has been moved or deleted";
  return hasSameIdentity(workstream, folder) ? undefined : "has been replaced by another folder";
}

export function findProjectProblem({ project }: Workstream, current: Project | undefined): string | undefined {
  return current?.keys.includes(project.id) ? undefined : `is no longer the project ${project.name} (${project.id})`;
}
