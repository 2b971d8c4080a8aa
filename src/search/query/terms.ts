import { sumBy, uniq } from "es-toolkit";
import type { TermWeights } from "../../text/analysis/snippet.ts";
import { analyseWord, foldText, splitWords, stem } from "../../text/analysis/terms.ts";
import { toNfc } from "../../text/plain-text.ts";
import { termParams } from "../params.ts";
import { type Postings, readPostings } from "../reader/postings.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { Correction } from "../schemas.ts";
import { findLikelySpellings } from "./spelling.ts";

export interface QueryTerm {
  readonly term: string;
  /** The term's weight in the query times its inverse document frequency. */
  readonly importance: number;
  readonly postings: Postings;
  /** How many chunks have the term. */
  readonly frequency: number;
}

const maxTerms = 200;
const maxCorrections = 5;
const correctableWord = /(?<![a-z\d])[a-z]{4,24}(?![a-z\d])/g;

/** Looks up the query's terms in the index, and corrects the spelling of words that no chunk has. */
export function lookUpTerms(snapshot: Snapshot, query: string): { terms: QueryTerm[]; corrections: Correction[] } {
  const terms = [...weighTerms(query)].slice(0, maxTerms).map(([term, weight]) => lookUpTerm(snapshot, term, weight));
  const unknownTerms = new Set(terms.filter(({ frequency }) => frequency === 0).map(({ term }) => term));
  const unknownWords = uniq(foldText(query).match(correctableWord) ?? []).filter((word) =>
    unknownTerms.has(stem(word)),
  );

  const corrections: Correction[] = [];
  for (const word of unknownWords.slice(0, maxCorrections)) {
    const [spelling] = findLikelySpellings(snapshot, word);
    const position = terms.findIndex(({ term }) => term === stem(word));
    if (!spelling || position < 0 || terms.some(({ term }) => term === stem(spelling))) continue;
    terms[position] = lookUpTerm(snapshot, stem(spelling), termParams.corrected);
    corrections.push({ from: word, to: spelling });
  }
  return { terms, corrections };
}

/** Splits a query into terms, each with its weight. This does not read the index. */
export function weighTerms(query: string): Map<string, number> {
  const weights = new Map<string, number>();
  function add(terms: readonly string[], weight: number): void {
    for (const term of terms) weights.set(term, Math.max(weight, weights.get(term) ?? 0));
  }
  const words = splitWords(toNfc(query));
  for (const { text, isUnspaced } of words) {
    const { parts, compounds } = analyseWord(text);
    add(parts, isUnspaced ? termParams.character : termParams.part);
    add(compounds, isUnspaced ? termParams.characterPair : termParams.compound);
  }
  if (weights.size === 0) {
    // The query has only stop words. Those are indexed in titles, so it can still match.
    const stems = words.map(({ text }) => stem(foldText(text)));
    add(stems, termParams.part);
  }
  return weights;
}

export function toTermWeights(terms: readonly QueryTerm[]): TermWeights {
  return new Map(terms.map(({ term, importance }) => [term, importance]));
}

export function totalImportance(terms: readonly QueryTerm[]): number {
  return sumBy(terms, ({ importance }) => importance);
}

function lookUpTerm(snapshot: Snapshot, term: string, weight: number): QueryTerm {
  const postings = readPostings(snapshot, term);
  const frequency = postings.chunks.length;
  return { term, importance: weight * idf(snapshot, frequency), postings, frequency };
}

/**
 * The inverse document frequency of a term that `frequency` chunks have. It stays positive for a term that most chunks
 * have. FTS5's own is zero there, which would make most words worthless in a small memory.
 */
export function idf({ chunkCount }: Snapshot, frequency: number): number {
  return Math.log(1 + (chunkCount - frequency + 0.5) / (frequency + 0.5));
}
