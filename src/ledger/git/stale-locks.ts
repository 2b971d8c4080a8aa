import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { commonFolderOf } from "../../config/checkout.ts";
import { namesIn } from "../../platform/paths.ts";
import { stampOf } from "../../platform/stamp.ts";

/** git holds a lock for a moment, unless it waits for a person. */
const staleAfterMs = 10_000;
/** A clock that has jumped makes any lock look old, so it must also be seen to stay. */
const watchMs = 500;

/** Removes the locks of a git that was killed, which would stop every commit. The caller holds AMS's own `git` lock. */
export async function clearStaleLocks(root: string): Promise<void> {
  const folder = commonFolderOf(root);
  const refs = existsSync(join(folder, "refs")) ? readdirSync(join(folder, "refs"), { recursive: true }) : [];
  const suspects = [...namesIn(folder), ...refs.map((name) => join("refs", String(name)))]
    .filter((name) => name.endsWith(".lock"))
    .flatMap((name) => {
      const stats = statOf(join(folder, name));
      const isOld = stats && Math.abs(Date.now() - stats.mtimeMs) > staleAfterMs;
      return isOld && !awaitsMessage(folder, stats.mtimeMs) ? { path: join(folder, name), stamp: stampOf(stats) } : [];
    });
  if (suspects.length > 0) await sleep(watchMs);
  for (const { path, stamp } of suspects) {
    const stats = statOf(path);
    if (stats && stampOf(stats) === stamp) rmSync(path, { force: true });
  }
}

/** `git commit -a` keeps its lock while the editor is open. Only for an editor does it put comments in the message. */
function awaitsMessage(folder: string, lockedAtMs: number): boolean {
  const message = join(folder, "COMMIT_EDITMSG");
  return (statOf(message)?.mtimeMs ?? -1) >= lockedAtMs && /^#/m.test(readFileSync(message, "utf8"));
}

const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });
