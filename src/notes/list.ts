import { loadRatings, summarizeFeedback } from "../search/feedback.ts";
import { buildFilters, type FilterOptions, isRetired, type SqlCondition } from "../search/filters.ts";
import { findItemRecords } from "../search/reader/items.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import { readPassage, toResult } from "../search/results/passages.ts";
import type { ReadContext } from "../transactions/read-context.ts";

interface ListRequest extends Pick<FilterOptions, "type" | "all_projects"> {
  readonly pinned?: boolean;
  readonly retired?: boolean;
  readonly limit?: number;
}

/** Lists the items of Knowledge by path and line. Unlike a search, the list includes procedures and expired items. */
export function listItems(readContext: ReadContext, request: ListRequest) {
  const filters = buildFilters({ ...request, include_expired: true, include_procedure: true }, readContext.scope);
  const conditions: SqlCondition[] = [
    { sql: "tier = 'knowledge'", parameters: [] },
    ...(request.pinned ? [{ sql: "pinned", parameters: [] }] : []),
    ...filters.map((filter) =>
      filter.name === "retired" && request.retired ? { sql: isRetired, parameters: [] } : filter,
    ),
  ];
  const ratings = loadRatings(readContext);
  return withScopedSnapshot(readContext, (snapshot) => {
    const records = findItemRecords(readContext.db, conditions);
    const results = records.slice(0, request.limit).map((record) => {
      const { retired_at, retired_reason } = record.details;
      const flagged = summarizeFeedback(record, ratings).complaint?.signal;
      const result = toResult({ ...readPassage(snapshot, { item: record.row, score: 0 }), flagged });
      return { ...result, ...(retired_at && { retired_at, retired_reason }) };
    });
    return { results, total: records.length };
  });
}
