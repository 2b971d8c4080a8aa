import { type TextSpan, toNfc } from "../plain-text.ts";
import { analyseWord, splitWords, type Word } from "./terms.ts";

// Chooses the part of a text that best shows why it matched a query.

export interface TermMatch extends TextSpan {
  readonly terms: readonly string[];
}

/** How much each query term matters. */
export type TermWeights = ReadonlyMap<string, number>;

/** Finds where the query's terms occur in `text`, in order. */
export function findMatches(text: string, weights: TermWeights): TermMatch[] {
  const matches: TermMatch[] = [];
  const prefixes = listTermPrefixes(weights);
  for (const word of splitWords(text)) {
    if (word.isUnspaced) {
      addCharacterMatches(word, weights, matches);
    } else if (mayMatch(word.text, prefixes)) {
      const { parts, compounds } = analyseWord(word.text);
      const terms = [...parts, ...compounds].filter((term) => weights.has(term));
      if (terms.length > 0) matches.push({ start: word.start, end: word.start + word.text.length, terms });
    }
  }
  return matches;
}

/** In a script without spaces, each character and each pair of characters is a term. */
function addCharacterMatches(run: Word, weights: TermWeights, matches: TermMatch[]): void {
  const originals = splitCharacters(run.text);
  const characters = originals.map((character) => (character.length > 1 ? toNfc(character) : character));
  let start = run.start;
  characters.forEach((character, index) => {
    const terms = [character, character + (characters[index + 1] ?? "\n")].filter((term) => weights.has(term));
    const end = start + (originals[index]?.length ?? 0);
    if (terms.length > 0) matches.push({ start, end, terms });
    start = end;
  });
}

/** A Korean syllable or a voiced kana is one character, even where it is written as its parts. */
function splitCharacters(run: string): string[] {
  return run.match(/.[\u1160-\u11ff\u3099\u309a]*/gsu) ?? [];
}

/**
 * A word can only yield a term if it contains that term's prefix. The last letter is left out, as stemming may change
 * it.
 */
function listTermPrefixes(weights: TermWeights): string[] {
  return Array.from(weights.keys(), (term) =>
    term.replace(/\W/g, "").slice(0, Math.max(1, Math.min(3, term.length - 1))),
  );
}

/** A quick test that spares most words the cost of analysis. */
function mayMatch(word: string, prefixes: readonly string[]): boolean {
  if (/[^\x20-\x7e]/.test(word)) return true;
  const letters = word.toLowerCase().replace(/[\W_]/g, "");
  return prefixes.some((start) => letters.includes(start));
}

const sentenceEnd = /[.!?:;] |[。！？；\n]/g;

/** Like `makeExcerpt`, but on one line. */
export function makeSnippet(text: string, weights: TermWeights, length: number): string {
  return makeExcerpt(toOneLine(text), weights, length);
}

/** Joins the lines and drops code fences with their language. Other words on a fence's line are kept. */
export function toOneLine(text: string): string {
  return text
    .replace(/^ {0,3}(`{3,}|~{3,}) ?[\w+#.-]*[ \t]*$/gm, "")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * Returns the part of `text` that shows the most of the query, in at most `length` code points. It starts and ends at a
 * sentence or word boundary where possible, with `…` where text was left out.
 */
export function makeExcerpt(text: string, weights: TermWeights, length: number): string {
  if (text.length <= length || (text.length <= 2 * length && countCodePoints(text) <= length)) return text;
  if (length < 3) return "";
  // Two code points are reserved for the ellipses.
  const maxLength = length - 2;
  const focus = findDensestSpan(findMatches(text, weights), weights, maxLength);
  const start = findStartBoundary(text, Math.max(0, focus.end - maxLength), focus.start);
  const end =
    start + maxLength >= text.length
      ? text.length
      : findEndBoundary(text, Math.max(focus.end, start + maxLength * 0.6), start + maxLength);
  return `${start > 0 ? "…" : ""}${text.slice(start, end).trim()}${end < text.length ? "…" : ""}`;
}

export function countCodePoints(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

/** Finds the first run of matches that fits in `maxLength` and has the greatest total weight of distinct terms. */
export function findDensestSpan(
  matches: readonly TermMatch[],
  weights: TermWeights,
  maxLength: number,
): TextSpan & { weight: number } {
  let best = { start: 0, end: 0, weight: 0 };
  for (const [first, { start }] of matches.entries()) {
    const seen = new Set<string>();
    let weight = 0;
    for (let index = first; index < matches.length; index++) {
      const match = matches[index];
      if (!match || match.start >= start + maxLength || (index > first && match.end > start + maxLength)) break;
      for (const term of match.terms) {
        if (!seen.has(term)) weight += weights.get(term) ?? 0;
        seen.add(term);
      }
      if (weight > best.weight + 1e-9) best = { start, end: Math.min(match.end, start + maxLength), weight };
    }
  }
  return best;
}

/**
 * Returns the start of the sentence that contains `latest`, or a point a few words back if that is before `earliest`.
 */
function findStartBoundary(text: string, earliest: number, latest: number): number {
  const sentence = [...text.slice(earliest, latest).matchAll(sentenceEnd)].at(-1);
  if (sentence) return earliest + sentence.index + sentence[0].length;
  if (earliest === 0) return 0;
  const leadIn = Math.max(earliest, latest - 40);
  const space = text.indexOf(" ", leadIn - 1);
  if (space >= 0 && space < latest) return space + 1;
  const { index, segment } = findGrapheme(text, leadIn);
  return index === leadIn ? leadIn : index + segment.length;
}

function findEndBoundary(text: string, earliest: number, latest: number): number {
  const from = Math.min(Math.floor(earliest), latest);
  const sentence = [...text.slice(from, latest).matchAll(sentenceEnd)].at(-1);
  if (sentence) return from + sentence.index + 1;
  const wordEnd = Math.max(
    text.lastIndexOf(" ", latest),
    text.lastIndexOf("，", latest),
    text.lastIndexOf("、", latest),
  );
  return wordEnd >= from ? wordEnd : findGrapheme(text, latest).index;
}

let segmenter: Intl.Segmenter | undefined;

/** Finds the grapheme at an offset. An emoji or an accented letter may be several code points. */
function findGrapheme(text: string, at: number): { index: number; segment: string } {
  segmenter ??= new Intl.Segmenter();
  return segmenter.segment(text).containing(at) ?? { index: at, segment: "" };
}
