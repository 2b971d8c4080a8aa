import { join } from "node:path";
import { uniq } from "es-toolkit";
import { resolveGitDir } from "../../config/projects/checkout.ts";
import { groupBy } from "../../platform/collections.ts";
import { AmsError, toAmsError } from "../../platform/errors.ts";
import { tempFileSuffix } from "../../platform/fs/durable.ts";
import { Git } from "../../platform/git.ts";
import { toOneLine } from "../../text/analysis/snippet.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import type { MemoryStore } from "../memory-store.ts";
import { applyHistorySyncSetting, isManaged } from "../repository.ts";
import type { FileProblem } from "../walk.ts";
import { finishFastForward } from "./fast-forward.ts";
import { buildCommitMessage, pruneJournal, readJournal, recordCommitFailure, type StoreChange } from "./journal.ts";
import { clearStaleLocks } from "./stale-locks.ts";
import { checkUnfinishedGitCommand } from "./unfinished-commands.ts";
import { isRecordFile, recordPathsOf, withholdsRecordsOf } from "./withheld.ts";
import { type BlockedFile, readWorktree, type Worktree, whyBlocked } from "./worktree.ts";

/**
 * Commits everything that has changed, except blocked files such as those with a secret. The caller holds the `git`
 * and `files` locks, so that no commit has half a write.
 */
export async function commitAll(store: MemoryStore, git: Git, change?: StoreChange): Promise<Worktree> {
  if (!git.exists) await git.init();
  const unfinished = checkUnfinishedGitCommand(git.root);
  if (unfinished) throw unfinished;
  await clearStaleLocks(git.root);
  await finishFastForward(git);
  await applyHistorySyncSetting(store);
  const journal = readJournal(store);
  const worktree = await readWorktree(git, store.scope.allowedSecrets);
  if (worktree.hasUnmerged) {
    const fix = `Resolve what \`git status\` lists in ${git.root}, and run \`git add\` on it.`;
    throw new AmsError("SYNC_CONFLICT", "A git command that was run by hand has left a conflict.", fix);
  }
  await store.removeTempFiles(worktree.tempFiles);
  if (worktree.committable.length > 0) await commitFiles(store, git, worktree, change ? [...journal, change] : journal);
  pruneJournal(store, journal, worktree.blocked);
  return worktree.committable.length > 0 ? { ...worktree, hasCommit: true } : worktree;
}

async function commitFiles(
  store: MemoryStore,
  git: Git,
  worktree: Worktree,
  changes: readonly StoreChange[],
): Promise<void> {
  const staged = worktree.blocked.flatMap(({ path, isStaged }) => (isStaged ? path : []));
  if (staged.length > 0) await git.run(["reset", "--", ...staged]);

  // Notes that were edited by hand get a commit of their own first, so that no operation is credited with them.
  const credited = new Set(changes.flatMap(({ paths }) => [...paths]));
  const isByHand = (path: string) => markdownExtension.test(path) && !credited.has(path) && !isRecordFile(path);
  const byHand = worktree.committable.filter(isByHand);
  const others = worktree.committable.filter((path) => !isByHand(path));
  const lastChange = changes.at(-1);
  const commits = [
    { paths: byHand, lines: [byHand.length === 1 ? `Edit ${byHand[0]}` : `Edit ${byHand.length} notes`] },
    {
      paths: others,
      lines: lastChange?.trailers
        ? [lastChange.message, "", ...lastChange.trailers]
        : buildCommitMessage(changes, new Set(others)),
    },
  ];
  for (const { paths, lines } of commits.filter(({ paths }) => paths.length > 0)) {
    await stage(git, paths, worktree.deleted);
    await commitIndex(store, git, lines);
  }
}

/** Commits what is staged. */
export async function commitIndex(store: MemoryStore, git: Git, lines: readonly string[], ...flags: string[]) {
  const options = { input: lines.map(toOneLine).join("\n"), env: await gitIdentityEnv(store, git) };
  const { ok, text, problem } = await git.tryRun(["commit", "--file=-", ...flags], options);
  if (!ok && !/nothing (added )?to commit|no changes added/.test(text))
    throw new AmsError("SYNC_FAILED", `git commit failed in ${git.root}: ${problem}`, "Run `ams doctor`.");
}

