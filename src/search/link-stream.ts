import type { Admitted } from "./admission.ts";
import { leadOf } from "./conversations.ts";
import { neighboursOf } from "./link-graph.ts";
import { type Hit, rank, type Scored } from "./ranking.ts";
import type { Snapshot } from "./snapshot.ts";

/** The items that the best hits link to or from. A page that links to everything says little about each. */
export function linkStream(snapshot: Snapshot, seeds: readonly Scored[], admitted: Admitted, depth: number): Hit[] {
  const scores = new Map<number, number>();
  for (const seed of seeds) {
    const neighbours = neighboursOf(snapshot, seed.item)
      .map((item) => leadOf(snapshot, item))
      .filter((item) => item !== leadOf(snapshot, seed.item));
    const share = seed.score / Math.sqrt(neighbours.length);
    for (const item of neighbours) if (admitted[item]) scores.set(item, Math.max(share, scores.get(item) ?? 0));
  }
  return rank(
    snapshot,
    Array.from(scores, ([item, score]) => ({ item, score })),
    depth,
  );
}
