import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { resolveGitCommonDir, resolveGitDir } from "../../config/projects/checkout.ts";
import { listFolder } from "../../platform/fs/paths.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";

/** git holds a lock only for a moment, unless it is waiting for a person. */
const staleAfterMs = 10_000;
/** A clock that has jumped makes any lock look old, so a lock must also stay unchanged for this long. */
const watchMs = 500;

/**
 * Removes the locks of a git that was killed, which would stop every commit. The caller holds AMS's own `git` lock.
 */
export async function clearStaleLocks(root: string): Promise<void> {
  // A linked worktree shares its refs, but the index and HEAD in the common folder belong to another worktree.
  const folder = resolveGitDir(root);
  const refs = join(resolveGitCommonDir(root), "refs");
  const refNames = existsSync(refs) ? readdirSync(refs, { recursive: true, encoding: "utf8" }) : [];
  const paths = [...listFolder(folder).map((name) => join(folder, name)), ...refNames.map((name) => join(refs, name))];
  const suspects = paths
    .filter((path) => path.endsWith(".lock"))
    .flatMap((path) => {
      const stats = statOf(path);
      const isOld = stats && Math.abs(Date.now() - stats.mtimeMs) > staleAfterMs;
      return isOld && !isEditorOpen(folder, stats.mtimeMs) ? { path, stamp: stampFromStats(stats) } : [];
    });
  if (suspects.length > 0) await sleep(watchMs);
  for (const { path, stamp } of suspects) {
    const stats = statOf(path);
    if (stats && stampFromStats(stats) === stamp) rmSync(path, { force: true });
  }
}

/** `git commit -a` keeps its lock while the editor is open. git puts comments in the message only for an editor. */
function isEditorOpen(folder: string, lockedAtMs: number): boolean {
  const message = join(folder, "COMMIT_EDITMSG");
  return (statOf(message)?.mtimeMs ?? -1) >= lockedAtMs && /^#/m.test(readFileSync(message, "utf8"));
}

const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });
