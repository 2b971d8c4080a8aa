// Nearest-neighbour search in two steps: a scan of the vectors' sign bits prefilters them, and sqlite-vec measures the
// exact cosines of those that are left.

import type { Vector } from "../../../embedding/vectors.ts";
import type { FilterMask } from "../../filters.ts";
import { vectorParams } from "../../params.ts";
import { topHits } from "../../ranking/top-k.ts";
import type { Snapshot } from "../../reader/snapshot.ts";
import { measureCosines, readVectorIds } from "../../reader/vectors.ts";
import type { Hit } from "../../types.ts";
import { loadSignTable, type SignTable } from "./sign-table.ts";

interface VectorSearch {
  readonly vector: Vector;
  readonly mask: FilterMask;
  readonly depth: number;
  /** Chunks to measure even if the prefilter drops them, such as those that another retriever found. */
  readonly alsoMeasure?: readonly number[];
  /** Skips the prefilter and measures every vector. */
  readonly exact?: boolean;
}

/** Ranks items by the cosine of their nearest vector. */
export function findNearest(snapshot: Snapshot, search: VectorSearch): Hit[] {
  const { chunks, vectorIds, cosines } = measureCosines(snapshot, search.vector, chooseVectors(snapshot, search));
  const bestOfItem = new Map<number, Hit>();
  chunks.forEach((chunk, row) => {
    const item = snapshot.itemOfChunk[chunk] ?? 0;
    const score = cosines[row] ?? 0;
    const best = bestOfItem.get(item);
    // A tie goes to the earlier chunk, so that the result does not depend on which was embedded first.
    if (score > (best?.score ?? 0) || (score === best?.score && chunk < (best.chunk ?? 0)))
      bestOfItem.set(item, { item, chunk, vectorId: vectorIds[row], score });
  });
  return topHits(snapshot, [...bestOfItem.values()], search.depth);
}

/** Returns the ids of the vectors that are worth measuring. */
function chooseVectors(
  snapshot: Snapshot,
  { vector, mask, depth, alsoMeasure = [], exact }: VectorSearch,
): Set<number> {
  const count = exact ? Number.POSITIVE_INFINITY : depth * vectorParams.prefilterFactor;
  if (mask.chunks && mask.chunks.length <= count) return new Set(readVectorIds(snapshot, [...mask.chunks]));
  return new Set([...prefilter(snapshot, vector, mask, count), ...readVectorIds(snapshot, alsoMeasure)]);
}

/** Returns the ids of the `count` vectors of each tier whose signs agree best, and of their chunks' other vectors. */
function prefilter(snapshot: Snapshot, query: Vector, mask: FilterMask, count: number): number[] {
  const table = loadSignTable(snapshot);
  const { vectorIds, chunks, scan } = table;
  if (!scan) return [];
  const chosen: number[] = [];
  let nextRow = 0;
  // A chunk's vectors are written together, so they are neighbouring rows of the table.
  for (let row of findTopRows(scan.score(query), table, snapshot, mask, count)) {
    const chunk = chunks[row];
    while (row > nextRow && chunks[row - 1] === chunk) row--;
    for (nextRow = Math.max(nextRow, row); chunks[nextRow] === chunk; nextRow++) chosen.push(vectorIds[nextRow] ?? 0);
  }
  return chosen;
}

/** Counts the rows that have each score in each tier, at the index `2 * score + tier`. */
const histogram = new Int32Array(2 * 2 ** 16);

/**
 * Returns the best `count` allowed rows of each tier, in row order. Rows that tie with the last are included, so that
 * the result does not depend on the order of rows. Scores are small integers, so a histogram does the work of a heap.
 */
function findTopRows(
  scores: Uint16Array,
  { chunks, isKnowledge }: SignTable,
  { itemOfChunk }: Snapshot,
  mask: FilterMask,
  count: number,
): number[] {
  const { outOfRange } = mask;
  const cutoffs = new Int32Array(2);
  const countsAtOrAboveCutoff = new Int32Array(2);
  const rows: number[] = [];
  histogram.fill(0);
  for (let row = 0; row < scores.length; row++) {
    const score = scores[row] ?? 0;
    const tier = isKnowledge[row] ?? 0;
    let cutoff = cutoffs[tier] ?? 0;
    if (score < cutoff) continue;
    const chunk = chunks[row] ?? 0;
    if (mask[itemOfChunk[chunk] ?? 0] !== 1 || outOfRange?.[chunk]) continue;
    rows.push(row);
    histogram[2 * score + tier] = (histogram[2 * score + tier] ?? 0) + 1;
    // The cut-off rises for as long as `count` rows would remain without those that have the lowest score.
    let remaining = (countsAtOrAboveCutoff[tier] ?? 0) + 1;
    while (remaining - (histogram[2 * cutoff + tier] ?? 0) >= count) remaining -= histogram[2 * cutoff++ + tier] ?? 0;
    cutoffs[tier] = cutoff;
    countsAtOrAboveCutoff[tier] = remaining;
  }
  return rows.filter((row) => (scores[row] ?? 0) >= (cutoffs[isKnowledge[row] ?? 0] ?? 0));
}
