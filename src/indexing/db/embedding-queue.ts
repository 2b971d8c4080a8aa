// The `pending` table: chunks that have no vectors yet. History that is older than `history.embedDays` is not embedded
// but stays in the queue, so that it is picked up if the limit is raised.

import type { Settings } from "../../config/settings.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";

type EmbeddingLimits = Pick<Settings, "config">;

const msPerDay = 86_400_000;
/** `said` is the time of a History chunk, and NULL for the other tiers. The parameter is `oldestTimeToEmbed`. */
const isRecentEnough = "(said IS NULL OR said >= ?)";

function oldestTimeToEmbed({ config }: EmbeddingLimits): number {
  const days = config.history?.embedDays;
  return days === undefined ? Number.MIN_SAFE_INTEGER : Date.now() - days * msPerDay;
}

/** Queues the chunks that meet `condition`, an SQL expression over the `chunks` table. */
export function queueChunks(db: Database, condition: string, ...parameters: number[]): void {
  const sql = `
    INSERT OR IGNORE INTO pending
    SELECT chunks.id, iif(tier = 'history', coalesce(at, 1000 * unixepoch(date)), NULL)
    FROM chunks CROSS JOIN items ON items.id = item WHERE ${condition}`;
  statement(db, sql).run(...parameters);
}

export function countPending(db: Database, limits: EmbeddingLimits): number {
  const all = "SELECT count(*) FROM pending";
  if (limits.config.history?.embedDays === undefined) return selectValue<number>(db, all) ?? 0;
  return selectValue<number>(db, `${all} WHERE ${isRecentEnough}`, oldestTimeToEmbed(limits)) ?? 0;
}

/** Lists Knowledge first and then the rest, newest first, because those are the likeliest to be searched for. */
export function listPendingChunks(db: Database, limits: EmbeddingLimits): number[] {
  const sql = `
    SELECT chunk FROM pending CROSS JOIN chunks ON chunks.id = chunk CROSS JOIN items ON items.id = item
    WHERE ${isRecentEnough} ORDER BY tier != 'knowledge', coalesce(ended, date) DESC, chunk`;
  return selectColumn(db, sql, oldestTimeToEmbed(limits));
}

export function listPendingAfter(
  db: Database,
  limits: EmbeddingLimits,
  afterChunk: number,
  maxChunks: number,
): number[] {
  const sql = `SELECT chunk FROM pending WHERE chunk > ? AND ${isRecentEnough} LIMIT ?`;
  return selectColumn(db, sql, afterChunk, oldestTimeToEmbed(limits), maxChunks);
}
