import { safeToShow } from "../operations/failure.ts";
import { groupBy } from "../platform/collections.ts";
import type { Change } from "../store/git/changes.ts";
import { tryToCommit } from "../store/git/commit.ts";
import { unreadable } from "../store/git/worktree.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { printable } from "./output/format.ts";

const warn = (line: string) => process.stderr.write(`${printable(safeToShow(line))}\n`);

/** Commits what a command wrote, and says what git did not take. */
export async function commitWrites(writes: readonly [MemoryStore, Change][]): Promise<void> {
  for (const made of groupBy(writes, ([{ root }]) => root).values()) {
    const { held, failure } = await tryToCommit(...(made[0] as [MemoryStore, Change]));
    if (failure?.code === "BUSY") warn("Saved, not committed: another command is using git. The next commit takes it.");
    else if (failure) warn(`Saved, not committed: ${failure.message} ${failure.fix}`);
    for (const { path, reason } of held) {
      if (reason.startsWith(unreadable)) warn(`Saved, not committed: ${path} ${reason}. The other files were.`);
      else if (made.some(([, { paths }]) => paths.has(path))) warn(`Saved on this machine only: ${path} ${reason}.`);
    }
  }
}
