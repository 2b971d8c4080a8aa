import { toBlob, type Vector } from "../../../embedding/vectors.ts";
import { selectLists } from "../../../platform/sqlite/connection.ts";
import type { FilterMask } from "../../filters.ts";
import { type Hit, rank, type Scored } from "../../ranking/top-k.ts";
import { chunksWithIds, type Snapshot } from "../../reader/snapshot.ts";
import { shortlist } from "../../shortlist.ts";

export interface VectorSearch {
  readonly vector: Vector;
  readonly mask: FilterMask;
  readonly depth: number;
  /** Chunks to measure whatever their signs say: those that other streams found. */
  readonly alsoMeasure?: readonly number[];
  /** Measures every vector. For the benchmark, which checks the shortlist against it. */
  readonly exact?: boolean;
}

/** Vectors measured for each hit that is wanted. */
const shortlistFactor = 5;
/** Finer than the 32-bit floats that they are measured in. Whole numbers are far quicker to print and parse. */
const cosineSteps = 2 ** 30;

/** Ranks items by the cosine of their nearest part. A scan of sign bits shortlists; sqlite-vec measures. */
export function findNearest(snapshot: Snapshot, search: VectorSearch): Hit[] {
  const { db, idOfChunk } = snapshot;
  const { vector, mask, depth, alsoMeasure = [], exact } = search;
  const count = exact ? Number.POSITIVE_INFINITY : depth * shortlistFactor;
  const few = mask.chunks && mask.chunks.length <= count ? [...mask.chunks] : undefined;
  const listed = few ? [] : shortlist(snapshot, vector, mask, count);
  const ofChunks = "SELECT json_group_array(vectors.id) FROM json_each(?) CROSS JOIN vectors ON chunk = value";
  const [others = []] = selectLists(
    db,
    ofChunks,
    JSON.stringify((few ?? alsoMeasure).map((chunk) => idOfChunk[chunk])),
  );
  const inOrder = `[${Int32Array.from(new Set([...listed, ...others]))
    .sort()
    .join()}]`;
  const sql = `
    SELECT json_group_array(chunk), json_group_array(vectors.id),
      json_group_array(CAST(${cosineSteps} * (1 - vec_distance_cosine(vec_int8(vector), vec_int8(?))) AS INTEGER))
    FROM json_each(?) CROSS JOIN vectors ON vectors.id = value`;
  const [measured = [], parts = [], cosines = []] = selectLists(db, sql, toBlob(vector), inOrder);
  const nearest = new Map<number, Scored>();
  chunksWithIds(snapshot, measured).forEach((chunk, row) => {
    const item = snapshot.itemOfChunk[chunk] ?? 0;
    const score = (cosines[row] ?? 0) / cosineSteps;
    const best = nearest.get(item);
    // Of equals the earlier chunk, whichever was embedded first.
    if (score > (best?.score ?? 0) || (score === best?.score && chunk < (best.chunk ?? 0)))
      nearest.set(item, { item, chunk, part: parts[row], score });
  });
  return rank(snapshot, [...nearest.values()], depth);
}
