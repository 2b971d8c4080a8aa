import { toBlob, type Vector } from "../embedding/vectors.ts";
import { type Database, selectLists } from "../platform/sqlite.ts";
import { type Admitted, admits } from "./admission.ts";
import { bestRows, type Hit, rank, type Scored } from "./ranking.ts";
import { signsIn } from "./signs.ts";
import type { Snapshot } from "./snapshot.ts";

export interface VectorSearch {
  readonly vector: Vector;
  readonly admitted: Admitted;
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
const withExtension = new WeakSet<Database>();

/** Loads sqlite-vec, which a keyword search does without. */
export async function enableVectors(db: Database): Promise<void> {
  if (withExtension.has(db)) return;
  (await import("sqlite-vec")).load(db);
  // Measuring reads hundreds of rows from all over the file, and mapping it saves copying a page for each.
  db.pragma("mmap_size = 2000000000");
  withExtension.add(db);
}

/** Ranks items by the cosine of their nearest part. A scan of sign bits shortlists; sqlite-vec measures. */
export function vectorStream(snapshot: Snapshot, search: VectorSearch): Hit[] {
  const chunks = new Set([...shortlist(snapshot, search), ...(search.alsoMeasure ?? [])]);
  const sql = `
    SELECT json_group_array(chunk), json_group_array(vectors.id),
      json_group_array(CAST(${cosineSteps} * (1 - vec_distance_cosine(vec_int8(vector), vec_int8(?))) AS INTEGER))
    FROM json_each(?) CROSS JOIN vectors ON chunk = value`;
  const inOrder = `[${Int32Array.from(chunks).sort().join()}]`;
  const [measured = [], parts = [], cosines = []] = selectLists(snapshot.db, sql, toBlob(search.vector), inOrder);
  const nearest = new Map<number, Scored>();
  measured.forEach((chunk, row) => {
    const [item, score] = [snapshot.itemOfChunk[chunk] ?? 0, (cosines[row] ?? 0) / cosineSteps];
    if (score > (nearest.get(item)?.score ?? 0)) nearest.set(item, { item, chunk, part: parts[row], score });
  });
  return rank(snapshot, [...nearest.values()], search.depth);
}

function shortlist(snapshot: Snapshot, { vector, admitted, depth, exact }: VectorSearch): number[] {
  const { chunks, isKnowledge, scan } = signsIn(snapshot);
  if (!scan) return [];
  const chunkAt = (row: number) => chunks[row] ?? 0;
  const isAdmitted = (row: number) => admits(admitted, snapshot.itemOfChunk[chunkAt(row)] ?? 0, chunkAt(row));
  const count = exact ? chunks.length : depth * shortlistFactor;
  return bestRows(scan.scores(vector), isKnowledge, count, isAdmitted).map(chunkAt);
}
