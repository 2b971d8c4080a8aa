import { analyseWord, foldText, splitWords, stem } from "../../text/analysis/terms.ts";
import { toNfc } from "../../text/plain-text.ts";
import { type Postings, postingsOf } from "../reader/postings.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import { findLikelySpellings } from "./spelling.ts";

export interface QueryTerm {
  readonly term: string;
  /** Its weight in the query times its rarity in the memory. */
  readonly importance: number;
  readonly postings: Postings;
  /** How many chunks have it. */
  readonly frequency: number;
}

export interface Correction {
  readonly from: string;
  readonly to: string;
}

export interface QueryTerms {
  readonly terms: readonly QueryTerm[];
  readonly corrections: readonly Correction[];
}

/** Compounds and pairs repeat what their parts have said, and a character is about half a word. */
const termWeights = { part: 1, compound: 0.75, character: 0.5, pair: 0.15, mended: 0.7 };
const maxTerms = 200;
const maxMendedWords = 5;

/** Looks the query's words up, and mends those that the memory does not know. */
export function readQuery(snapshot: Snapshot, query: string): QueryTerms {
  const terms = [...weighTerms(query)].slice(0, maxTerms).map(([term, weight]) => lookUp(snapshot, term, weight));
  const unknown = new Set(terms.filter(({ frequency }) => frequency === 0).map(({ term }) => term));
  const suspects = new Set(foldText(query).match(/(?<![a-z\d])[a-z]{4,24}(?![a-z\d])/g));
  const corrections: Correction[] = [];
  for (const word of [...suspects].filter((word) => unknown.has(stem(word))).slice(0, maxMendedWords)) {
    const [spelling] = findLikelySpellings(snapshot, word);
    const position = terms.findIndex(({ term }) => term === stem(word));
    if (!spelling || position < 0 || terms.some(({ term }) => term === stem(spelling))) continue;
    terms[position] = lookUp(snapshot, stem(spelling), termWeights.mended);
    corrections.push({ from: word, to: spelling });
  }
  return { terms, corrections };
}

/** The query's terms, each with how much it counts. */
export function weighTerms(query: string): Map<string, number> {
  const weights = new Map<string, number>();
  const add = (terms: readonly string[], weight: number) => {
    for (const term of terms) weights.set(term, Math.max(weight, weights.get(term) ?? 0));
  };
  const words = splitWords(toNfc(query));
  for (const { text, isUnspaced } of words) {
    const { parts, compounds } = analyseWord(text);
    add(parts, isUnspaced ? termWeights.character : termWeights.part);
    add(compounds, isUnspaced ? termWeights.pair : termWeights.compound);
  }
  // Only stop words, then, which titles keep.
  if (weights.size === 0)
    add(
      words.map(({ text }) => stem(foldText(text))),
      termWeights.part,
    );
  return weights;
}

function lookUp(snapshot: Snapshot, term: string, weight: number): QueryTerm {
  const postings = postingsOf(snapshot, term);
  const frequency = postings.chunks.length;
  return { term, importance: weight * rarityOf(snapshot, frequency), postings, frequency };
}

/** Positive even for a term that most chunks have. FTS5's own is zero there, which blinds a small memory. */
export function rarityOf({ chunkCount }: Snapshot, frequency: number): number {
  return Math.log(1 + (chunkCount - frequency + 0.5) / (frequency + 0.5));
}
