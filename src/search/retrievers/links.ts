import type { FilterMask } from "../filters.ts";
import { type Hit, rank, type Scored } from "../ranking/top-k.ts";
import { leadOf } from "../reader/conversations.ts";
import { neighboursOf } from "../reader/link-graph.ts";
import type { Snapshot } from "../reader/snapshot.ts";

/** The items that the best hits link to or from. A page that links to everything says little about each. */
export function linkStream(snapshot: Snapshot, seeds: readonly Scored[], admitted: FilterMask, depth: number): Hit[] {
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
