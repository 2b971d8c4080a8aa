// Keeps a retriever's best hits. Knowledge is ranked apart from the other tiers, so that any number of chats cannot
// bury a few notes. Here `tier` is 1 for Knowledge and 0 for the rest.

import { chatParams } from "../params.ts";
import { conversations, mainItemOf, type Snapshot } from "../reader/snapshot.ts";
import type { Hit } from "../types.ts";

/** Orders by score. Ties break by path and line, so that the order does not depend on how the index was built. */
export function bestFirst({ orderOfItem }: Snapshot): (a: Hit, b: Hit) => number {
  return (a, b) => b.score - a.score || (orderOfItem[a.item] ?? 0) - (orderOfItem[b.item] ?? 0);
}

/** Returns the best `depth` hits of each tier, with the best first. A conversation counts as one hit. */
export function topHits(snapshot: Snapshot, hits: readonly Hit[], depth: number): Hit[] {
  const sorted = collapseConversations(snapshot, hits).toSorted(bestFirst(snapshot));
  const ranks = ranksOf(snapshot, sorted);
  const top: Hit[] = [];
  // Copying the fields gives every hit the same shape, which keeps the later stages fast.
  sorted.forEach(({ item, score, chunk, coverage, hasPhrase, closeness, vectorId }, position) => {
    if ((ranks[position] ?? 0) <= depth) top.push({ item, score, chunk, coverage, hasPhrase, closeness, vectorId });
  });
  return top;
}

/** Returns the rank of each hit within its tier, from 1. The hits must already be in order. */
export function ranksOf({ isKnowledge }: Snapshot, hits: readonly Hit[]): number[] {
  let knowledgeRank = 0;
  let otherRank = 0;
  return hits.map(({ item }) => (isKnowledge[item] ? ++knowledgeRank : ++otherRank));
}

/**
 * Keeps the best hit of each conversation, under the conversation's main item. Its chunk still tells which file
 * matched.
 */
export function collapseConversations<T extends Hit>(snapshot: Snapshot, hits: readonly T[]): readonly T[] {
  const { mainItem, isChat } = snapshot.cached(conversations);
  if (hits.every(({ item }) => (mainItem[item] || item) === item)) return hits;
  const priorityOf = ({ item, score }: T) => (isChat[item] ? score : chatParams.summaryShare * score);
  const orderOf = ({ item }: T) => snapshot.orderOfItem[item] ?? 0;
  const isBetter = (a: T, b: T) => (priorityOf(a) - priorityOf(b) || orderOf(b) - orderOf(a)) > 0;
  const bestOfConversation = new Map<number, T>();
  for (const hit of hits) {
    const conversation = mainItem[hit.item] || hit.item;
    const best = bestOfConversation.get(conversation);
    if (!best || isBetter(hit, best)) bestOfConversation.set(conversation, hit);
  }
  return Array.from(bestOfConversation, ([item, hit]) => ({ ...hit, item }));
}

/** In an array of scores, this marks a row that did not match. */
export const noScore = Number.NEGATIVE_INFINITY;

/** Returns the best items of each tier from an array of scores: enough of them to make up `count` conversations. */
export function topItems(snapshot: Snapshot, scores: Float64Array, count: number): number[] {
  const { isKnowledge } = snapshot;
  for (let depth = count; ; depth *= 2) {
    const items = topRows(scores, isKnowledge, depth);
    const outsideKnowledge = items.filter((item) => !isKnowledge[item]);
    if (outsideKnowledge.length < depth) return items;
    if (new Set(outsideKnowledge.map((item) => mainItemOf(snapshot, item))).size >= count) return items;
  }
}

/**
 * Returns the rows with the `count` highest scores of each tier. Rows that tie with the last are included, so that the
 * result does not depend on the order of rows.
 */
export function topRows(scores: Float64Array, isKnowledge: Int32Array, count: number): number[] {
  const heaps = [new TopScores(count), new TopScores(count)];
  const cutoffs = new Float64Array(2).fill(-Number.MAX_VALUE);
  const rows: number[] = [];
  for (let row = 0; row < scores.length; row++) {
    const score = scores[row] as number;
    const tier = isKnowledge[row] as number;
    // Nearly every row stops at this comparison.
    if (score < (cutoffs[tier] as number)) continue;
    cutoffs[tier] = (heaps[tier] as TopScores).replaceLowest(score);
    rows.push(row);
  }
  return rows.filter((row) => (scores[row] as number) >= (cutoffs[isKnowledge[row] as number] as number));
}

/** A min-heap of the highest scores so far. */
class TopScores {
  readonly #heap: Float64Array;

  constructor(count: number) {
    this.#heap = new Float64Array(count).fill(-Number.MAX_VALUE);
  }

  /** Replaces the lowest score with `score`, and returns the new lowest. */
  replaceLowest(score: number): number {
    const heap = this.#heap;
    let parent = 0;
    for (let child = 1; child < heap.length; child = 2 * parent + 1) {
      if (child + 1 < heap.length && (heap[child + 1] ?? 0) < (heap[child] ?? 0)) child++;
      if ((heap[child] ?? 0) >= score) break;
      heap[parent] = heap[child] ?? 0;
      parent = child;
    }
    heap[parent] = score;
    return heap[0] ?? score;
  }
}
