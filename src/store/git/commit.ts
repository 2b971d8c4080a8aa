import { groupBy } from "../../platform/collections.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { Git } from "../../platform/git.ts";
import { toOneLine } from "../../text/analysis/snippet.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import type { MemoryStore } from "../memory-store.ts";
import { followHistorySync, isOwned } from "../repository.ts";
import { type Change, clearNotedChanges, messageFor, notedChanges, recordCommitFailure } from "./changes.ts";
import { finishFastForward } from "./fast-forward.ts";
import { clearStaleLocks } from "./stale-locks.ts";
import { unfinishedIn } from "./unfinished.ts";
import { isRecordFile } from "./withheld.ts";
import { type Held, readWorktree, type Worktree } from "./worktree.ts";

/**
 * Commits whatever has changed, less any file with a secret. The caller holds both locks, so that no commit
 * has half a write.
 */
export async function commitAll(store: MemoryStore, git: Git, own?: Change): Promise<Worktree> {
  if (!git.exists) await git.init();
  const unfinished = unfinishedIn(git.root);
  if (unfinished) throw unfinished;
  await clearStaleLocks(git.root);
  await finishFastForward(git);
  await followHistorySync(store);
  const noted = notedChanges(store);
  const worktree = await readWorktree(git, store.scope.allowedSecrets);
  if (worktree.hasUnmerged) {
    const fix = `Resolve what \`git status\` lists in ${git.root}, and run \`git add\` on it.`;
    throw new AmsError("SYNC_CONFLICT", "A git command that was run by hand has left a conflict.", fix);
  }
  await store.clearDrafts(worktree.drafts);
  if (worktree.ready.length > 0) await commitReady(store, git, worktree, own ? [...noted, own] : noted);
  clearNotedChanges(store, noted, worktree.held);
  return worktree.ready.length > 0 ? { ...worktree, hasCommit: true } : worktree;
}

async function commitReady(
  store: MemoryStore,
  git: Git,
  worktree: Worktree,
  changes: readonly Change[],
): Promise<void> {
  const staged = worktree.held.flatMap(({ path, isStaged }) => (isStaged ? path : []));
  if (staged.length > 0) await git.run(["reset", "--", ...staged]);

  // Notes that were edited by hand go first and alone, so that no operation is credited with them.
  const credited = new Set(changes.flatMap(({ paths }) => [...paths]));
  const isByHand = (path: string) => markdownExtension.test(path) && !credited.has(path) && !isRecordFile(path);
  const [byHand, others] = [worktree.ready.filter(isByHand), worktree.ready.filter((path) => !isByHand(path))];
  const own = changes.at(-1);
  const commits = [
    { paths: byHand, lines: [byHand.length === 1 ? `Edit ${byHand[0]}` : `Edit ${byHand.length} notes`] },
    { paths: others, lines: own?.trailers ? [own.message, "", ...own.trailers] : messageFor(changes, new Set(others)) },
  ];
  for (const { paths, lines } of commits.filter(({ paths }) => paths.length > 0)) {
    await stage(git, paths, worktree.deleted);
    await commitIndex(store, git, lines);
  }
}

/** Commits what is staged. */
export async function commitIndex(store: MemoryStore, git: Git, lines: readonly string[], ...flags: string[]) {
  const options = { input: lines.map(toOneLine).join("\n"), env: await identityFor(store, git) };
  const { ok, text, problem } = await git.tryRun(["commit", "--file=-", ...flags], options);
  if (!ok && !/nothing (added )?to commit|no changes added/.test(text))
    throw new AmsError("SYNC_FAILED", `git commit failed in ${git.root}: ${problem}`, "Run `ams doctor`.");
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
export async function identityFor({ scope: { user } }: MemoryStore, git: Git): Promise<Record<string, string>> {
  const config = await git.config();
  const standIns = { name: user, email: `${user}@ams.invalid` };
  const missing = Object.entries(standIns).filter(([part]) => !config.get(`user.${part}`));
  const variables = missing.flatMap(([part, value]) =>
    ["AUTHOR", "COMMITTER"].map((role) => [`GIT_${role}_${part.toUpperCase()}`, value]),
  );
  return Object.fromEntries(variables.filter(([name = ""]) => !process.env[name]));
}

export interface Commit {
  /** Files that no commit will take. */
  readonly held: readonly Held[];
  readonly failure?: AmsError;
}

/** Commits if that can be done at once. If not, the files are on disk all the same, and the next commit takes them. */
export async function tryToCommit(store: MemoryStore, change?: Change, waiting = { timeoutMs: 3000 }): Promise<Commit> {
  if (!isOwned(store.scope)) return { held: [] };
  try {
    const commit = () => commitAll(store, new Git(store.root), change);
    return await store.withLock("git", () => store.withLock("files", commit, waiting), waiting);
  } catch (thrown) {
    const failure = toAmsError(thrown);
    if (failure.code !== "BUSY") recordCommitFailure(store, failure);
    return { held: [], failure };
  }
}
