// Corrects, suggests and completes words from the index's vocabulary. The vocabulary holds stems, which are not words,
// so a spelling that a person will see is read back from a chunk that has the stem.

import { uniq } from "es-toolkit";
import { distance as editDistance } from "fastest-levenshtein";
import { selectColumn, selectValue } from "../../platform/sqlite/connection.ts";
import { stopWords } from "../../text/analysis/language.ts";
import { foldText, stem } from "../../text/analysis/terms.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { countChunksWith, readPostings } from "../reader/postings.ts";
import { type Snapshot, withSnapshot } from "../reader/snapshot.ts";

/** The number of possible typos grows with the square of a word's length. */
const maxWordLength = 48;
const minStemLength = 4;
const maxSuggestions = 3;

/** Returns the bounds of the terms that start with `prefix`. "{" is the character after "z". */
const prefixRange = (prefix: string) => [prefix, `${prefix}{`];

/**
 * Returns the words that `word` most likely means: those one edit away, else its completions, else other inflections.
 */
export function findLikelySpellings(snapshot: Snapshot, word: string): string[] {
  if (word.length > maxWordLength) return [];
  const { db } = snapshot;
  const stemOfEdit = new Map(generateEdits(word).map((edit) => [edit, stem(edit)]));
  const selectKnown = "SELECT term FROM vocabulary WHERE term IN (SELECT value FROM json_each(?)) ORDER BY term";
  const nearWords = toWords(snapshot, selectColumn(db, selectKnown, JSON.stringify([...stemOfEdit.values()])));
  const corrected = nearWords.filter((near) => stemOfEdit.has(near));
  if (corrected.length > 0) return corrected;

  const longer = selectColumn<string>(
    db,
    "SELECT term FROM vocabulary WHERE term > ? AND term < ?",
    ...prefixRange(word),
  );
  // A stem may be shorter than what was typed, or end differently, as `migrat` and `deploi` do.
  const shorter = [word.slice(0, -1), word.slice(0, -2)].filter((start) => start.length >= minStemLength);
  const completed = toWords(snapshot, [...longer, ...shorter]).filter((known) => known.startsWith(word));
  if (completed.length > 0) return completed;

  return nearWords.flatMap(
    (near) => generateInflections(near).find((form) => stemOfEdit.get(form) === stem(near)) ?? [],
  );
}

/** Returns known words that resemble `word`, the closest first. They are only suggested, so the match may be looser. */
export function findNearestWords(snapshot: Snapshot, word: string): string[] {
  const likely = findLikelySpellings(snapshot, word);
  if (likely.length > 0 || !/^[a-z]{4,24}$/.test(word)) return likely.slice(0, maxSuggestions);

  const maxEdits = word.length > 7 ? 2 : 1;
  const minLength = Math.max(word.length >>> 1, word.length - 7);
  const sql = "SELECT term FROM vocabulary WHERE term > ? AND term < ? AND length(term) BETWEEN ? AND ? ORDER BY term";
  const terms = selectColumn<string>(
    snapshot.db,
    sql,
    ...prefixRange(word.charAt(0)),
    minLength,
    word.length + maxEdits,
  );
  // A stem has lost its ending, so it is compared with the same length of the word.
  const nearTerms = terms.filter((term) => editDistance(term, word.slice(0, term.length)) <= maxEdits);
  return toWords(snapshot, nearTerms, 40)
    .filter((known) => editDistance(known, word) <= maxEdits)
    .sort((a, b) => editDistance(a, word) - editDistance(b, word))
    .slice(0, maxSuggestions);
}

/** Completes the last word of a query that is still being typed, unless the index already has that word. */
export function completeLastWord({ db }: ReadContext, query: string): string {
  const typed = /(?<![a-z\d])[a-z]{2,24}$/i.exec(query)?.[0].toLowerCase();
  if (!typed || stopWords.has(typed)) return query;
  return withSnapshot(db, (snapshot) => {
    const frequencyOf = (term: string) => countChunksWith(snapshot, term);
    if (frequencyOf(stem(typed)) > 0) return query;
    const sql = "SELECT term FROM vocabulary WHERE term > ? AND term < ? ORDER BY length(term), term LIMIT 12";
    const longer = selectColumn<string>(db, sql, ...prefixRange(typed)).sort((a, b) => frequencyOf(b) - frequencyOf(a));
    // What was typed may already be longer than its stem, as "authentica" is.
    const shorter = [1, 2, 3, 4].map((cut) => typed.slice(0, -cut)).filter(({ length }) => length >= minStemLength);
    const best = [...longer, ...shorter].find((term) => frequencyOf(stem(term)) > 0);
    return best ? query.slice(0, -typed.length) + best : query;
  });
}

/** Returns the spellings of the commonest `maxTerms` terms, with the commonest first. */
function toWords(snapshot: Snapshot, terms: readonly string[], maxTerms = 8): string[] {
  return terms
    .map((term) => ({ term, chunks: readPostings(snapshot, term).chunks }))
    .filter(({ chunks }) => chunks.length > 0)
    .sort((a, b) => b.chunks.length - a.chunks.length)
    .slice(0, maxTerms)
    .flatMap(({ term, chunks }) => readSpellings(snapshot, term, chunks));
}

function readSpellings(snapshot: Snapshot, term: string, chunks: Int32Array): string[] {
  const { db, orderOfItem, idOfChunk, itemOfChunk } = snapshot;
  const orderOf = (chunk: number) => orderOfItem[itemOfChunk[chunk] ?? 0] ?? 0;
  const firstChunk = chunks.reduce((earliest, chunk) => (orderOf(chunk) < orderOf(earliest) ? chunk : earliest));
  const sql =
    "SELECT title || ' ' || lead || ' ' || text FROM chunks JOIN items ON items.id = item WHERE chunks.id = ?";
  const text = selectValue<string>(db, sql, idOfChunk[firstChunk]) ?? "";
  const withCamelCaseSplit = text.replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  const words = foldText(withCamelCaseSplit).match(/[a-z]+/g) ?? [];
  const spellings = uniq(words.filter((word) => word[0] === term[0] && stem(word) === term));
  // The text has no spelling if the term comes only from a tag or a file name.
  return spellings.length > 0 ? spellings : [term];
}

const alphabet = Array.from("abcdefghijklmnopqrstuvwxyz");

/**
 * Lists the words that are one typing mistake away from `word`: two letters swapped, or one letter missing, extra or
 * wrong. The first letter is kept, except for a swap in a longer word, because people rarely mistype it and changing it
 * makes other real words.
 */
function generateEdits(word: string): string[] {
  const swaps: string[] = [];
  const otherEdits: string[] = [];
  for (let at = 0; at <= word.length; at++) {
    const before = word.slice(0, at);
    if (at + 1 < word.length && (at > 0 || word.length > 4))
      swaps.push(before + word[at + 1] + word[at] + word.slice(at + 2));
    if (at === 0) continue;
    otherEdits.push(before + word.slice(at + 1));
    for (const letter of alphabet) {
      otherEdits.push(before + letter + word.slice(at));
      // In a short word, replacing a letter usually gives a different real word.
      if (word.length > 5 && at < word.length) otherEdits.push(before + letter + word.slice(at + 1));
    }
  }
  return [...swaps, ...otherEdits].filter((edit) => edit !== word && edit.length >= 4);
}

/** Lists the word and its likely inflections, so that `timeuots` is corrected even if the index has only `timeout`. */
function generateInflections(word: string): string[] {
  const root = word.replace(/(ing|ed|es|s|e)$/, "");
  return [word, root, `${word}s`, `${root}es`, `${root}ed`, `${root}ing`];
}
