import { uniq } from "es-toolkit";
import { realPath } from "../platform/fs/paths.ts";
import { Git } from "../platform/git.ts";
import { getState, setState } from "../platform/sqlite/state.ts";
import { lastCommitFailure } from "../store/git/journal.ts";
import { checkUnfinishedGitCommand } from "../store/git/unfinished-commands.ts";
import { hasWithheldList, withholdsRecordsOf } from "../store/git/withheld.ts";
import { readWorktree } from "../store/git/worktree.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { isManaged } from "../store/repository.ts";
import { Remote } from "./remote.ts";
import type { OverruledDecision, SyncAttempt, SyncStatus } from "./schemas.ts";

/**
 * What a person should be told, whether they or the daemon ran the sync. It is kept until a sync of their own shows
 * it.
 */
export interface SyncNotices {
  readonly overruled: readonly OverruledDecision[];
  readonly notices: readonly string[];
}

const attemptKeyOf = ({ root }: MemoryStore) => `sync of ${realPath(root)}`;

export const lastAttempt = (store: MemoryStore) => getState<SyncAttempt>(store.home, attemptKeyOf(store)) ?? undefined;

export function recordAttempt(store: MemoryStore, error?: SyncAttempt["error"]): void {
  const at = new Date().toISOString();
  const last = lastAttempt(store);
  const outcome = error
    ? { succeeded_at: last?.succeeded_at, failures: (last?.failures ?? 0) + 1, error }
    : { succeeded_at: at, failures: 0 };
  setState<SyncAttempt>(store.home, attemptKeyOf(store), { at, ...outcome });
}

export function forgetAttempt(store: MemoryStore): void {
  setState(store.home, attemptKeyOf(store), null);
}

const noticesKeyOf = (store: MemoryStore) => `news of ${store.scope.user} from ${attemptKeyOf(store)}`;

export const readSyncNotices = (store: MemoryStore): SyncNotices =>
  getState<SyncNotices>(store.home, noticesKeyOf(store)) ?? { overruled: [], notices: [] };

export function addSyncNotices(store: MemoryStore, { overruled = [], notices = [] }: Partial<SyncNotices>): void {
  if (overruled.length + notices.length === 0) return;
  const earlier = readSyncNotices(store);
  const combined = { overruled: [...earlier.overruled, ...overruled], notices: uniq([...earlier.notices, ...notices]) };
  setState<SyncNotices>(store.home, noticesKeyOf(store), combined);
}

export function clearSyncNotices(store: MemoryStore): void {
  setState(store.home, noticesKeyOf(store), null);
}

/** After each failure the wait doubles, up to an hour. */
export function isSyncDue(store: MemoryStore, intervalSeconds: number): boolean {
  const last = lastAttempt(store);
  if (!last) return true;
  const waitSeconds = Math.max(intervalSeconds, Math.min(3600, intervalSeconds * 2 ** last.failures));
  return Math.abs(Date.now() - Date.parse(last.at)) >= 1000 * waitSeconds;
}

function commitErrorOf(store: MemoryStore, hasUncommitted: boolean): SyncAttempt["error"] {
  const unfinished = checkUnfinishedGitCommand(store.root);
  if (unfinished) return { code: unfinished.code, message: unfinished.message, fix: unfinished.fix };
  const cause = hasUncommitted && lastCommitFailure(store);
  if (!cause) return undefined;
  return { code: "SYNC_FAILED", message: `Saved, not committed: ${cause}`, fix: "Fix that, and run `ams sync`." };
}

/** Works out the sync status without using the network or writing anything. */
export async function readSyncStatus(store: MemoryStore): Promise<SyncStatus> {
  const git = new Git(store.root);
  let last = lastAttempt(store) ?? null;
  if (!git.exists || !(isManaged(store.scope) || store.scope.policy.refusal)) {
    return { state: "not_tracked", remote: null, branch: null, ahead: 0, behind: 0, uncommitted: 0, held: [], last };
  }
  const [worktree, remote] = await Promise.all([readWorktree(git, store.scope.allowedSecrets), Remote.of(git)]);
  const { tip } = (await remote?.branchFor(worktree.branch ?? "main")) ?? {};
  const head = worktree.hasCommit ? "HEAD" : undefined;
  const count = async (from?: string, not?: string) => {
    if (!from) return 0;
    return Number(await git.run(["rev-list", "--count", from, ...(not ? [`^${not}`] : []), "--"]));
  };
  const [ahead, behind] = await Promise.all([count(head, tip), count(tip, head)]);
  const hasLocalChanges = ahead + worktree.committable.length > 0;
  const commitError = commitErrorOf(store, worktree.committable.length > 0);
  if (commitError) last = { at: new Date().toISOString(), failures: 1, ...last, error: commitError };

  function state(): SyncStatus["state"] {
    if (commitError) return commitError.code === "SYNC_CONFLICT" ? "conflict" : "failed";
    if (worktree.hasUnmerged || (last?.error?.code === "SYNC_CONFLICT" && behind > 0)) return "conflict";
    if (last?.error && last.error.code !== "SYNC_CONFLICT") return "failed";
    if (!remote) return "no_remote";
    if (behind > 0) return hasLocalChanges ? "diverged" : "behind";
    if (hasLocalChanges) return "ahead";
    return worktree.blocked.length > 0 ? "held" : "synced";
  }
  return {
    state: state(),
    remote: remote?.url ?? null,
    branch: worktree.branch ?? null,
    ahead,
    behind,
    uncommitted: worktree.committable.length,
    held: worktree.blocked.map(({ path, reason }) => ({ path, reason })),
    last,
    ...(remote &&
      hasWithheldList(git.root) && { records: withholdsRecordsOf(git.root, store.scope.user) ? "private" : "synced" }),
  };
}
