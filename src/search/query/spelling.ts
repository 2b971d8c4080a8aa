import { uniq } from "es-toolkit";
import { distance as editDistance } from "fastest-levenshtein";
import { selectColumn, selectValue } from "../../platform/sqlite/connection.ts";
import { generateEdits, generateInflections } from "../../text/analysis/spelling.ts";
import { foldText, stem } from "../../text/analysis/terms.ts";
import { postingsOf } from "../reader/postings.ts";
import type { Snapshot } from "../reader/snapshot.ts";

// The index keeps stems, which are no words. What a person is shown is read back from a chunk that has the stem.

/** A word's possible slips grow with the square of its length. */
const maxWordLength = 48;

/** What `word` is likeliest a slip for: a known word, else the start of one, else another form of one. */
export function findLikelySpellings(snapshot: Snapshot, word: string): string[] {
  if (word.length > maxWordLength) return [];
  const { db } = snapshot;
  const edits = new Map(generateEdits(word).map((edit) => [edit, stem(edit)]));
  const known = "SELECT term FROM vocabulary WHERE term IN (SELECT value FROM json_each(?)) ORDER BY term";
  const near = asWritten(snapshot, selectColumn(db, known, JSON.stringify([...edits.values()])));
  const corrected = near.filter((written) => edits.has(written));
  if (corrected.length > 0) return corrected;

  const longer = selectColumn<string>(db, "SELECT term FROM vocabulary WHERE term > ? AND term < ?", word, `${word}{`);
  // A stem may be shorter than what was typed, or end otherwise: `migrat`, `deploi`.
  const shorter = [word.slice(0, -1), word.slice(0, -2)].filter((start) => start.length >= 4);
  const completed = asWritten(snapshot, [...longer, ...shorter]).filter((written) => written.startsWith(word));
  if (completed.length > 0) return completed;
  return near.flatMap(
    (written) => generateInflections(written).find((form) => edits.get(form) === stem(written)) ?? [],
  );
}

/** Known words that resemble `word`, the closest first. Looser than `findLikelySpellings`: these are only suggested. */
export function nearestWords(snapshot: Snapshot, word: string): string[] {
  const likely = findLikelySpellings(snapshot, word);
  if (likely.length > 0 || !/^[a-z]{4,24}$/.test(word)) return likely.slice(0, 3);
  const sql = "SELECT term FROM vocabulary WHERE term > ? AND term < ? AND length(term) BETWEEN ? AND ? ORDER BY term";
  const slips = word.length > 7 ? 2 : 1;
  // A stem has lost its ending, so it is compared with as much of the word.
  const lengths = [Math.max(word.length >>> 1, word.length - 7), word.length + slips];
  const near = selectColumn<string>(snapshot.db, sql, word[0], `${word[0]}{`, ...lengths).filter(
    (term) => editDistance(term, word.slice(0, term.length)) <= slips,
  );
  return asWritten(snapshot, near, 40)
    .filter((written) => editDistance(written, word) <= slips)
    .sort((a, b) => editDistance(a, word) - editDistance(b, word))
    .slice(0, 3);
}

/** The spellings of the commonest `terms`, in that order. */
function asWritten(snapshot: Snapshot, terms: readonly string[], maxLookedUp = 8): string[] {
  return terms
    .map((term) => ({ term, chunks: postingsOf(snapshot, term).chunks }))
    .filter(({ chunks }) => chunks.length > 0)
    .sort((a, b) => b.chunks.length - a.chunks.length)
    .slice(0, maxLookedUp)
    .flatMap(({ term, chunks }) => spellingsOf(snapshot, term, chunks));
}

function spellingsOf(
  { db, orderOfItem, idOfChunk, itemOfChunk }: Snapshot,
  term: string,
  chunks: Int32Array,
): string[] {
  const orderOf = (chunk: number) => orderOfItem[itemOfChunk[chunk] ?? 0] ?? 0;
  const first = chunks.reduce((earliest, chunk) => (orderOf(chunk) < orderOf(earliest) ? chunk : earliest));
  const sql =
    "SELECT title || ' ' || lead || ' ' || text FROM chunks JOIN items ON items.id = item WHERE chunks.id = ?";
  const text = selectValue<string>(db, sql, idOfChunk[first]) ?? "";
  const words = foldText(text.replace(/(?<=[a-z])(?=[A-Z])/g, " ")).match(/[a-z]+/g) ?? [];
  const spellings = uniq(words.filter((written) => written[0] === term[0] && stem(written) === term));
  return spellings.length > 0 ? spellings : [term]; // only a tag or a file name has it
}
