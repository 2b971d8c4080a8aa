import { stemmer } from "stemmer";
import { memoize } from "../platform/collections.ts";
import { stopWords } from "./stop-words.ts";

// Documents and queries both pass through this file, and FTS5 only stores what it yields.
// Changing what it yields needs a new version in indexing/schema.ts.

const letter = String.raw`[\p{L}\p{N}\p{M}]`;
/** Scripts that do not put spaces between words, and Korean, which joins particles to them. */
const unspaced = String.raw`[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}]&&${letter}]`;
const spaced = `[${letter}--${unspaced}]`;

/** A run of unspaced script, or a word with whatever is joined to it: `multi-agent`, `v2.1.0`, `C++`. */
const wordPattern = new RegExp(String.raw`${spaced}+(?:(?:_+|[.\-'’])${spaced}+)*(?:\+\+|#)?|${unspaced}+`, "gv");
const startsUnspaced = new RegExp(`^${unspaced}`, "v");
const caseChange = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\d)|(?<=\d)(?=\p{L}{2})/u;
/** Longer words are hashes and blobs, which their start identifies. */
const maxTermLength = 48;

export interface Word {
  readonly text: string;
  readonly start: number;
  readonly isUnspaced: boolean;
}

export function wordsOf(text: string): Word[] {
  return Array.from(text.matchAll(wordPattern), (match) => ({
    text: match[0],
    start: match.index,
    isUnspaced: startsUnspaced.test(match[0]),
  }));
}

/** Lower case, ordinary width, and no accents on Latin letters. */
export function fold(text: string): string {
  return plainForm(text).toLowerCase();
}

function plainForm(text: string): string {
  if (/^\p{ASCII}*$/u.test(text)) return text;
  return text
    .normalize("NFKD")
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, "")
    .normalize("NFC");
}

/** The term for one lower-case word. */
export function stem(word: string): string {
  const short = word.length > maxTermLength ? word.slice(0, maxTermLength).toWellFormed() : word;
  return /^[a-z]+$/.test(short) ? stemmer(short) : short;
}

export interface WordTerms {
  /** What it is made of: `get`, `user`, `id`; or each Han character. */
  readonly parts: readonly string[];
  /** What only this spelling has: `getuserbyid`, `2.1.0`; or each pair of Han characters. */
  readonly compounds: readonly string[];
  /** The stop words in it, which count in titles only. */
  readonly common: readonly string[];
}

export const termsOfWord: (word: string) => WordTerms = memoize(analyse, 20_000);

function analyse(word: string): WordTerms {
  return startsUnspaced.test(word) ? termsOfUnspaced(word) : termsOfSpaced(word);
}

function termsOfUnspaced(run: string): WordTerms {
  const parts = Array.from(run.normalize("NFKC")).filter((character) => /[\p{L}\p{N}\p{M}]/u.test(character));
  return { parts, compounds: parts.slice(1).map((character, index) => parts[index] + character), common: [] };
}

function termsOfSpaced(written: string): WordTerms {
  const word = plainForm(written)
    .replace(/['’](s|d|m|re|ve|ll)$/i, "")
    .replace(/['’]/g, "");
  if (/^[a-z](\+\+|#)$/i.test(word)) return { parts: [word.toLowerCase()], compounds: [], common: [] }; // C++, F#
  const segments = word.split(/[^\p{L}\p{N}\p{M}]+/u).filter(Boolean);
  const pieces = segments.flatMap((segment) => segment.split(caseChange)).map((piece) => piece.toLowerCase());
  const compounds = new Set<string>();
  const addCompound = (compound: string) => compounds.add(stem(compound.toLowerCase()));
  // Joined without separators, so that `user_id`, `userId` and `user-id` meet.
  for (const member of word.split(".")) addCompound(member.replace(/[^\p{L}\p{N}\p{M}]/gu, ""));
  for (const segment of segments) addCompound(segment);
  for (const [version] of word.matchAll(/(?<!\d)\d{1,9}(?:\.\d{1,9})+/g)) addCompound(version);
  if (word.includes(".") && !/^v?[\d.]+$/i.test(word)) addCompound(segments.join(""));
  for (const piece of ["", ...pieces]) compounds.delete(stem(piece));
  return {
    parts: pieces.filter((piece) => !stopWords.has(piece)).map(stem),
    compounds: [...compounds],
    common: pieces.filter((piece) => stopWords.has(piece)).map(stem),
  };
}

/** Terms joined by spaces, as FTS5 takes them. */
export interface TermList {
  readonly text: string;
  readonly count: number;
}

const listOfWord = memoize((word): TermList => {
  const { parts, compounds } = analyse(word);
  const terms = [...parts, ...compounds];
  return { text: terms.map((term) => `${term} `).join(""), count: terms.length };
});

/** The terms of running text. This is the hot loop of indexing. */
export function termsOfText(text: string): TermList {
  let joined = "";
  let count = 0;
  for (const word of text.match(wordPattern) ?? []) {
    const list = listOfWord(word);
    joined += list.text;
    count += list.count;
  }
  return { text: joined, count };
}

/** Keeps stop words, since a title such as "How to" may have nothing else. */
export function termsOfTitle(title: string): string[] {
  return (title.match(wordPattern) ?? []).flatMap((word) => {
    const { parts, compounds, common } = termsOfWord(word);
    return [...parts, ...compounds, ...common];
  });
}
