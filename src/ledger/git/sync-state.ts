import { unique } from "../../platform/collections.ts";
import { Git } from "../../platform/git.ts";
import { realPath } from "../../platform/paths.ts";
import { readFact, writeFact } from "../../platform/state.ts";
import type { Overruled } from "../approved-items.ts";
import type { Ledger } from "../ledger.ts";
import { isOwned } from "../repository.ts";
import type { Problem } from "../walk.ts";
import { lastCommitFailure } from "./changes.ts";
import { Remote } from "./remote.ts";
import { unfinishedIn } from "./unfinished.ts";
import { hasWithheldList, withholdsRecordsOf } from "./withheld.ts";
import { readWorktree } from "./worktree.ts";

/** How the last sync on this machine ended. */
export interface Attempt {
  readonly at: string;
  readonly succeeded_at?: string;
  /** In a row. */
  readonly failures: number;
  readonly error?: { code: string; message: string; fix: string; conflicts?: string[] };
}

/** What a person should hear of, whether they or the daemon ran the sync. It is kept until their own sync has shown it. */
export interface News {
  readonly overruled: readonly Overruled[];
  readonly notices: readonly string[];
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
  /** Whether the user's Records go to the remote, as of the last sync. */
  readonly records?: "synced" | "private";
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

const newsKeyOf = (ledger: Ledger) => `news of ${ledger.scope.user} from ${keyOf(ledger)}`;

export const readNews = (ledger: Ledger): News =>
  readFact<News>(ledger.home, newsKeyOf(ledger)) ?? { overruled: [], notices: [] };

export function addNews(ledger: Ledger, { overruled = [], notices = [] }: Partial<News>): void {
  if (overruled.length + notices.length === 0) return;
  const earlier = readNews(ledger);
  const news = { overruled: [...earlier.overruled, ...overruled], notices: unique([...earlier.notices, ...notices]) };
  writeFact<News>(ledger.home, newsKeyOf(ledger), news);
}

export function clearNews(ledger: Ledger): void {
  writeFact(ledger.home, newsKeyOf(ledger), null);
}

/** After each failure the wait doubles, up to an hour. */
export function isDue(ledger: Ledger, intervalSeconds: number): boolean {
  const last = lastAttempt(ledger);
  if (!last) return true;
  const waitSeconds = Math.max(intervalSeconds, Math.min(3600, intervalSeconds * 2 ** last.failures));
  return Math.abs(Date.now() - Date.parse(last.at)) >= 1000 * waitSeconds;
}

function commitErrorOf(ledger: Ledger, hasUncommitted: boolean): Attempt["error"] {
  const unfinished = unfinishedIn(ledger.root);
  if (unfinished) return { code: unfinished.code, message: unfinished.message, fix: unfinished.fix };
  const cause = hasUncommitted && lastCommitFailure(ledger);
  if (!cause) return undefined;
  return { code: "SYNC_FAILED", message: `Saved, not committed: ${cause}`, fix: "Mend that, and run `ams sync`." };
}

/** Uses no network, and writes nothing. */
export async function syncStatus(ledger: Ledger): Promise<SyncStatus> {
  const git = new Git(ledger.root);
  let last = lastAttempt(ledger) ?? null;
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
  const commitError = commitErrorOf(ledger, worktree.ready.length > 0);
  if (commitError) last = { at: new Date().toISOString(), failures: 1, ...last, error: commitError };

  function state(): SyncStatus["state"] {
    if (commitError) return commitError.code === "SYNC_CONFLICT" ? "conflict" : "failed";
    if (worktree.hasUnmerged || (last?.error?.code === "SYNC_CONFLICT" && behind > 0)) return "conflict";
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
    ...(remote &&
      hasWithheldList(git.root) && { records: withholdsRecordsOf(git.root, ledger.scope.user) ? "private" : "synced" }),
  };
}
