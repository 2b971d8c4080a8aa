import { AmsError } from "../platform/errors.ts";
import type { Git } from "../platform/git.ts";

// A remote loses commits when somebody forces a push, most often to remove a leak. A plain merge would push them
// back.

export type RewriteChoice = "follow" | "restore";

/** Keeps the branch as it was before it last followed a rewrite. This ref is never pushed. */
export const beforeRewriteRef = "refs/ams/before-rewrite";

/** Marks the last commit that the remote was seen to have. Unlike the remote-tracking branch, no fetch moves it. */
const seenRef = (branch: string) => `refs/ams/seen/${branch}`;

export async function markSeen(git: Git, branch: string, commit: string): Promise<void> {
  await git.run(["update-ref", seenRef(branch), commit]);
}

/** Returns the newest commit that the remote is known to have had. `tracked` is its tip before this sync's fetch. */
export async function lastSeen(git: Git, branch: string, tracked: string | undefined): Promise<string | undefined> {
  const seen = await git.run(["for-each-ref", "--format=%(objectname)", seenRef(branch)]);
  if (!tracked || tracked === seen || (seen && !(await git.isAncestor(seen, tracked)))) return seen || undefined;
  await markSeen(git, branch, tracked);
  return tracked;
}

export async function forgetSeen(git: Git): Promise<void> {
  const deletions = await git.run(["for-each-ref", "--format=delete %(refname)", seenRef("")]);
  if (deletions) await git.run(["update-ref", "--stdin"], { input: `${deletions}\n` });
}

export interface RemoteRewrite {
  /** The newest commit of this machine's branch that the remote had. What follows it was never sent. */
  readonly base: string;
  /** How many commits the remote has lost. */
  readonly dropped: number;
}

/** Returns undefined unless this machine's branch has commits that the remote once had and has lost. */
export async function findRewrite(
  git: Git,
  seen: string | undefined,
  tips: string[],
): Promise<RemoteRewrite | undefined> {
  const base = seen && !tips.includes(seen) ? await git.mergeBase(seen, "HEAD") : undefined;
  if (!base) return undefined;
  const dropped = Number(await git.run(["rev-list", "--count", base, ...tips.map((tip) => `^${tip}`), "--"]));
  return dropped > 0 ? { base, dropped } : undefined;
}

export function remoteRewrittenError({ dropped }: RemoteRewrite, isEmpty: boolean): AmsError {
  const lost = dropped === 1 ? "a commit" : `${dropped} commits`;
  const follow = isEmpty
    ? "The remote is empty now. Once it has its new history, run `ams sync --rewritten follow`."
    : "Run `ams sync --rewritten follow`: it drops those commits here too, and keeps your changes that were never sent.";
  return new AmsError(
    "SYNC_FAILED",
    `The remote's history was rewritten, as by a forced push, and has lost ${lost} that this machine still has. Nothing was pulled or pushed, since a push would bring back what was removed.`,
    `${follow} If the rewrite was a mistake, \`ams sync --rewritten restore\` pushes them back.`,
  );
}
