import { uniq } from "es-toolkit";
import { stemmer } from "stemmer";
import { stopWords } from "./language.ts";

// The text analyser: splits text into words, and words into index terms. Documents and queries both pass through it,
// and FTS5 only stores its output. Any change to that output needs a new version of the index schema.

/** Builds the patterns from the character classes for each kind of character. */
function buildPatterns(classes: { upper: string; lower: string; uncased: string; digit: string; unspaced?: string }) {
  const { upper, lower, uncased, digit } = classes;
  const letter = `[${upper}${lower}${uncased}${digit}]`;
  const unspaced = classes.unspaced ? `[${classes.unspaced}&&${letter}]` : "[]";
  const spaced = `[${letter}--${unspaced}]`;
  return {
    /** A run of a script without spaces, or a word with whatever is joined to it: `multi-agent`, `v2.1.0`, `C++`. */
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

const asciiPatterns = buildPatterns({ upper: "[A-Z]", lower: "[a-z]", uncased: "", digit: "[0-9]" });
let unicodePatterns: typeof asciiPatterns | undefined;
const isAscii = (text: string) => !/[\x80-\uffff]/.test(text);

/** Unicode classes take 15 ms to compile and are slow to run, so they are used only for text that needs them. */
function choosePatterns(text: string): typeof asciiPatterns {
  // Dashes, curly quotes and ellipses are not letters, so the ASCII patterns handle them correctly.
  if (!/[\x80-\u200f\u2028-\uffff]/.test(text)) return asciiPatterns;
  unicodePatterns ??= buildPatterns({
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

/** Longer words are hashes or blobs, and their start is enough to identify them. */
const maxTermLength = 48;

export interface Word {
  readonly text: string;
  readonly start: number;
  /** True for a run of a script that has no spaces between words, such as Chinese. */
  readonly isUnspaced: boolean;
}

export function splitWords(text: string): Word[] {
  const words: Word[] = [];
  const pattern = choosePatterns(text).word;
  // `matchAll` would copy this large pattern at every call.
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    words.push({ text: match[0], start: match.index, isUnspaced: match[1] !== undefined });
  }
  return words;
}

/** Converts to lower case and ordinary width, and removes the accents from Latin letters. */
export function foldText(text: string): string {
  return stripAccents(text).toLowerCase();
}

function stripAccents(text: string): string {
  if (isAscii(text)) return text;
  return text
    .replaceAll("ß", "ss")
    .normalize("NFKD")
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, "")
    .normalize("NFC");
}

const stems = new Map<string, string>();
const maxCachedStems = 50_000;

/** Returns the index term for one lower-case word. */
export function stem(word: string): string {
  let term = stems.get(word);
  if (term === undefined) {
    if (stems.size === maxCachedStems) stems.clear();
    term = stemUncached(word);
    stems.set(word, term);
  }
  return term;
}

/** Bypasses the cache, for words that are unlikely to occur again. */
function stemUncached(word: string): string {
  if (word.length > maxTermLength) return word.slice(0, maxTermLength).toWellFormed();
  return /^[a-z]+$/.test(word) ? stemmer(word) : word;
}

export interface WordTerms {
  /** The word's parts: `get`, `user` and `id`, or each Han character. */
  readonly parts: readonly string[];
  /** Terms that join several parts: `getuserbyid`, `2.1.0`, or each pair of Han characters. */
  readonly compounds: readonly string[];
}

export function analyseWord(word: string): WordTerms {
  if (!/^[A-Z]?[a-z]+$/.test(word))
    return choosePatterns(word).startsUnspaced.test(word) ? analyseUnspacedRun(word) : analyseSpacedWord(word);
  const lower = word.toLowerCase();
  return { parts: stopWords.has(lower) ? [] : [stem(lower)], compounds: [] };
}

function analyseUnspacedRun(run: string): WordTerms {
  const parts = Array.from(run.normalize("NFKC")).filter((character) => /[\p{L}\p{N}\p{M}]/u.test(character));
  return { parts, compounds: parts.slice(1).map((character, index) => parts[index] + character) };
}

function analyseSpacedWord(original: string): WordTerms {
  const word = stripAccents(original).replace(/['’](?:(?:s|d|m|re|ve|ll)$)?/gi, "");
  // Names such as C++ and F# stay whole.
  if (/^[a-z](\+\+|#)$/i.test(word)) return { parts: [word.toLowerCase()], compounds: [] };
  const pieces = (word.match(choosePatterns(word).piece) ?? []).map((piece) => piece.toLowerCase());
  const parts = pieces.filter((piece) => !stopWords.has(piece)).map(stem);
  if (pieces.length < 2) return { parts, compounds: [] };
  // Compounds have no separators, so that `user_id`, `userId` and `user-id` match one another.
  const forms = word.includes(".") || pieces.length > 2 ? uniq(listCompounds(word.toLowerCase())) : [pieces.join("")];
  return { parts, compounds: forms.filter((form) => form !== "" && !pieces.includes(form)).map(stemUncached) };
}

/**
 * For `a.bC_d`, returns each segment, each member between dots, any version number, and the whole word unless it is
 * only a version number.
 */
function listCompounds(word: string): string[] {
  const segments = (text: string) => text.match(choosePatterns(text).segment) ?? [];
  const members = word.split(".").map((member) => segments(member).join(""));
  const versions = word.match(/(?<!\d)\d{1,9}(?:\.\d{1,9})+/g) ?? [];
  return [...segments(word), ...members, ...versions, /^v?[\d.]+$/.test(word) ? "" : members.join("")];
}
