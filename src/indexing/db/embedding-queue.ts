import type { Settings } from "../../config/settings.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";

// The queue of pass two. History that is older than `history.embedDays` stays in it, passed over,
// so that a longer limit finds it there.

type Limits = Pick<Settings, "config">;

const isDue = "(said IS NULL OR said >= ?)";

function horizonOf({ config }: Limits): number {
  const days = config.history?.embedDays;
  return days === undefined ? Number.MIN_SAFE_INTEGER : Date.now() - days * 86_400_000;
}

/** `which` is a test on the `chunks` table. */
export function queueChunks(db: Database, which: string, ...parameters: number[]): void {
  const sql = `
    INSERT OR IGNORE INTO pending
    SELECT chunks.id, iif(tier = 'history', coalesce(at, 1000 * unixepoch(date)), NULL)
    FROM chunks CROSS JOIN items ON items.id = item WHERE ${which}`;
  statement(db, sql).run(...parameters);
}

export function countPending(db: Database, limits: Limits): number {
  const count = (sql: string, ...bounds: number[]) =>
    selectValue<number>(db, `SELECT count(*) FROM ${sql}`, ...bounds) ?? 0;
  return limits.config.history?.embedDays === undefined
    ? count("pending")
    : count(`pending WHERE ${isDue}`, horizonOf(limits));
}

/** Knowledge first, then the newest of the rest: what is likeliest to be asked for. */
export function listPendingChunks(db: Database, limits: Limits): number[] {
  const sql = `
    SELECT chunk FROM pending CROSS JOIN chunks ON chunks.id = chunk CROSS JOIN items ON items.id = item
    WHERE ${isDue} ORDER BY tier != 'knowledge', coalesce(ended, date) DESC, chunk`;
  return selectColumn(db, sql, horizonOf(limits));
}

export function pendingAfter(db: Database, limits: Limits, chunk: number, count: number): number[] {
  return selectColumn(
    db,
    `SELECT chunk FROM pending WHERE chunk > ? AND ${isDue} LIMIT ?`,
    chunk,
    horizonOf(limits),
    count,
  );
}
