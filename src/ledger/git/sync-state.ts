import { Git } from "../../platform/git.ts";
import { realPath } from "../../platform/paths.ts";
import { readFact, writeFact } from "../../platform/state.ts";
import type { Ledger } from "../ledger.ts";
import { isOwned } from "../repository.ts";
import type { Problem } from "../walk.ts";
import { Remote } from "./remote.ts";
import { readWorktree } from "./worktree.ts";

/** How the last sync on this machine ended. */
export interface Attempt {
  readonly at: string;
  readonly succeeded_at?: string;
  /** In a row. */
  readonly failures: number;
  readonly error?: { code: string; message: string; fix: string; conflicts?: string[] };
}

export interface SyncStatus {
  readonly state:
    | "synced"
    | "held"
    | "ahead"
    | "behind"
    | "diverged"
    | "conflict"
    | "failed"
    | "no_remote"
    | "not_tracked";
  readonly remote: string | null;
  readonly branch: string | null;
  /** In commits, as of the last fetch. */
  readonly ahead: number;
  readonly behind: number;
  readonly uncommitted: number;
  /** Files that no commit will take. */
  readonly held: Problem[];
  readonly last: Attempt | null;
}

const keyOf = ({ root }: Ledger) => `sync of ${realPath(root)}`;

export const lastAttempt = (ledger: Ledger) => readFact<Attempt>(ledger.home, keyOf(ledger)) ?? undefined;

export function recordAttempt(ledger: Ledger, error?: Attempt["error"]): void {
  const [at, last] = [new Date().toISOString(), lastAttempt(ledger)];
  const outcome = error
    ? { succeeded_at: last?.succeeded_at, failures: (last?.failures ?? 0) + 1, error }
    : { succeeded_at: at, failures: 0 };
  writeFact<Attempt>(ledger.home, keyOf(ledger), { at, ...outcome });
}

export function forgetAttempt(ledger: Ledger): void {
  writeFact(ledger.home, keyOf(ledger), null);
}

/** After each failure the wait doubles, up to an hour. */
export function isDue(ledger: Ledger, intervalSeconds: number): boolean {
  const last = lastAttempt(ledger);
  if (!last) return true;
  const waitSeconds = Math.max(intervalSeconds, Math.min(3600, intervalSeconds * 2 ** last.failures));
  return Math.abs(Date.now() - Date.parse(last.at)) >= 1000 * waitSeconds;
}

/** Uses no network, and writes nothing. */
export async function syncStatus(ledger: Ledger): Promise<SyncStatus> {
  const git = new Git(ledger.root);
  const last = lastAttempt(ledger) ?? null;
  if (!git.exists || !(isOwned(ledger.scope) || ledger.scope.charter.refusal)) {
    return { state: "not_tracked", remote: null, branch: null, ahead: 0, behind: 0, uncommitted: 0, held: [], last };
  }
  const [worktree, remote] = await Promise.all([readWorktree(git, ledger.scope.allowedSecrets), Remote.of(git)]);
  const { tip } = (await remote?.branchFor(worktree.branch ?? "main")) ?? {};
  const head = worktree.hasCommit ? "HEAD" : undefined;
  const count = async (from?: string, not?: string) =>
    from ? Number(await git.run(["rev-list", "--count", from, ...(not ? [`^${not}`] : []), "--"])) : 0;
  const [ahead, behind] = await Promise.all([count(head, tip), count(tip, head)]);
  const hasNews = ahead + worktree.ready.length > 0;

  function state(): SyncStatus["state"] {
    if (worktree.isMidMerge || (last?.error?.code === "SYNC_CONFLICT" && behind > 0)) return "conflict";
    if (last?.error && last.error.code !== "SYNC_CONFLICT") return "failed";
    if (!remote) return "no_remote";
    if (behind > 0) return hasNews ? "diverged" : "behind";
    if (hasNews) return "ahead";
    return worktree.held.length > 0 ? "held" : "synced";
  }
  return {
    state: state(),
    remote: remote?.url ?? null,
    branch: worktree.branch ?? null,
    ahead,
    behind,
    uncommitted: worktree.ready.length,
    held: worktree.held.map(({ path, reason }) => ({ path, reason })),
    last,
  };
}
