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
import type { ResultList } from "../search/pipeline.ts";
import { leadOf } from "../search/reader/conversations.ts";
import { withCurrentHistory } from "../search/reader/current-history.ts";
import type { Snapshot } from "../search/reader/snapshot.ts";
import { annotate } from "../search/results/annotate.ts";
import { hiddenProcedures, noticeOfProcedures } from "../search/results/omitted-procedures.ts";
import { readPassage, toResult } from "../search/results/passages.ts";
import { explainEmptyMemory, explainFilters } from "../search/results/why-empty.ts";
import type { ReadContext } from "../transactions/read-context.ts";

export function recent(readContext: ReadContext, request: FilterOptions & { limit: number }): Promise<ResultList> {
  const filters = buildFilters(request, readContext.scope);
  const read = (snapshot: Snapshot): ResultList => {
    const items = newestItems(snapshot, filters, request.limit);
    const matches = items.map((item) =>
      readPassage(snapshot, { item, score: 0, chunk: openingOf(snapshot, item, filters) }),
    );
    if (items.length > 0) {
      const notices = noticeOfProcedures(snapshot, newestProcedures(snapshot, filters, request.limit));
      return {
        results: annotate(readContext, matches).map((match) => toResult(match)),
        ...(notices.length > 0 && { notices }),
      };
    }
    if (snapshot.itemCount === 0) return { results: [], why_empty: explainEmptyMemory(readContext) };
    const findsAny = (kept: readonly SqlCondition[]) => newestItems(snapshot, kept, 1).length > 0;
    const all = newestItems(snapshot, [], snapshot.itemCount).map((item) => ({ item, score: 0 }));
    return { results: [], why_empty: explainFilters(snapshot, all, filters, findsAny) };
  };
  return withCurrentHistory(readContext, read, ({ results }) => results);
}

/** Those that would be listed if procedures were asked for. */
function newestProcedures(snapshot: Snapshot, filters: readonly Filter[], limit: number): number[] {
  const { procedures, others } = hiddenProcedures(snapshot, filters);
  return procedures.length > 0 ? newestItems(snapshot, others, limit).filter((item) => procedures.includes(item)) : [];
}

/** Of a chat, the first exchange within the dates asked for. */
function openingOf(snapshot: Snapshot, item: number, conditions: readonly SqlCondition[]): number | undefined {
  const bounds = dateBoundsOf(conditions);
  const sql = "SELECT id FROM chunks WHERE item = ? AND turns IS NOT NULL AND at BETWEEN ? AND ? ORDER BY id";
  const id = bounds && selectValue<number>(snapshot.db, sql, item, bounds.from, bounds.to);
  return id && snapshot.chunkWithId(id);
}

/** Each conversation once, by its own first file where the conditions allow that. */
export function newestItems(snapshot: Snapshot, conditions: readonly SqlCondition[], limit: number): number[] {
  const { sql, parameters } = allOf(conditions);
  const newestFirst = `SELECT id FROM items WHERE ${sql} ORDER BY date DESC, path, line, file LIMIT ?`;
  for (let rows = 2 * limit; ; rows *= 4) {
    const items = selectColumn<number>(snapshot.db, newestFirst, ...parameters, rows);
    const conversations = [...groupBy(items, (item) => leadOf(snapshot, item))];
    if (conversations.length > limit || items.length < rows)
      return conversations.slice(0, limit).map(([lead, found]) => (found.includes(lead) ? lead : (found[0] ?? lead)));
  }
}
