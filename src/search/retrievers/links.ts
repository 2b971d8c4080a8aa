import { linkParams } from "../params.ts";
import { fuse } from "../ranking/fusion.ts";
import { topHits } from "../ranking/top-k.ts";
import { findLinkedItems } from "../reader/link-graph.ts";
import { mainItemOf } from "../reader/snapshot.ts";
import type { Hit } from "../types.ts";
import { type RetrievalScope, type Retriever, totalWeight } from "./retriever.ts";

/** Finds the items that link to the best hits so far, or that those hits link to. */
export const linkRetriever: Retriever = {
  name: "links",
  modes: ["hybrid"],
  runsPerVariant: false,
  retrieve(input) {
    const seeds = fuse(input.snapshot, input.earlier).slice(0, linkParams.seeds);
    return { hits: searchLinks(input, seeds), weight: linkParams.weight * totalWeight(input.earlier) };
  },
};

/** Scores each neighbour by its best seed. A seed that has many links passes less of its score to each. */
export function searchLinks({ snapshot, mask, depth }: RetrievalScope, seeds: readonly Hit[]): Hit[] {
  const scores = new Map<number, number>();
  for (const seed of seeds) {
    const neighbours = findLinkedItems(snapshot, seed.item)
      .map((item) => mainItemOf(snapshot, item))
      .filter((item) => item !== mainItemOf(snapshot, seed.item));
    const share = seed.score / Math.sqrt(neighbours.length);
    for (const item of neighbours) if (mask[item]) scores.set(item, Math.max(share, scores.get(item) ?? 0));
  }
  const hits = Array.from(scores, ([item, score]) => ({ item, score }));
  return topHits(snapshot, hits, depth);
}
