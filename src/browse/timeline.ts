import { selectColumn } from "../platform/sqlite/connection.ts";
import { allOf, buildFilters, type FilterOptions } from "../search/filters.ts";
import { withCurrentHistory } from "../search/reader/current-history.ts";
import type { Snapshot } from "../search/reader/snapshot.ts";
import { readPassage, toResult } from "../search/results/passages.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { newestItems } from "./recent.ts";

/** Chats and session summaries, the newest first, and each conversation once. */
export function timeline(readContext: ReadContext, request: FilterOptions & { limit: number; agent?: string }) {
  const { limit, agent } = request;
  const sessions = [{ sql: "tier != 'knowledge'", parameters: [] }, ...buildFilters(request, readContext.scope)];
  const { sql, parameters } = allOf(sessions);
  const agentsIn = `SELECT DISTINCT agent FROM items WHERE session IS NOT NULL AND ${sql} ORDER BY agent`;
  const read = (snapshot: Snapshot) => {
    const byAgent = agent ? [{ sql: "agent = ?", parameters: [agent] }] : [];
    const items = newestItems(snapshot, [...sessions, ...byAgent], limit + 1);
    return {
      results: items.slice(0, limit).map((item) => toResult(readPassage(snapshot, { item, score: 0 }))),
      has_more: items.length > limit,
      agents: selectColumn<string>(readContext.db, agentsIn, ...parameters),
    };
  };
  return withCurrentHistory(readContext, read, ({ results }) => results);
}
