import { selectValue } from "../platform/sqlite.ts";
import type { Snapshot } from "./snapshot.ts";

/** The chunks that have a term, in order, and how often each has it. */
export interface Postings {
  readonly chunks: Int32Array;
  readonly counts: Int32Array;
}

/** A shorter list is read again faster than it is worth keeping. */
const worthKeeping = 500;
/** 64 MB. */
const maxKeptPostings = 8_000_000;

const newCache = () => ({ lists: new Map<string, Postings>(), size: 0 });

/** The long lists cost the most to read and are asked for the most often, so a warm process keeps them. */
export function postingsOf(snapshot: Snapshot, term: string): Postings {
  const cache = snapshot.once(newCache);
  const kept = cache.lists.get(term);
  const postings = kept ?? read(snapshot, term);
  if (postings.chunks.length < worthKeeping) return postings;
  // A Map keeps the order of insertion, so its first entry is the one unused for longest.
  cache.lists.delete(term);
  cache.lists.set(term, postings);
  if (!kept) cache.size += postings.chunks.length;
  for (const [oldest, { chunks }] of cache.lists) {
    if (cache.size <= maxKeptPostings) break;
    cache.lists.delete(oldest);
    cache.size -= chunks.length;
  }
  return postings;
}

/** The term is a bound value, and never FTS5 syntax. */
function read({ db, itemOfChunk }: Snapshot, term: string): Postings {
  const sql = "SELECT json_group_array(doc) FROM postings WHERE term = ?";
  const occurrences: number[] = JSON.parse(selectValue(db, sql, term) ?? "[]");
  const chunks = new Int32Array(occurrences.length);
  const counts = new Int32Array(occurrences.length);
  let size = 0;
  for (const chunk of occurrences) {
    if (!itemOfChunk[chunk]) continue;
    if (size === 0 || chunks[size - 1] !== chunk) chunks[size++] = chunk;
    counts[size - 1] = (counts[size - 1] ?? 0) + 1;
  }
  return { chunks: chunks.slice(0, size), counts: counts.slice(0, size) };
}
