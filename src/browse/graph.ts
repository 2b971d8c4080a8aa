import { buildFilterMask, buildFilters, type FilterMask } from "../search/filters.ts";
import { readItemSummary } from "../search/reader/items.ts";
import { edgesOf, isSeen, type Edge as LinkEdge } from "../search/reader/link-graph.ts";
import { type Snapshot, withScopedSnapshot } from "../search/reader/snapshot.ts";
import { sharedEntitiesOf } from "../search/retrievers/entities.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { findItem } from "./find-item.ts";

interface Edge<End> {
  from: End;
  to: End;
  kind: LinkEdge["kind"] | "entity";
  /** What both ends are about. */
  entity?: string;
}

export interface ItemGraph {
  /** The item asked about, then the others by distance. */
  nodes: { id: string; path: string; title: string }[];
  edges: Edge<string>[];
  truncated?: true;
}

export interface GraphRequest {
  readonly target: string;
  readonly depth: number;
  readonly entities?: boolean;
  readonly all_projects?: boolean;
}

export const maxGraphNodes = 500;
/** An entity that more items have than this would join everything to everything. */
const maxSharing = 12;

/** The items within `depth` links of one, following links in both directions, and keeping to the project. */
export function graph(readContext: ReadContext, request: GraphRequest): ItemGraph {
  const { target, depth, entities = true } = request;
  return withScopedSnapshot(readContext, (snapshot) => {
    const centre = findItem(readContext, target);
    // Someone who names another project's item has asked to look beyond their own.
    const all_projects = request.all_projects || !isSeen(snapshot, centre);
    const admitted = entities && buildFilterMask(snapshot, buildFilters({ all_projects }, readContext.scope));
    const distances = new Map([[centre, 0]]);
    const edges = new Map<string, Edge<number>>();
    let truncated = false;
    // A Map's iterator also visits what is added on the way, which makes this a breadth-first walk.
    for (const [item, distance] of distances) {
      if (distance === depth) break;
      for (const edge of [...edgesOf(snapshot, item), ...(admitted ? entityEdgesOf(snapshot, item, admitted) : [])]) {
        const other = edge.from === item ? edge.to : edge.from;
        if (!all_projects && !isSeen(snapshot, other)) continue;
        if (!distances.has(other) && distances.size < maxGraphNodes) distances.set(other, distance + 1);
        if (!distances.has(other)) truncated = true;
        else if (!edges.has(keyOf(edge))) edges.set(keyOf(edge), edge);
      }
    }
    const idOf = (item: number) => readItemSummary(snapshot, item).id;
    return {
      nodes: Array.from(distances.keys(), (item) => readItemSummary(snapshot, item)).map(({ id, path, title }) => ({
        id,
        path,
        title,
      })),
      edges: Array.from(edges.values(), (edge) => ({ ...edge, from: idOf(edge.from), to: idOf(edge.to) })),
      ...(truncated && { truncated }),
    };
  });
}

/** Sharing an entity has no direction, and one edge says it however many are shared. */
function keyOf({ from, to, kind }: Edge<number>): string {
  return kind === "entity" ? `${Math.min(from, to)} ${Math.max(from, to)}` : `${from} ${to} ${kind}`;
}

function entityEdgesOf(snapshot: Snapshot, from: number, admitted: FilterMask): Edge<number>[] {
  return sharedEntitiesOf(snapshot, from, maxSharing).flatMap(({ entity, items }) =>
    items.filter((to) => admitted[to]).map((to) => ({ from, to, kind: "entity" as const, entity })),
  );
}
