import { redactMessage } from "../operations/failure.ts";
import { groupBy } from "../platform/collections.ts";
import { tryToCommit } from "../store/git/commit.ts";
import type { StoreChange } from "../store/git/journal.ts";
import { unreadableReason } from "../store/git/worktree.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { printable } from "./output/format.ts";

const warn = (line: string) => process.stderr.write(`${printable(redactMessage(line))}\n`);

/** Commits what a command wrote, and says what git did not take. */
export async function commitWrites(writes: readonly [MemoryStore, StoreChange][]): Promise<void> {
  for (const made of groupBy(writes, ([{ root }]) => root).values()) {
    const { blocked, failure } = await tryToCommit(...(made[0] as [MemoryStore, StoreChange]));
    if (failure?.code === "BUSY") warn("Saved, not committed: another command is using git. The next commit takes it.");
    else if (failure) warn(`Saved, not committed: ${failure.message} ${failure.fix}`);
    for (const { path, reason } of blocked) {
      if (reason.startsWith(unreadableReason)) warn(`Saved, not committed: ${path} ${reason}. The other files were.`);
      else if (made.some(([, { paths }]) => paths.has(path))) warn(`Saved on this machine only: ${path} ${reason}.`);
    }
  }
}
