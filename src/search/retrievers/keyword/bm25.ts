// BM25 is summed here and not by SQLite's bm25(). That is faster, and lets each term carry a weight.
// An item's score is that of its best chunk, plus a share of what the rest of the item adds.

import type { FilterMask } from "../../filters.ts";
import { chatParams, keywordParams } from "../../params.ts";
import { type DateMatch, dateBoost } from "../../query/dates.ts";
import { type QueryTerm, totalImportance } from "../../query/terms.ts";
import { noScore, topItems } from "../../ranking/top-k.ts";
import { hasChunk } from "../../reader/postings.ts";
import { conversations, type Snapshot } from "../../reader/snapshot.ts";
import type { Hit } from "../../types.ts";
import type { RetrievalScope } from "../retriever.ts";

const { k1, b } = keywordParams;

const lengthNorm = (relativeLength: number) => k1 * (1 - b + b * relativeLength);
const bm25 = (importance: number, count: number, norm: number) => (importance * count * (k1 + 1)) / (count + norm);

/** Every search of a revision reuses these tables. At a million chunks, allocating them costs more than the scoring. */
function createTables(snapshot: Snapshot) {
  const { lengthOfChunk, meanChunkLength } = snapshot;
  const itemSlots = snapshot.orderOfItem.length;
  return {
    chunkNorms: new Float64Array(lengthOfChunk).map((length) => lengthNorm(length / meanChunkLength)),
    /** The norm of each chat as one document, and 0 for any other item. */
    chatNorms: measureRelativeChatLengths(snapshot).map((length) => length && lengthNorm(length)),
    chunkScores: new Float64Array(lengthOfChunk.length),
    /** For a note, the sum of each term's best chunk score. For a chat, its score as one document. */
    wholeItemScores: new Float64Array(itemSlots),
    itemScores: new Float64Array(itemSlots),
    bestChunks: new Int32Array(itemSlots),
    // These two accumulate the current term by item, because the chunks of a chat that grew lie among other items'
    // chunks.
    termScores: new Float64Array(itemSlots),
    termCounts: new Int32Array(itemSlots),
  };
}

/** Returns each chat's length divided by the mean length of a chat, and 0 for any other item. */
function measureRelativeChatLengths(snapshot: Snapshot): Float64Array {
  const { isChat } = snapshot.cached(conversations);
  const lengths = new Float64Array(isChat.length);
  const chatCount = isChat.reduce((count, flag) => count + flag, 0);
  if (chatCount === 0) return lengths;
  snapshot.itemOfChunk.forEach((item, chunk) => {
    if (isChat[item]) lengths[item] = (lengths[item] ?? 0) + (snapshot.lengthOfChunk[chunk] ?? 0);
  });
  const meanLength = lengths.reduce((total, length) => total + length) / chatCount || 1;
  return lengths.map((length) => length / meanLength);
}

/** Returns the best items, in no particular order. Every posting is scored, so the result is exact. */
export function scoreWithBm25(
  { snapshot, mask, depth }: RetrievalScope,
  terms: readonly QueryTerm[],
  dateMatch: DateMatch | undefined,
): Hit[] {
  const { chunkScores, wholeItemScores, itemScores, bestChunks } = snapshot.cached(createTables);
  chunkScores.fill(0);
  wholeItemScores.fill(0);
  for (const term of terms) addTermScores(snapshot, term, mask);
  scoreItems(snapshot, dateMatch);

  // A chat from last week need not say "last week", so inside the period only the other terms count towards coverage.
  const subjectTerms = terms.filter(({ term }) => !dateMatch?.dateTerms.has(term));
  return topItems(snapshot, itemScores, depth).map((item) => {
    const chunk = bestChunks[item] ?? 0;
    const coverage = measureCoverage(dateMatch?.nearness[chunk] === 1 ? subjectTerms : terms, chunk);
    return { item, score: itemScores[item] ?? 0, chunk, coverage };
  });
}

function measureCoverage(terms: readonly QueryTerm[], chunk: number): number {
  const termsInChunk = terms.filter(({ postings }) => hasChunk(postings, chunk));
  return totalImportance(termsInChunk) / totalImportance(terms) || 0;
}

function addTermScores(snapshot: Snapshot, { postings, importance }: QueryTerm, mask: FilterMask): void {
  const { itemOfChunk } = snapshot;
  const { chunkNorms, chatNorms, chunkScores, wholeItemScores, termScores, termCounts } = snapshot.cached(createTables);
  const { chunks, counts } = postings;
  const { outOfRange } = mask;
  termScores.fill(0);
  termCounts.fill(0);
  for (let posting = 0; posting < chunks.length; posting++) {
    const chunk = chunks[posting] ?? 0;
    const item = itemOfChunk[chunk] ?? 0;
    if (mask[item] !== 1 || outOfRange?.[chunk]) continue;
    const count = counts[posting] ?? 0;
    const chunkScore = bm25(importance, count, chunkNorms[chunk] ?? 0);
    chunkScores[chunk] = (chunkScores[chunk] ?? 0) + chunkScore;

    const countInItem = (termCounts[item] ?? 0) + count;
    const chatNorm = chatNorms[item] ?? 0;
    const previous = termScores[item] ?? 0;
    const termScore = Math.max(previous, chatNorm > 0 ? bm25(importance, countInItem, chatNorm) : chunkScore);
    wholeItemScores[item] = (wholeItemScores[item] ?? 0) + (termScore - previous);
    termScores[item] = termScore;
    termCounts[item] = countInItem;
  }
}

/** Fills in each item's score and best chunk. */
function scoreItems(snapshot: Snapshot, dateMatch: DateMatch | undefined): void {
  const { itemOfChunk } = snapshot;
  const { isChat } = snapshot.cached(conversations);
  const { chunkScores, wholeItemScores, itemScores, bestChunks } = snapshot.cached(createTables);
  const { wholeChatShare } = chatParams;
  const { otherChunksShare } = keywordParams;
  itemScores.fill(noScore);
  for (let chunk = 1; chunk < chunkScores.length; chunk++) {
    const chunkScore = chunkScores[chunk] ?? 0;
    if (chunkScore === 0) continue;
    const item = itemOfChunk[chunk] ?? 0;
    const share = isChat[item] ? wholeChatShare : otherChunksShare;
    const score = (chunkScore + share * ((wholeItemScores[item] ?? 0) - chunkScore)) * dateBoost(dateMatch, chunk);
    if (score > (itemScores[item] ?? 0)) {
      itemScores[item] = score;
      bestChunks[item] = chunk;
    }
  }
}
