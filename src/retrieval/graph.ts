import { findItem } from "./find-item.ts";
import { type Edge, edgesOf, uniqueEdges } from "./link-graph.ts";
import type { Memory } from "./memory.ts";
import { summaryOf } from "./results.ts";
import { withSnapshot } from "./snapshot.ts";

export interface Graph {
  /** The item asked about, then the others by distance. */
  nodes: { id: string; path: string; title: string }[];
  edges: { from: string; to: string; kind: Edge["kind"] }[];
  truncated?: true;
}

export const maxGraphNodes = 500;

/** The items within `depth` links of one, following links in both directions. */
export function graph(memory: Memory, { target, depth }: { target: string; depth: number }): Graph {
  return withSnapshot(memory.db, (snapshot) => {
    const distances = new Map([[findItem(memory, target), 0]]);
    const edges: Edge[] = [];
    let truncated = false;
    // A Map's iterator also visits what is added on the way, which makes this a breadth-first walk.
    for (const [item, distance] of distances) {
      if (distance === depth) break;
      for (const edge of edgesOf(snapshot, item)) {
        const other = edge.from === item ? edge.to : edge.from;
        if (!distances.has(other) && distances.size < maxGraphNodes) distances.set(other, distance + 1);
        if (distances.has(other)) edges.push(edge);
        else truncated = true;
      }
    }
    const idOf = (item: number) => summaryOf(snapshot, item).id;
    return {
      nodes: Array.from(distances.keys(), (item) => summaryOf(snapshot, item)).map(({ id, path, title }) => ({
        id,
        path,
        title,
      })),
      edges: uniqueEdges(edges).map(({ from, to, kind }) => ({ from: idOf(from), to: idOf(to), kind })),
      ...(truncated && { truncated }),
    };
  });
}
