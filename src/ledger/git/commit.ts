import { groupBy } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { Git } from "../../platform/git.ts";
import { markdownExtension } from "../../text/links.ts";
import { onOneLine } from "../../text/snippet.ts";
import type { Ledger } from "../ledger.ts";
import { followHistorySync, isOwned } from "../repository.ts";
import type { Problem } from "../walk.ts";
import { type Change, type Credit, takingChanges } from "./changes.ts";
import { finishFastForward } from "./fast-forward.ts";
import { clearStaleLocks } from "./stale-locks.ts";
import { readWorktree, type Worktree } from "./worktree.ts";

/**
 * Commits whatever has changed, less any file with a secret. The caller holds both locks, so that no commit
 * has half a write.
 */
export function commitAll(ledger: Ledger, git: Git, own?: Change): Promise<Worktree> {
  return takingChanges(ledger, own, (change) => commitAs(change, ledger, git));
}

async function commitAs(change: Credit, ledger: Ledger, git: Git): Promise<Worktree> {
  if (!git.exists) await git.init();
  await clearStaleLocks(git.root);
  await finishFastForward(git);
  await followHistorySync(ledger);
  const worktree = await readWorktree(git, ledger.scope.allowedSecrets);
  if (worktree.isMidMerge) {
    const fix = `Finish it with git in ${git.root}, or run \`git merge --abort\` there and then \`ams sync\`.`;
    throw new AmsError("SYNC_CONFLICT", "A merge or a rebase that was started by hand is not finished.", fix);
  }
  await ledger.clearDrafts(worktree.drafts);
  if (worktree.ready.length === 0) return worktree;
  const staged = worktree.held.flatMap(({ path, isStaged }) => (isStaged ? path : []));
  if (staged.length > 0) await git.run(["reset", "--", ...staged]);

  // Notes that were edited by hand go first and alone, so that no operation is credited with them.
  const byHand = worktree.ready.filter(
    (path) => markdownExtension.test(path) && !change.paths.has(path) && !/\/memory\/sessions\//.test(path),
  );
  const edited = new Set(byHand);
  const commits = [
    { paths: byHand, lines: [byHand.length === 1 ? `Edit ${byHand[0]}` : `Edit ${byHand.length} notes`] },
    { paths: worktree.ready.filter((path) => !edited.has(path)), lines: change.lines },
  ];
  const env = await identityFor(ledger, git);
  for (const { paths, lines } of commits.filter(({ paths }) => paths.length > 0)) {
    await stage(git, paths, worktree.deleted);
    const input = lines.map(onOneLine).join("\n");
    const { ok, text, problem } = await git.attempt(["commit", "--file=-"], { input, env });
    if (!ok && !/nothing (added )?to commit|no changes added/.test(text))
      throw new AmsError("SYNC_FAILED", `git commit failed in ${git.root}: ${problem}`, "Run `ams doctor`.");
  }
  return { ...worktree, hasCommit: true };
}

async function stage(git: Git, paths: readonly string[], deleted: ReadonlySet<string>): Promise<void> {
  // A deletion is forced, since git would otherwise look at the path, and refuse a folder or a link that it finds there.
  const flagOf = (path: string) => (deleted.has(path) ? "--force-remove" : "--remove");
  for (const [flag, group] of groupBy(paths, flagOf)) {
    const input = `${group.join("\0")}\0`;
    await git.run(["update-index", "--verbose", "--add", "--replace", flag, "-z", "--stdin"], { input });
  }
}

/** The memory user stands in for a name or an address that git has not been given. */
export async function identityFor({ scope: { user } }: Ledger, git: Git): Promise<Record<string, string>> {
  const config = await git.config();
  const standIns = { name: user, email: `${user}@ams.invalid` };
  const missing = Object.entries(standIns).filter(([part]) => !config.get(`user.${part}`));
  const variables = missing.flatMap(([part, value]) =>
    ["AUTHOR", "COMMITTER"].map((role) => [`GIT_${role}_${part.toUpperCase()}`, value]),
  );
  return Object.fromEntries(variables.filter(([name = ""]) => !process.env[name]));
}

/**
 * Commits if that can be done at once. If not, the files are on disk all the same, and the next commit takes them.
 * Returns those of the change's files that no commit will take.
 */
export async function tryToCommit(ledger: Ledger, change?: Change, waiting = { patienceMs: 3000 }): Promise<Problem[]> {
  if (!isOwned(ledger.scope)) return [];
  try {
    const commit = () => commitAll(ledger, new Git(ledger.root), change);
    const { held } = await ledger.holding("git", () => ledger.holding("files", commit, waiting), waiting);
    return held.filter(({ path }) => change?.paths.has(path));
  } catch (error) {
    if (error instanceof AmsError) return [];
    throw error;
  }
}
