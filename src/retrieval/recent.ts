import { selectColumn } from "../platform/sqlite.ts";
import { allOf, conditionsOf, type Filters } from "./filters.ts";
import { type Memory, notesFolderOf } from "./memory.ts";
import { toResult } from "./results.ts";
import type { Answer } from "./search.ts";
import { withSnapshot } from "./snapshot.ts";
import { explainEmpty } from "./why-empty.ts";

export function recent(memory: Memory, request: Filters & { limit: number }): Answer {
  const { sql, parameters } = allOf(conditionsOf(request));
  return withSnapshot(memory.db, (snapshot) => {
    const newestFirst = `SELECT id FROM items WHERE ${sql} ORDER BY date DESC, path, line, scope LIMIT ?`;
    const items = selectColumn<number>(memory.db, newestFirst, ...parameters, request.limit);
    if (items.length > 0) return { results: items.map((item) => toResult(snapshot, { item, score: 0 })) };
    const { itemCount } = snapshot;
    return {
      results: [],
      why_empty: explainEmpty({
        folder: notesFolderOf(memory),
        itemCount,
        unfiltered: itemCount,
        notices: memory.notices,
      }),
    };
  });
}
