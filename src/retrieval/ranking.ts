import { onePerConversation } from "./conversations.ts";
import type { Snapshot } from "./snapshot.ts";

/** An item as one stream scored it. */
export interface Scored {
  readonly item: number;
  readonly score: number;
  /** Its best chunk, where the stream can tell. */
  readonly chunk?: number;
  /** Of a keyword hit: the share of the query that the chunk has, with each term weighed by its rarity. */
  readonly coverage?: number;
  /** Of a keyword hit: whether the chunk has the query word for word. */
  readonly quotes?: boolean;
  /** Of a vector hit: its cosine, on the scale where 0 is unrelated and 1 a typical answer. */
  readonly closeness?: number;
  /** Of a vector hit: the row of the chunk's nearest vector. */
  readonly part?: number;
}

export interface Hit extends Scored {
  /** From 1, within its tier: Knowledge is ranked apart, so that any number of chats cannot bury it. */
  readonly rank: number;
}

export function bestFirst({ orderOfItem }: Snapshot): (a: Scored, b: Scored) => number {
  return (a, b) => b.score - a.score || (orderOfItem[a.item] ?? 0) - (orderOfItem[b.item] ?? 0);
}

/** The best `depth` of Knowledge and the best `depth` of the rest, merged by score. A conversation counts once. */
export function rank(snapshot: Snapshot, scored: readonly Scored[], depth: number): Hit[] {
  const taken = [0, 0];
  const hits: Hit[] = [];
  const inOrder = onePerConversation(snapshot, scored).toSorted(bestFirst(snapshot));
  for (const { item, score, chunk, coverage, quotes, closeness, part } of inOrder) {
    const tier = snapshot.isKnowledge[item] ?? 0;
    const place = (taken[tier] ?? 0) + 1;
    taken[tier] = place;
    if (place <= depth) hits.push({ item, score, chunk, coverage, quotes, closeness, part, rank: place });
  }
  return hits;
}

/** Marks a row that takes no part in `bestRows`. */
export const excluded = Number.NEGATIVE_INFINITY;

/**
 * The rows with the `count` highest scores of Knowledge and of the rest, and any that tie with the last:
 * which of equals is kept must not depend on the order of rows.
 */
export function bestRows(scores: Float64Array, isKnowledge: Int32Array, count: number): number[] {
  const best = [new LargestValues(count), new LargestValues(count)];
  // Nearly every row ends at this one comparison.
  const bars = new Float64Array(2).fill(-Number.MAX_VALUE);
  const rows: number[] = [];
  for (let row = 0; row < scores.length; row++) {
    const score = scores[row] as number;
    const tier = isKnowledge[row] as number;
    if (score < (bars[tier] as number)) continue;
    bars[tier] = (best[tier] as LargestValues).offer(score);
    rows.push(row);
  }
  return rows.filter((row) => (scores[row] as number) >= (bars[isKnowledge[row] as number] as number));
}

/** A min-heap of the largest values offered. */
class LargestValues {
  readonly #heap: Float64Array;

  constructor(count: number) {
    this.#heap = new Float64Array(count).fill(-Number.MAX_VALUE);
  }

  /** Returns the least of them. */
  offer(value: number): number {
    const heap = this.#heap;
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && (heap[child + 1] ?? 0) < (heap[child] ?? 0)) child++;
      if ((heap[child] ?? 0) >= value) break;
      heap[at] = heap[child] ?? 0;
      at = child;
    }
    heap[at] = value;
    return heap[0] ?? value;
  }
}