async function stage(git: Git, paths: readonly string[], deleted: ReadonlySet<string>): Promise<void> {
  // A deletion is forced, since git would otherwise refuse a folder or a link that has taken the file's place.
  const flagOf = (path: string) => (deleted.has(path) ? "--force-remove" : "--remove");
  for (const [flag, group] of groupBy(paths, flagOf)) {
    const input = `${group.join("\0")}\0`;
    await git.run(["update-index", "--verbose", "--add", "--replace", flag, "-z", "--stdin"], { input });
  }
}

/** Falls back on the memory user for a name or an address that git has not been given. */
export async function gitIdentityEnv({ scope: { user } }: MemoryStore, git: Git): Promise<Record<string, string>> {
  const config = await git.config();
  const defaults = { name: user, email: `${user}@ams.invalid` };
  const missing = Object.entries(defaults).filter(([part]) => !config.get(`user.${part}`));
  const variables = missing.flatMap(([part, value]) =>
    ["AUTHOR", "COMMITTER"].map((role) => [`GIT_${role}_${part.toUpperCase()}`, value]),
  );
  return Object.fromEntries(variables.filter(([name = ""]) => !process.env[name]));
}

export interface CommitResult {
  /** The files that no commit will include. */
  readonly blocked: readonly BlockedFile[];
  readonly failure?: AmsError;
}

/**
 * Commits if the locks come free in time. On any failure the files stay on disk, and the next commit includes them.
 */
export async function tryToCommit(
  store: MemoryStore,
  change?: StoreChange,
  lockOptions = { timeoutMs: 3000 },
): Promise<CommitResult> {
  if (!isManaged(store.scope)) return { blocked: [] };
  try {
    const commit = () => commitAll(store, new Git(store.root), change);
    return await store.withGitAndFilesLocks(commit, lockOptions);
  } catch (thrown) {
    const failure = toAmsError(thrown);
    if (failure.code !== "BUSY") recordCommitFailure(store, failure);
    return { blocked: [], failure };
  }
}

const localRecordsRef = "refs/ams/records";

/**
 * Commits the user's withheld Records to a ref that is never pushed, so that git keeps what a sweep removes and `undo`
 * can bring it back. `rev` is the new commit, if anything changed. The caller holds both locks.
 */
export async function commitLocalRecords(
  store: MemoryStore,
  git: Git,
): Promise<{ rev?: string; blocked: FileProblem[] }> {
  const { user, allowedSecrets } = store.scope;
  if (!withholdsRecordsOf(git.root, user)) return { blocked: [] };
  const env = { GIT_INDEX_FILE: join(resolveGitDir(git.root), "ams-records-index") };
  const paths = recordPathsOf(user).filter((path) => path !== store.userPath("history/"));
  const listed = uniq(await git.list(["ls-files", "-z", "--others", "--modified", "--", ...paths], { env }));
  await store.removeTempFiles(listed.filter((path) => path.endsWith(tempFileSuffix)));
  const changes = listed
    .filter((path) => !path.endsWith(tempFileSuffix))
    .map((path) => ({ path, reason: whyBlocked(join(git.root, path), allowedSecrets) }));
  const blocked = changes.flatMap(({ path, reason }) => (reason ? { path, reason } : []));
  const input = changes.map(({ path, reason }) => (reason ? "" : `${path}\0`)).join("");
  if (input) await git.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { env, input });

  const tree = await git.run(["write-tree"], { env });
  const tip = await git.run(["for-each-ref", "--format=%(objectname) %(tree)", localRecordsRef]);
  const [parent, parentTree] = tip.split(" ");
  if (tree === parentTree) return { blocked };
  const commit = ["commit-tree", tree, ...(parent ? ["-p", parent] : []), "-m", "Save records on this machine"];
  const rev = await git.run(commit, { env: await gitIdentityEnv(store, git) });
  await git.run(["update-ref", localRecordsRef, rev]);
  return { rev, blocked };
}
