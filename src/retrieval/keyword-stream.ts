import { sum } from "../platform/collections.ts";
import { selectValue } from "../platform/sqlite.ts";
import { wordsOf } from "../text/terms.ts";
import type { Admitted } from "./filters.ts";
import type { QueryTerm } from "./query-terms.ts";
import { bestRows, excluded, type Hit, rank, type Scored } from "./ranking.ts";
import type { Snapshot } from "./snapshot.ts";

// BM25's constants: how soon repeats stop counting, and how much length counts against a chunk.
const k1 = 1.5;
const b = 0.75;
/** How much a term counts when it is in the item, but not in its best chunk. */
const otherChunksShare = 0.25;
/** For those of the first hits that have the query word for word. */
const phraseFactor = 1.3;
const phraseDepth = 20;

/** Ranks items by BM25 over FTS5's postings. Every match is scored, so the result is exact. */
export function keywordStream(
  snapshot: Snapshot,
  query: string,
  terms: readonly QueryTerm[],
  admitted: Admitted,
  depth: number,
): Hit[] {
  const hits = rank(snapshot, scoreItems(snapshot, terms, admitted, depth), depth);
  const phrase = phrasePattern(query);
  if (!phrase) return hits;
  const textOf = (chunk?: number) =>
    selectValue<string>(snapshot.db, "SELECT lead || ' ' || text FROM chunks WHERE id = ?", chunk) ?? "";
  const quotesQuery = (hit: Hit) => hit.rank <= phraseDepth && phrase.test(textOf(hit.chunk));
  return rank(
    snapshot,
    hits.map((hit) => (quotesQuery(hit) ? { ...hit, score: hit.score * phraseFactor, quotes: true } : hit)),
    depth,
  );
}

interface Totals {
  readonly ofChunk: Float64Array;
  /** The importance of the terms that each chunk has. */
  readonly covered: Float64Array;
  /** For each item, as if its best chunk for every term were one chunk. */
  readonly ofWhole: Float64Array;
}

function scoreItems(snapshot: Snapshot, terms: readonly QueryTerm[], admitted: Admitted, depth: number): Scored[] {
  const { itemOfChunk, isKnowledge } = snapshot;
  const ofChunk = new Float64Array(itemOfChunk.length);
  const covered = new Float64Array(itemOfChunk.length);
  const ofWhole = new Float64Array(admitted.length);
  for (const term of terms) addTerm(snapshot, term, admitted, { ofChunk, covered, ofWhole });

  const ofItem = new Float64Array(admitted.length).fill(excluded);
  const bestChunk = new Int32Array(admitted.length);
  for (let chunk = 1; chunk < ofChunk.length; chunk++) {
    const score = ofChunk[chunk] ?? 0;
    if (score === 0) continue;
    const item = itemOfChunk[chunk] ?? 0;
    const withOtherChunks = score + otherChunksShare * ((ofWhole[item] ?? 0) - score);
    if (withOtherChunks > (ofItem[item] ?? 0)) {
      ofItem[item] = withOtherChunks;
      bestChunk[item] = chunk;
    }
  }
  const wholeQuery = sum(terms.map(({ importance }) => importance));
  return bestRows(ofItem, isKnowledge, depth).map((item) => {
    const chunk = bestChunk[item] ?? 0;
    return { item, score: ofItem[item] ?? 0, chunk, coverage: (covered[chunk] ?? 0) / wholeQuery };
  });
}

function addTerm(snapshot: Snapshot, { postings, importance }: QueryTerm, admitted: Admitted, totals: Totals): void {
  const { itemOfChunk, lengthOfChunk, meanChunkLength } = snapshot;
  const { ofChunk, covered, ofWhole } = totals;
  let currentItem = 0; // an item's chunks have consecutive ids
  let bestInItem = 0;
  for (let at = 0; at < postings.chunks.length; at++) {
    const chunk = postings.chunks[at] ?? 0;
    const item = itemOfChunk[chunk] ?? 0;
    if (!admitted[item]) continue;
    const count = postings.counts[at] ?? 0;
    const relativeLength = (lengthOfChunk[chunk] ?? 0) / meanChunkLength;
    const score = (importance * count * (k1 + 1)) / (count + k1 * (1 - b + b * relativeLength));
    ofChunk[chunk] = (ofChunk[chunk] ?? 0) + score;
    covered[chunk] = (covered[chunk] ?? 0) + importance;
    if (item !== currentItem) bestInItem = 0;
    currentItem = item;
    if (score > bestInItem) {
      ofWhole[item] = (ofWhole[item] ?? 0) + (score - bestInItem);
      bestInItem = score;
    }
  }
}

/** Matches the query's words side by side, stop words included, as in a pasted error message. */
function phrasePattern(query: string): RegExp | undefined {
  const words = wordsOf(query);
  if (words.length > 40 || (words.length < 2 && !words[0]?.isUnspaced)) return undefined;
  const escaped = words.map(({ text }) => text.replace(/[.+]/g, "\\$&"));
  return new RegExp(escaped.join("[\\s!-/:-@[-`{-~]{0,8}"), "i");
}
