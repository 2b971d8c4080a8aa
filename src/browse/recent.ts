// Lists items by date: `ams recent` for any item, and the timeline for chats and sessions.

import { groupBy } from "../platform/collections.ts";
import { selectColumn, selectValue } from "../platform/sqlite/connection.ts";
import {
  allOf,
  buildFilters,
  dateBoundsOf,
  type Filter,
  type FilterOptions,
  type SqlCondition,
} from "../search/filters.ts";
import { withCurrentHistory } from "../search/reader/current-history.ts";
import { mainItemOf, type Snapshot } from "../search/reader/snapshot.ts";
import { annotate } from "../search/results/annotate.ts";
import { describeOmittedProcedures, findHiddenProcedures } from "../search/results/omitted-procedures.ts";
import { readPassage, toResult } from "../search/results/passages.ts";
import { explainEmptyMemory, explainFilters } from "../search/results/why-empty.ts";
import type { ResultList, WhyEmpty } from "../search/schemas.ts";
import type { ReadContext } from "../transactions/read-context.ts";

export function listRecent(readContext: ReadContext, request: FilterOptions & { limit: number }): Promise<ResultList> {
  const filters = buildFilters(request, readContext.scope);
  function read(snapshot: Snapshot): ResultList {
    const items = findNewestItems(snapshot, filters, request.limit);
    if (items.length === 0) return { results: [], why_empty: explainEmptyList(readContext, snapshot, filters) };
    const passages = items.map((item) =>
      readPassage(snapshot, { item, score: 0, chunk: findFirstChunkInRange(snapshot, item, filters) }),
    );
    const notices = describeOmittedProcedures(snapshot, findNewestProcedures(snapshot, filters, request.limit));
    const results = annotate(readContext, passages).map((passage) => toResult(passage));
    return { results, ...(notices.length > 0 && { notices }) };
  }
  return withCurrentHistory(readContext, read, ({ results }) => results);
}

/** Lists chats and session records, together with the agents that the timeline can be narrowed to. */
export function listTimeline(readContext: ReadContext, request: FilterOptions & { limit: number; agent?: string }) {
  const { limit, agent } = request;
  const conditions = [{ sql: "tier != 'knowledge'", parameters: [] }, ...buildFilters(request, readContext.scope)];
  const byAgent = agent ? [{ sql: "agent = ?", parameters: [agent] }] : [];
  const { sql, parameters } = allOf(conditions);
  const selectAgents = `SELECT DISTINCT agent FROM items WHERE session IS NOT NULL AND ${sql} ORDER BY agent`;
  function read(snapshot: Snapshot) {
    const items = findNewestItems(snapshot, [...conditions, ...byAgent], limit + 1);
    return {
      results: items.slice(0, limit).map((item) => toResult(readPassage(snapshot, { item, score: 0 }))),
      has_more: items.length > limit,
      agents: selectColumn<string>(readContext.db, selectAgents, ...parameters),
    };
  }
  return withCurrentHistory(readContext, read, ({ results }) => results);
}

/** Returns the newest items first. A conversation appears once, as its main item if the conditions allow that item. */
export function findNewestItems(snapshot: Snapshot, conditions: readonly SqlCondition[], limit: number): number[] {
  const { sql, parameters } = allOf(conditions);
  const newestFirst = `SELECT id FROM items WHERE ${sql} ORDER BY date DESC, path, line, file LIMIT ?`;
  // Several rows may be one conversation, so more rows are read until they make up enough conversations.
  for (let rowCount = 2 * limit; ; rowCount *= 4) {
    const items = selectColumn<number>(snapshot.db, newestFirst, ...parameters, rowCount);
    const groups = [...groupBy(items, (item) => mainItemOf(snapshot, item))];
    if (groups.length > limit || items.length < rowCount)
      return groups.slice(0, limit).map(([main, members]) => (members.includes(main) ? main : (members[0] ?? main)));
  }
}

function explainEmptyList(readContext: ReadContext, snapshot: Snapshot, filters: readonly Filter[]): WhyEmpty {
  if (snapshot.itemCount === 0) return explainEmptyMemory(readContext);
  const unfiltered = findNewestItems(snapshot, [], snapshot.itemCount).map((item) => ({ item, score: 0 }));
  return explainFilters(snapshot, unfiltered, filters, (fewer) => findNewestItems(snapshot, fewer, 1).length > 0);
}

/** Returns the procedures that would be in the list if procedures had been asked for. */
function findNewestProcedures(snapshot: Snapshot, filters: readonly Filter[], limit: number): number[] {
  const { procedures, otherFilters } = findHiddenProcedures(snapshot, filters);
  if (procedures.length === 0) return [];
  return findNewestItems(snapshot, otherFilters, limit).filter((item) => procedures.includes(item));
}

/** For a chat, returns the first chunk within the date filters. Returns undefined if there are no date filters. */
function findFirstChunkInRange(snapshot: Snapshot, item: number, filters: readonly Filter[]): number | undefined {
  const bounds = dateBoundsOf(filters);
  const sql = "SELECT id FROM chunks WHERE item = ? AND turns IS NOT NULL AND at BETWEEN ? AND ? ORDER BY id";
  const chunkId = bounds && selectValue<number>(snapshot.db, sql, item, bounds.from, bounds.to);
  return chunkId && snapshot.chunkWithId(chunkId);
}
