import { type TextSpan, toNfc } from "../plain-text.ts";
import { analyseWord, splitWords } from "./terms.ts";

export interface TermMatch extends TextSpan {
  readonly terms: readonly string[];
}

/** How much each query term matters. */
export type TermWeights = ReadonlyMap<string, number>;

/** Where the query's terms occur in `text`, in order. */
export function findMatches(text: string, weights: TermWeights): TermMatch[] {
  const matches: TermMatch[] = [];
  const starts = startsOf(weights);
  for (const word of splitWords(text)) {
    if (!word.isUnspaced) {
      if (!mayMatch(word.text, starts)) continue;
      const { parts, compounds } = analyseWord(word.text);
      const terms = [...parts, ...compounds].filter((term) => weights.has(term));
      if (terms.length > 0) matches.push({ start: word.start, end: word.start + word.text.length, terms });
      continue;
    }
    let start = word.start;
    const written = charactersOf(word.text);
    written
      .map((one) => (one.length > 1 ? toNfc(one) : one))
      .forEach((character, index, characters) => {
        const terms = [character, character + (characters[index + 1] ?? "\n")].filter((term) => weights.has(term));
        const end = start + (written[index]?.length ?? 0);
        if (terms.length > 0) matches.push({ start, end, terms });
        start = end;
      });
  }
  return matches;
}

/** A Korean syllable or a voiced kana is one character, even where it is written as its parts. */
function charactersOf(run: string): string[] {
  return run.match(/.[\u1160-\u11ff\u3099\u309a]*/gsu) ?? [];
}

/** What any word that yields a term must have in it. A stem may differ from its word in its last letter. */
function startsOf(weights: TermWeights): string[] {
  return Array.from(weights.keys(), (term) =>
    term.replace(/\W/g, "").slice(0, Math.max(1, Math.min(3, term.length - 1))),
  );
}

/** Far quicker than finding the word's terms. */
function mayMatch(word: string, starts: readonly string[]): boolean {
  if (/[^\x20-\x7e]/.test(word)) return true;
  const letters = word.toLowerCase().replace(/[\W_]/g, "");
  return starts.some((start) => letters.includes(start));
}

const sentenceEnd = /[.!?:;] |[。！？；\n]/g;

/** An excerpt on one line. */
export function makeSnippet(text: string, weights: TermWeights, length: number): string {
  return makeExcerpt(toOneLine(text), weights, length);
}

/** A code fence goes with its language, but words that share its line stay. */
export function toOneLine(text: string): string {
  return text
    .replace(/^ {0,3}(`{3,}|~{3,}) ?[\w+#.-]*[ \t]*$/gm, "")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * The stretch of `text` that shows the most of the query, in at most `length` code points.
 * It starts and ends at a sentence or a word where it can, with `…` where text was left out.
 */
export function makeExcerpt(text: string, weights: TermWeights, length: number): string {
  if (text.length <= length || (text.length <= 2 * length && countCodePoints(text) <= length)) return text;
  if (length < 3) return "";
  const room = length - 2; // for the two ellipses
  const focus = findDensestSpan(findMatches(text, weights), weights, room);
  const start = naturalStart(text, Math.max(0, focus.end - room), focus.start);
  const end =
    start + room >= text.length ? text.length : naturalEnd(text, Math.max(focus.end, start + room * 0.6), start + room);
  return `${start > 0 ? "…" : ""}${text.slice(start, end).trim()}${end < text.length ? "…" : ""}`;
}

export function countCodePoints(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

/** The first run of matches that fits in `room` and holds the greatest weight of different terms. */
export function findDensestSpan(
  matches: readonly TermMatch[],
  weights: TermWeights,
  room: number,
): TextSpan & { weight: number } {
  let best = { start: 0, end: 0, weight: 0 };
  for (const [first, { start }] of matches.entries()) {
    const seen = new Set<string>();
    let weight = 0;
    for (let index = first; index < matches.length; index++) {
      const match = matches[index];
      if (!match || match.start >= start + room || (index > first && match.end > start + room)) break;
      for (const term of match.terms) {
        if (!seen.has(term)) weight += weights.get(term) ?? 0;
        seen.add(term);
      }
      if (weight > best.weight + 1e-9) best = { start, end: Math.min(match.end, start + room), weight };
    }
  }
  return best;
}

/** The start of the sentence that holds `latest`, if that is no earlier than `earliest`; else a few words before. */
function naturalStart(text: string, earliest: number, latest: number): number {
  const sentence = [...text.slice(earliest, latest).matchAll(sentenceEnd)].at(-1);
  if (sentence) return earliest + sentence.index + sentence[0].length;
  if (earliest === 0) return 0;
  const leadIn = Math.max(earliest, latest - 40);
  const space = text.indexOf(" ", leadIn - 1);
  if (space >= 0 && space < latest) return space + 1;
  const { index, segment } = characterAt(text, leadIn);
  return index === leadIn ? leadIn : index + segment.length;
}

function naturalEnd(text: string, earliest: number, latest: number): number {
  const from = Math.min(Math.floor(earliest), latest);
  const sentence = [...text.slice(from, latest).matchAll(sentenceEnd)].at(-1);
  if (sentence) return from + sentence.index + 1;
  const pause = Math.max(text.lastIndexOf(" ", latest), text.lastIndexOf("，", latest), text.lastIndexOf("、", latest));
  return pause >= from ? pause : characterAt(text, latest).index;
}

let segmenter: Intl.Segmenter | undefined;

/** As a reader sees it: an emoji or an accented letter may be several code points. */
function characterAt(text: string, at: number): { index: number; segment: string } {
  segmenter ??= new Intl.Segmenter();
  return segmenter.segment(text).containing(at) ?? { index: at, segment: "" };
}
