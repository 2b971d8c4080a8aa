import { sum } from "es-toolkit";
import { excluded } from "../../best-rows.ts";
import { relativeLengthsOfChats, wholeChatShare } from "../../chat-score.ts";
import type { FilterMask } from "../../filters.ts";
import { liftOfTime, type Timing } from "../../query/dates.ts";
import type { QueryTerm } from "../../query/terms.ts";
import type { Scored } from "../../ranking/top-k.ts";
import { bestItems, conversationsOf } from "../../reader/conversations.ts";
import { hasChunk } from "../../reader/postings.ts";
import type { Snapshot } from "../../reader/snapshot.ts";

// BM25's constants: how soon repeats stop counting, and how much length counts against a chunk.
const k1 = 1.5;
const b = 0.75;
/** How much a term counts when it is in the item, but not in its best chunk. */
const otherChunksShare = 0.25;

const dampingOf = (relativeLength: number) => k1 * (1 - b + b * relativeLength);
const bm25 = (importance: number, count: number, damping: number) =>
  (importance * count * (k1 + 1)) / (count + damping);

/** What every search of a revision uses. At a million chunks, making these anew would cost more than the sums. */
function tablesOf(snapshot: Snapshot) {
  const { lengthOfChunk, meanChunkLength, orderOfItem } = snapshot;
  return {
    dampingOfChunk: new Float64Array(lengthOfChunk).map((length) => dampingOf(length / meanChunkLength)),
    /** 0 for an item that is no chat. */
    dampingOfChat: snapshot.cached(relativeLengthsOfChats).map((length) => length && dampingOf(length)),
    ofChunk: new Float64Array(lengthOfChunk.length),
    /** For a note, as if its best chunk for every term were one chunk. For a chat, as if all of it were. */
    ofWhole: new Float64Array(orderOfItem.length),
    ofItem: new Float64Array(orderOfItem.length),
    bestChunk: new Int32Array(orderOfItem.length),
    /** For the term in hand, so far. The chunks of a chat that grew lie among those of others. */
    bestInItem: new Float64Array(orderOfItem.length),
    countInItem: new Int32Array(orderOfItem.length),
  };
}

/** The items of the best `depth` notes or conversations of each tier. Every match is scored, so the result is exact. */
export function scoreItems(
  snapshot: Snapshot,
  terms: readonly QueryTerm[],
  admitted: FilterMask,
  depth: number,
  timing: Timing | undefined,
): Scored[] {
  const { ofChunk, ofWhole, ofItem, bestChunk } = snapshot.cached(tablesOf);
  ofChunk.fill(0);
  ofWhole.fill(0);
  for (const term of terms) addTerm(snapshot, term, admitted);
  keepBestChunks(snapshot, timing);

  const importanceOf = (some: readonly QueryTerm[]) => sum(some.map(({ importance }) => importance));
  const coverageOf = (some: readonly QueryTerm[], chunk: number) =>
    importanceOf(some.filter(({ postings }) => hasChunk(postings, chunk))) / importanceOf(some) || 0;
  // What was said last week need not say "last week".
  const subject = terms.filter(({ term }) => !timing?.terms.has(term));
  return bestItems(snapshot, ofItem, depth).map((item) => {
    const chunk = bestChunk[item] ?? 0;
    const coverage = coverageOf(timing?.timeliness[chunk] === 1 ? subject : terms, chunk);
    return { item, score: ofItem[item] ?? 0, chunk, coverage };
  });
}

function addTerm(snapshot: Snapshot, { postings, importance }: QueryTerm, admitted: FilterMask): void {
  const { itemOfChunk } = snapshot;
  const { dampingOfChunk, dampingOfChat, ofChunk, ofWhole, bestInItem, countInItem } = snapshot.cached(tablesOf);
  const { chunks, counts } = postings;
  const { untimely } = admitted;
  bestInItem.fill(0);
  countInItem.fill(0);
  for (let at = 0; at < chunks.length; at++) {
    const chunk = chunks[at] ?? 0;
    const item = itemOfChunk[chunk] ?? 0;
    if (admitted[item] !== 1 || untimely?.[chunk]) continue;
    const count = counts[at] ?? 0;
    const score = bm25(importance, count, dampingOfChunk[chunk] ?? 0);
    ofChunk[chunk] = (ofChunk[chunk] ?? 0) + score;
    const total = (countInItem[item] ?? 0) + count;
    const chatDamping = dampingOfChat[item] ?? 0;
    const earlier = bestInItem[item] ?? 0;
    const best = Math.max(earlier, chatDamping > 0 ? bm25(importance, total, chatDamping) : score);
    ofWhole[item] = (ofWhole[item] ?? 0) + (best - earlier);
    bestInItem[item] = best;
    countInItem[item] = total;
  }
}

function keepBestChunks(snapshot: Snapshot, timing: Timing | undefined): void {
  const { itemOfChunk } = snapshot;
  const { isChat } = snapshot.cached(conversationsOf);
  const { ofChunk, ofWhole, ofItem, bestChunk } = snapshot.cached(tablesOf);
  ofItem.fill(excluded);
  for (let chunk = 1; chunk < ofChunk.length; chunk++) {
    const score = ofChunk[chunk] ?? 0;
    if (score === 0) continue;
    const item = itemOfChunk[chunk] ?? 0;
    const share = isChat[item] ? wholeChatShare : otherChunksShare;
    const withOtherChunks = (score + share * ((ofWhole[item] ?? 0) - score)) * liftOfTime(timing, chunk);
    if (withOtherChunks > (ofItem[item] ?? 0)) {
      ofItem[item] = withOtherChunks;
      bestChunk[item] = chunk;
    }
  }
}
