import { uniq } from "es-toolkit";
import { stemmer } from "stemmer";
import { stopWords } from "./language.ts";

// Documents and queries both pass through this file, and FTS5 only stores what it yields.
// Changing what it yields needs a new version in indexing/schema.ts.

/** The patterns, built from what counts as each kind of character. */
function patternsFor(kinds: { upper: string; lower: string; uncased: string; digit: string; unspaced?: string }) {
  const { upper, lower, uncased, digit } = kinds;
  const letter = `[${upper}${lower}${uncased}${digit}]`;
  const unspaced = kinds.unspaced ? `[${kinds.unspaced}&&${letter}]` : "[]";
  const spaced = `[${letter}--${unspaced}]`;
  return {
    /** A run of unspaced script, or a word with whatever is joined to it: `multi-agent`, `v2.1.0`, `C++`. */
    word: new RegExp(String.raw`${spaced}+(?:(?:_+|[.\-'’])${spaced}+)*(?:\+\+|#)?|(${unspaced}+)`, "gv"),
    startsUnspaced: new RegExp(`^${unspaced}`, "v"),
    segment: new RegExp(`${letter}+`, "gv"),
    /** `get` and `User`, `HTTP` and `Server`, `utf` and `8`; but `S3`, `URLs` and `k8s` stay whole. */
    piece: new RegExp(
      `[${upper}${lower}]${digit}+${lower}?(?!${lower})|${upper}+s?(?!${lower})|${upper}?[${lower}${uncased}]+|${digit}+`,
      "gv",
    ),
  };
}

const asciiPatterns = patternsFor({ upper: "[A-Z]", lower: "[a-z]", uncased: "", digit: "[0-9]" });
let unicodePatterns: typeof asciiPatterns | undefined;
const isAscii = (text: string) => !/[\x80-\uffff]/.test(text);

/** Unicode's classes take 15 ms to compile and are slow to run, and most text has no need of them. */
function patternsOf(text: string): typeof asciiPatterns {
  // Dashes, curly quotes and the ellipsis of a snippet are no letters, so the plain patterns read them alike.
  if (!/[\x80-\u200f\u2028-\uffff]/.test(text)) return asciiPatterns;
  unicodePatterns ??= patternsFor({
    upper: String.raw`\p{Lu}`,
    lower: String.raw`\p{Ll}`,
    uncased: String.raw`\p{Lo}\p{Lm}\p{Lt}\p{M}`,
    digit: String.raw`\p{N}`,
    // Scripts that do not put spaces between words, and Korean, which joins particles to them.
    // Unicode also counts a few accents among theirs, such as Vietnamese's dot below, which must not end a word.
    unspaced: String.raw`[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}]--[\u0300-\u036f]]`,
  });
  return unicodePatterns;
}

/** Longer words are hashes and blobs, which their start identifies. */
const maxTermLength = 48;

export interface Word {
  readonly text: string;
  readonly start: number;
  readonly isUnspaced: boolean;
}

export function splitWords(text: string): Word[] {
  const words: Word[] = [];
  const pattern = patternsOf(text).word;
  // Not matchAll, which copies this large pattern at every call.
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    words.push({ text: match[0], start: match.index, isUnspaced: match[1] !== undefined });
  }
  return words;
}

/** Lower case, ordinary width, and no accents on Latin letters. */
export function foldText(text: string): string {
  return plainForm(text).toLowerCase();
}

function plainForm(text: string): string {
  if (isAscii(text)) return text;
  return text
    .replaceAll("ß", "ss")
    .normalize("NFKD")
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, "")
    .normalize("NFC");
}

const stems = new Map<string, string>();

/** The term for one lower-case word. */
export function stem(word: string): string {
  let term = stems.get(word);
  if (term === undefined) {
    if (stems.size === 50_000) stems.clear();
    term = stemOnce(word);
    stems.set(word, term);
  }
  return term;
}

/** For words that are unlikely to come again. */
function stemOnce(word: string): string {
  if (word.length > maxTermLength) return word.slice(0, maxTermLength).toWellFormed();
  return /^[a-z]+$/.test(word) ? stemmer(word) : word;
}

export interface WordTerms {
  /** What it is made of: `get`, `user`, `id`; or each Han character. */
  readonly parts: readonly string[];
  /** What only this spelling has: `getuserbyid`, `2.1.0`; or each pair of Han characters. */
  readonly compounds: readonly string[];
}

export function analyseWord(word: string): WordTerms {
  if (!/^[A-Z]?[a-z]+$/.test(word))
    return patternsOf(word).startsUnspaced.test(word) ? termsOfUnspaced(word) : termsOfSpaced(word);
  const lower = word.toLowerCase();
  return { parts: stopWords.has(lower) ? [] : [stem(lower)], compounds: [] };
}

function termsOfUnspaced(run: string): WordTerms {
  const parts = Array.from(run.normalize("NFKC")).filter((character) => /[\p{L}\p{N}\p{M}]/u.test(character));
  return { parts, compounds: parts.slice(1).map((character, index) => parts[index] + character) };
}

function termsOfSpaced(written: string): WordTerms {
  const word = plainForm(written).replace(/['’](?:(?:s|d|m|re|ve|ll)$)?/gi, "");
  if (/^[a-z](\+\+|#)$/i.test(word)) return { parts: [word.toLowerCase()], compounds: [] }; // C++, F#
  const pieces = (word.match(patternsOf(word).piece) ?? []).map((piece) => piece.toLowerCase());
  const parts = pieces.filter((piece) => !stopWords.has(piece)).map(stem);
  if (pieces.length < 2) return { parts, compounds: [] };
  // Joined without separators, so that `user_id`, `userId` and `user-id` meet.
  const forms = word.includes(".") || pieces.length > 2 ? uniq(compoundForms(word.toLowerCase())) : [pieces.join("")];
  return { parts, compounds: forms.filter((form) => form !== "" && !pieces.includes(form)).map(stemOnce) };
}

/** Each segment of `a.bC_d`, each member between dots, any version number, and the whole unless it is only that. */
function compoundForms(word: string): string[] {
  const segments = (text: string) => text.match(patternsOf(text).segment) ?? [];
  const members = word.split(".").map((member) => segments(member).join(""));
  const versions = word.match(/(?<!\d)\d{1,9}(?:\.\d{1,9})+/g) ?? [];
  return [...segments(word), ...members, ...versions, /^v?[\d.]+$/.test(word) ? "" : members.join("")];
}
