import { selectValue } from "../../../platform/sqlite/connection.ts";
import { findDensestSpan, findMatches } from "../../../text/analysis/snippet.ts";
import { splitWords } from "../../../text/analysis/terms.ts";
import { toNfc } from "../../../text/plain-text.ts";
import { chatParams, fusionParams, keywordParams } from "../../params.ts";
import type { DateMatch } from "../../query/dates.ts";
import type { QueryVariant } from "../../query/parse.ts";
import { type QueryTerm, toTermWeights, totalImportance } from "../../query/terms.ts";
import { ranksOf, topHits } from "../../ranking/top-k.ts";
import { conversations, type Snapshot } from "../../reader/snapshot.ts";
import type { Hit } from "../../types.ts";
import type { RetrievalScope, Retriever } from "../retriever.ts";
import { scoreWithBm25 } from "./bm25.ts";

/** Finds items by BM25. Its weight is 1, and the other retrievers set theirs relative to that. */
export const keywordRetriever: Retriever = {
  name: "keyword",
  modes: ["hybrid", "keyword"],
  runsPerVariant: true,
  retrieve(input) {
    const { snapshot, query, variant, mask } = input;
    const hits = searchKeywords(input, variant, query.dateMatch);
    const namedItems = variant.namedItems.filter((item) => mask[item]);
    return { hits: putNamedItemsFirst(snapshot, namedItems, hits), weight: 1 };
  },
};

/** Ranks items by BM25, and then reads the text of the best hits to score phrases and proximity. */
export function searchKeywords(
  scope: RetrievalScope,
  { text, terms }: Pick<QueryVariant, "text" | "terms">,
  dateMatch?: DateMatch,
): Hit[] {
  const { snapshot, depth } = scope;
  const hits = topHits(snapshot, scoreWithBm25(scope, terms, dateMatch), depth);
  const ranks = ranksOf(snapshot, hits);
  const containsPhrase = createPhraseTest(text);
  const { isChat } = snapshot.cached(conversations);

  const rescored = hits.map((hit, position) => {
    const rank = ranks[position] ?? 0;
    if (rank <= keywordParams.phraseDepth && containsPhrase?.(readChunkText(snapshot, hit)))
      return { ...hit, score: hit.score * keywordParams.phraseBoost, hasPhrase: true };
    if (!isChat[hit.item]) return hit;
    const { proximityDepth, minProximityFactor } = chatParams;
    const proximity = rank <= proximityDepth ? measureProximity(readChunkText(snapshot, hit), terms) : 0;
    return { ...hit, score: hit.score * (minProximityFactor + (1 - minProximityFactor) * proximity) };
  });
  return topHits(snapshot, rescored, depth);
}

function readChunkText({ db, idOfChunk }: Snapshot, { chunk = 0 }: Hit): string {
  return selectValue<string>(db, "SELECT lead || ' ' || text FROM chunks WHERE id = ?", idOfChunk[chunk]) ?? "";
}

const maxPhraseWords = 40;
/** The words of a phrase may be separated by up to eight spaces or ASCII punctuation marks. */
const phraseGap = "[\\s!-/:-@[-`{-~]{0,8}";

/**
 * Returns a test of whether a text has the query's words side by side, stop words included, as it would have a pasted
 * error message. Returns undefined if the query is too short or too long to be a phrase.
 */
function createPhraseTest(query: string): ((text: string) => boolean) | undefined {
  const words = splitWords(toNfc(query));
  if (words.length > maxPhraseWords || (words.length < 2 && !words[0]?.isUnspaced)) return undefined;
  const lowerWords = words.map(({ text }) => text.toLowerCase());
  const pattern = new RegExp(lowerWords.map((word) => word.replace(/[.+]/g, "\\$&")).join(phraseGap));
  return (text) => {
    const lowerText = toNfc(text).toLowerCase();
    // V8 compiles a pattern at its first use. Most searches have no hit with all the words, and so never pay for that.
    return lowerWords.every((word) => lowerText.includes(word)) && pattern.test(lowerText);
  };
}

/** Returns the largest share of the query that lies within about one sentence. A long chat has most words somewhere. */
function measureProximity(text: string, terms: readonly QueryTerm[]): number {
  const weights = toTermWeights(terms);
  const { weight } = findDensestSpan(findMatches(text, weights), weights, chatParams.proximityWindow);
  return weight / totalImportance(terms);
}

/** An item that the query names is the best keyword hit, however common the words of its name are. */
function putNamedItemsFirst(snapshot: Snapshot, namedItems: readonly number[], hits: Hit[]): Hit[] {
  if (namedItems.length === 0) return hits;
  const score = keywordParams.namedItemLead * (hits[0]?.score ?? 1);
  const namedHits = namedItems.map((item) => {
    const firstChunkId = selectValue<number>(snapshot.db, "SELECT min(id) FROM chunks WHERE item = ?", item) ?? 0;
    return { item, score, chunk: snapshot.chunkWithId(firstChunkId), coverage: 1 };
  });
  const otherHits = hits.filter(({ item }) => !namedItems.includes(item));
  return topHits(snapshot, [...namedHits, ...otherHits], Math.max(fusionParams.depth, hits.length));
}
