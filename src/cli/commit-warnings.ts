import { redactMessage } from "../operations/failure.ts";
import { unreadableReason } from "../store/git/worktree.ts";
import type { FlushResult } from "../transactions/commit-queue.ts";
import { printable } from "./output/format.ts";

// This file is loaded only after a write, which keeps git off the start-up path.

const warn = (line: string) => process.stderr.write(`${printable(redactMessage(line))}\n`);

/** Tells the user what a command saved but git did not commit. */
export function warnOfUncommitted({ blocked, failure, changes }: FlushResult): void {
  if (failure?.code === "BUSY") warn("Saved, not committed: another command is using git. The next commit takes it.");
  else if (failure) warn(`Saved, not committed: ${failure.message} ${failure.fix}`);
  for (const { path, reason } of blocked) {
    if (reason.startsWith(unreadableReason)) warn(`Saved, not committed: ${path} ${reason}. The other files were.`);
    else if (changes.some(({ paths }) => paths.has(path))) warn(`Saved on this machine only: ${path} ${reason}.`);
  }
}
