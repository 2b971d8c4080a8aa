import { existsSync } from "node:fs";
import { join } from "node:path";
import { readFileIfExists } from "../../config/files/json-file.ts";
import { readRepoPolicy } from "../../config/files/repo-file.ts";
import { resolveGitDir } from "../../config/projects/checkout.ts";
import { AmsError } from "../../platform/errors.ts";
import { quoteForShell } from "../../platform/fs/paths.ts";
import { markdownExtension } from "../../text/markdown/links.ts";

/** Each entry has the file that git leaves while a command is under way, the command's name, and how to end it. */
const gitCommandMarkers = [
  ["rebase-apply/applying", "`git am`", "am --abort"],
  ["rebase-merge", "rebase", "rebase --abort"],
  ["rebase-apply", "rebase", "rebase --abort"],
  ["MERGE_HEAD", "merge", "merge --abort"],
  ["CHERRY_PICK_HEAD", "cherry-pick", "cherry-pick --abort"],
  ["REVERT_HEAD", "revert", "revert --abort"],
  ["sequencer", "series of cherry-picks or reverts", "cherry-pick --quit"],
  ["BISECT_START", "bisect", "bisect reset"],
] as const;

/**
 * Returns an error if the repository is on no branch, or in the middle of a person's git command. No process is
 * started.
 */
export function checkUnfinishedGitCommand(root: string): AmsError | undefined {
  const folder = resolveGitDir(root);
  if (folder === root) return undefined;
  const git = `git -C ${quoteForShell(root)}`;
  const [, name, ending] = gitCommandMarkers.find(([file]) => existsSync(join(folder, file))) ?? [];
  if (name) {
    const message = `A ${name} that was started by hand in the memory is not finished.`;
    return new AmsError("SYNC_CONFLICT", message, `Finish it, or run \`${git} ${ending}\`. Then try again.`);
  }
  if (!/^[\da-f]{40}/.test(String(readFileIfExists(join(folder, "HEAD"))))) return undefined;
  const message = "The memory is on no branch (a detached HEAD).";
  return new AmsError("SYNC_CONFLICT", message, `Run \`${git} switch -\`, or switch to its branch. Then try again.`);
}

/** Hooks and importers make these changes automatically, and can make them again from a chat. */
const regeneratedPaths = {
  write: /^users\/[^/]+\/memory\/(sessions|handoffs|history|usage)\//,
  remove: /^users\/[^/]+\/memory\/(handoffs|history)\//,
};

/**
 * Refuses a change that git would discard when its unfinished command ends. git leaves a new Record alone, so that
 * is allowed.
 */
export function requireSafeToChange(root: string, path: string, change: "write" | "remove"): void {
  if (regeneratedPaths[change].test(path)) return;
  const unfinished = checkUnfinishedGitCommand(root);
  if (!unfinished || !readRepoPolicy(root).file) return;
  if (!markdownExtension.test(path) && !existsSync(join(root, path))) return;
  const message = `${unfinished.message} git could discard a change to ${path}, so it was not made.`;
  throw new AmsError(unfinished.code, message, unfinished.fix);
}
