import { LRUCache } from "lru-cache";
import { createTermReader } from "./fts5.ts";
import type { Snapshot } from "./snapshot.ts";

/** The chunks that have a term, in ascending order, and how often each of them has it. */
export interface Postings {
  readonly chunks: Int32Array;
  readonly counts: Int32Array;
}

/** A shorter list is so quick to read that caching it gains nothing. */
const minCachedLength = 500;
/** At eight bytes a posting, this is 64 MB. */
const maxCachedPostings = 8_000_000;

const createCache = () =>
  new LRUCache<string, Postings>({ maxSize: maxCachedPostings, sizeCalculation: ({ chunks }) => chunks.length });

/** Long lists cost the most to read and are asked for most often, so a warm process caches them. */
export function readPostings(snapshot: Snapshot, term: string): Postings {
  const cache = snapshot.cached(createCache);
  const cached = cache.get(term);
  if (cached) return cached;
  const postings = readFromIndex(snapshot, term);
  if (postings.chunks.length >= minCachedLength) cache.set(term, postings);
  return postings;
}

export function countChunksWith(snapshot: Snapshot, term: string): number {
  return readPostings(snapshot, term).chunks.length;
}

/** These buffers have room for any list, because a chunk is in a list only once. */
const createBuffers = ({ chunkCount }: Snapshot) => ({
  chunks: new Int32Array(chunkCount),
  counts: new Int32Array(chunkCount),
});

function readFromIndex(snapshot: Snapshot, term: string): Postings {
  const { chunks, counts } = snapshot.cached(createBuffers);
  const readTerm = snapshot.cached(createTermReader);
  let size = 0;
  let lastChunk = 0;
  readTerm(term, (chunkId, occurrences) => {
    const chunk = snapshot.chunkWithId(chunkId, lastChunk);
    if (!chunk) return;
    if (chunk === lastChunk) {
      counts[size - 1] = (counts[size - 1] ?? 0) + occurrences;
    } else {
      chunks[size] = lastChunk = chunk;
      counts[size++] = occurrences;
    }
  });
  return { chunks: chunks.slice(0, size), counts: counts.slice(0, size) };
}

export function hasChunk({ chunks }: Postings, chunk: number): boolean {
  let low = 0;
  let high = chunks.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((chunks[middle] ?? 0) < chunk) low = middle + 1;
    else high = middle;
  }
  return chunks[low] === chunk;
}
