// Builds graphs of items: the neighbourhood of one item for `ams graph`, and all of a project's links for `ams links`.

import { selectColumn } from "../platform/sqlite/connection.ts";
import { buildFilterMask, buildFilters, type FilterMask } from "../search/filters.ts";
import { readItemSummary } from "../search/reader/items.ts";
import { findEdges, isVisible, type LinkEdge, outdatedItems, uniqueEdges } from "../search/reader/link-graph.ts";
import { type Snapshot, withScopedSnapshot } from "../search/reader/snapshot.ts";
import { findSharedEntities } from "../search/retrievers/entities.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { findItem } from "./find-item.ts";
import { type ItemGraph, maxGraphNodes } from "./schemas.ts";

/** An edge between two rows of the index. */
type RowEdge = Omit<ItemGraph["edges"][number], "from" | "to"> & { from: number; to: number };

interface GraphRequest {
  readonly target: string;
  readonly depth: number;
  readonly entities: boolean;
  readonly all_projects?: boolean;
}

/** An entity that more items have than this would join everything to everything. */
const maxItemsPerEntity = 12;

/** Returns the items within `depth` links of the target, in either direction. The nearest nodes come first. */
export function buildGraphAround(readContext: ReadContext, request: GraphRequest): ItemGraph {
  return withScopedSnapshot(readContext, (snapshot) => {
    const centre = findItem(readContext, request.target);
    // A person who names another project's item has asked to look beyond their own project.
    const all_projects = request.all_projects || !isVisible(snapshot, centre);
    const entityMask = request.entities && buildFilterMask(snapshot, buildFilters({ all_projects }, readContext.scope));
    const distances = new Map([[centre, 0]]);
    const edges = new Map<string, RowEdge>();
    let truncated = false;

    // A Map's iterator also visits the entries that are added on the way, which makes this a breadth-first search.
    for (const [item, distance] of distances) {
      if (distance === request.depth) break;
      const entityEdges = entityMask ? findEntityEdges(snapshot, item, entityMask) : [];
      for (const edge of [...findEdges(snapshot, item), ...entityEdges]) {
        const neighbour = edge.from === item ? edge.to : edge.from;
        if (!all_projects && !isVisible(snapshot, neighbour)) continue;
        if (neighbour !== centre && snapshot.cachedPerProject(outdatedItems).get(neighbour) === "retired") continue;
        if (!distances.has(neighbour) && distances.size < maxGraphNodes) distances.set(neighbour, distance + 1);
        if (!distances.has(neighbour)) truncated = true;
        else if (!edges.has(keyOf(edge))) edges.set(keyOf(edge), edge);
      }
    }
    return toItemGraph(snapshot, [...distances.keys()], [...edges.values()], truncated);
  });
}

/**
 * Returns the links in the Knowledge that this project sees, starting from the newest items, up to `maxNodes` nodes.
 */
export function buildLinkMap(readContext: ReadContext, maxNodes: number): ItemGraph {
  const selectLinkingItems =
    "SELECT id FROM items WHERE tier = 'knowledge' AND id IN (SELECT item FROM links) ORDER BY date DESC, path, line";
  return withScopedSnapshot(readContext, (snapshot) => {
    const mask = buildFilterMask(snapshot, buildFilters({ include_procedure: true }, readContext.scope));
    const nodes = new Set<number>();
    const edges: LinkEdge[] = [];
    let truncated = false;

    for (const item of selectColumn<number>(readContext.db, selectLinkingItems)) {
      if (truncated) break;
      if (!mask[item]) continue;
      for (const edge of findEdges(snapshot, item).filter(({ from, to }) => mask[from] && mask[to])) {
        const newNodes = [edge.from, edge.to].filter((end) => !nodes.has(end));
        if (nodes.size + newNodes.length > maxNodes) {
          truncated = true;
          continue;
        }
        for (const node of newNodes) nodes.add(node);
        edges.push(edge);
      }
    }
    return toItemGraph(snapshot, [...nodes], uniqueEdges(edges), truncated);
  });
}

function findEntityEdges(snapshot: Snapshot, from: number, mask: FilterMask): RowEdge[] {
  return findSharedEntities(snapshot, from, maxItemsPerEntity).flatMap(({ entity, items }) =>
    items.filter((to) => mask[to]).map((to): RowEdge => ({ from, to, kind: "entity", entity })),
  );
}

/** An entity edge has no direction, and two items get only one however many entities they share. */
function keyOf({ from, to, kind }: RowEdge): string {
  return kind === "entity" ? `${Math.min(from, to)} ${Math.max(from, to)}` : `${from} ${to} ${kind}`;
}

function toItemGraph(
  snapshot: Snapshot,
  rows: readonly number[],
  edges: readonly RowEdge[],
  truncated: boolean,
): ItemGraph {
  const summaries = new Map(rows.map((row) => [row, readItemSummary(snapshot, row)]));
  const idOf = (row: number) => summaries.get(row)?.id ?? "";
  return {
    nodes: Array.from(summaries.values(), ({ id, path, title }) => ({ id, path, title })),
    edges: edges.map((edge) => ({ ...edge, from: idOf(edge.from), to: idOf(edge.to) })),
    ...(truncated && { truncated }),
  };
}
