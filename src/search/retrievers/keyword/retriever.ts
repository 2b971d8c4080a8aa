import { selectValue } from "../../../platform/sqlite/connection.ts";
import { splitWords } from "../../../text/analysis/terms.ts";
import { toNfc } from "../../../text/plain-text.ts";
import { togetherness } from "../../chat-score.ts";
import type { FilterMask } from "../../filters.ts";
import type { Timing } from "../../query/dates.ts";
import type { QueryTerm } from "../../query/terms.ts";
import { type Hit, rank } from "../../ranking/top-k.ts";
import { conversationsOf } from "../../reader/conversations.ts";
import type { Snapshot } from "../../reader/snapshot.ts";
import { scoreItems } from "./bm25.ts";

/** For those of the first hits that have the query word for word. */
const phraseFactor = 1.3;
const phraseDepth = 20;
/** How many of the first chats are read for how close together the query's words are. */
const togetherDepth = 10;

/** Ranks items by BM25 over FTS5's postings. Every match is scored, so the result is exact. */
export function keywordStream(
  snapshot: Snapshot,
  query: string,
  terms: readonly QueryTerm[],
  admitted: FilterMask,
  depth: number,
  timing?: Timing,
): Hit[] {
  const hits = rank(snapshot, scoreItems(snapshot, terms, admitted, depth, timing), depth);
  const hasPhrase = phraseTest(query);
  const { isChat } = snapshot.cached(conversationsOf);
  const textOf = (chunk = 0) =>
    selectValue<string>(
      snapshot.db,
      "SELECT lead || ' ' || text FROM chunks WHERE id = ?",
      snapshot.idOfChunk[chunk],
    ) ?? "";
  const reread = hits.map((hit) => {
    const quotes = hit.rank <= phraseDepth && hasPhrase?.(textOf(hit.chunk));
    if (quotes) return { ...hit, score: hit.score * phraseFactor, quotes };
    if (!isChat[hit.item]) return hit;
    return {
      ...hit,
      score: hit.score * togetherness(hit.rank <= togetherDepth ? textOf(hit.chunk) : undefined, terms),
    };
  });
  return rank(snapshot, reread, depth);
}

/** Whether a text has the query's words side by side, stop words included, as in a pasted error message. */
function phraseTest(query: string): ((text: string) => boolean) | undefined {
  const words = splitWords(toNfc(query));
  if (words.length > 40 || (words.length < 2 && !words[0]?.isUnspaced)) return undefined;
  const lowered = words.map(({ text }) => text.toLowerCase());
  const pattern = new RegExp(lowered.map((word) => word.replace(/[.+]/g, "\\$&")).join("[\\s!-/:-@[-`{-~]{0,8}"));
  // A pattern is compiled when it is first used, and most searches have no hit with all of the words.
  return (text) => {
    const lower = toNfc(text).toLowerCase();
    return lowered.every((word) => lower.includes(word)) && pattern.test(lower);
  };
}
