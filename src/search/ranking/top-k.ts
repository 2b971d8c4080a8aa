import { onePerConversation } from "../reader/conversations.ts";
import type { Snapshot } from "../reader/snapshot.ts";

/** An item as one stream scored it. */
export interface Scored {
  readonly item: number;
  readonly score: number;
  /** Its best chunk, by its place in the snapshot, where the stream can tell. */
  readonly chunk?: number;
  /** Of a keyword hit: the share of the query that the chunk has, with each term weighed by its rarity. */
  readonly coverage?: number;
  /** Of a keyword hit: whether the chunk has the query word for word. */
  readonly quotes?: boolean;
  /** Of a vector hit: its cosine, on the scale where 0 is unrelated and 1 a typical answer. */
  readonly closeness?: number;
  /** Of a vector hit: the row of the chunk's nearest vector. */
  readonly part?: number;
  /** Of a substring hit: what the chunk has. */
  readonly literal?: string;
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
