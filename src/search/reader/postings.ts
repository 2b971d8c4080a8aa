import { readTerm, segmentsOf } from "./fts5.ts";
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
  const cache = snapshot.cached(newCache);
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

/** Room for any list, since a chunk is in one only once. */
const newScratch = ({ chunkCount }: Snapshot) => ({
  chunks: new Int32Array(chunkCount),
  counts: new Int32Array(chunkCount),
});

function read(snapshot: Snapshot, term: string): Postings {
  const { chunks, counts } = snapshot.cached(newScratch);
  let size = 0;
  let last = 0;
  readTerm(snapshot.db, snapshot.cached(segmentsOf), term, (id, occurrences) => {
    const chunk = snapshot.chunkWithId(id, last);
    if (!chunk) return;
    if (chunk === last) {
      counts[size - 1] = (counts[size - 1] ?? 0) + occurrences;
    } else {
      chunks[size] = last = chunk;
      counts[size++] = occurrences;
    }
  });
  return { chunks: chunks.slice(0, size), counts: counts.slice(0, size) };
}

export function hasChunk({ chunks }: Postings, chunk: number): boolean {
  let [low, high] = [0, chunks.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((chunks[middle] ?? 0) < chunk) low = middle + 1;
    else high = middle;
  }
  return chunks[low] === chunk;
}
