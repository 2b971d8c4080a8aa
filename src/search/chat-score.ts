import { sum } from "es-toolkit";
import { findDensestSpan, findMatches } from "../text/analysis/snippet.ts";
import type { QueryTerm } from "./query/terms.ts";
import { conversationsOf } from "./reader/conversations.ts";
import type { Snapshot } from "./reader/snapshot.ts";

/** How much of a chat's keyword score comes from the whole of it; the rest is its best exchange's. */
export const wholeChatShare = 0.5;
/** In characters: about a sentence. */
const togetherWithin = 100;

/** By item, a chat's length over that of the mean chat; 0 for any other item. */
export function relativeLengthsOfChats(snapshot: Snapshot): Float64Array {
  const { isChat } = snapshot.cached(conversationsOf);
  const lengths = new Float64Array(isChat.length);
  const chats = isChat.reduce((count, one) => count + one, 0);
  if (chats === 0) return lengths;
  snapshot.itemOfChunk.forEach((item, chunk) => {
    if (isChat[item]) lengths[item] = (lengths[item] ?? 0) + (snapshot.lengthOfChunk[chunk] ?? 0);
  });
  const mean = lengths.reduce((total, length) => total + length) / chats || 1;
  return lengths.map((length) => length / mean);
}

/**
 * A long talk has most words somewhere, so what counts is having them together. From a half, for a chat that has
 * not been read, to 1 for one with the whole query in a sentence.
 */
export function togetherness(text: string | undefined, terms: readonly QueryTerm[]): number {
  if (text === undefined) return 0.5;
  const weights = new Map(terms.map(({ term, importance }) => [term, importance]));
  const { weight } = findDensestSpan(findMatches(text, weights), weights, togetherWithin);
  return 0.5 + (0.5 * weight) / sum([...weights.values()]);
}
