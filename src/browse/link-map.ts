import { selectColumn } from "../platform/sqlite/connection.ts";
import { buildFilterMask, buildFilters } from "../search/filters.ts";
import { readItemSummary } from "../search/reader/items.ts";
import { type Edge, edgesOf, uniqueEdges } from "../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { ItemGraph } from "./graph.ts";

const linking =
  "SELECT id FROM items WHERE tier = 'knowledge' AND id IN (SELECT item FROM links) ORDER BY date DESC, path, line";

/** The links in the Knowledge that this project sees, from the newest items until `limit` of them are reached. */
export function linkMap({ db, scope }: ReadContext, limit: number): ItemGraph {
  return withScopedSnapshot({ db, scope }, (snapshot) => {
    const admitted = buildFilterMask(snapshot, buildFilters({ include_procedure: true }, scope));
    const summaries = new Map<number, ItemGraph["nodes"][number]>();
    const edges: Edge[] = [];
    let truncated = false;
    for (const item of selectColumn<number>(db, linking)) {
      if (truncated) break;
      for (const edge of admitted[item] ? edgesOf(snapshot, item) : []) {
        if (!admitted[edge.from] || !admitted[edge.to]) continue;
        const unseen = [edge.from, edge.to].filter((end) => !summaries.has(end));
        if (summaries.size + unseen.length > limit) {
          truncated = true;
          continue;
        }
        for (const end of unseen) {
          const { id, path, title } = readItemSummary(snapshot, end);
          summaries.set(end, { id, path, title });
        }
        edges.push(edge);
      }
    }
    const idOf = (item: number) => summaries.get(item)?.id ?? "";
    return {
      nodes: [...summaries.values()],
      edges: uniqueEdges(edges).map(({ from, to, kind }) => ({ from: idOf(from), to: idOf(to), kind })),
      ...(truncated && { truncated }),
    };
  });
}
