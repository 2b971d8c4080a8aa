// Reads and compares the stored vectors, with sqlite-vec. A long chunk has several vectors, one for each part.

import { fromBlob, toBlob, type Vector } from "../../embedding/vectors.ts";
import { type Database, selectLists, selectValue } from "../../platform/sqlite/connection.ts";
import { chunksWithIds, type Snapshot } from "./snapshot.ts";

const databasesWithExtension = new WeakSet<Database>();

/** Loads sqlite-vec, which a keyword search does not need. */
export async function enableVectors(db: Database): Promise<void> {
  if (databasesWithExtension.has(db)) return;
  (await import("sqlite-vec")).load(db);
  // A search reads hundreds of vectors from all over the file, and mapping the file saves copying a page for each.
  db.pragma("mmap_size = 2000000000");
  databasesWithExtension.add(db);
}

export function readVectorIds({ db, idOfChunk }: Snapshot, chunks: readonly number[]): number[] {
  const sql = "SELECT json_group_array(vectors.id) FROM json_each(?) CROSS JOIN vectors ON chunk = value";
  const [vectorIds = []] = selectLists(db, sql, JSON.stringify(chunks.map((chunk) => idOfChunk[chunk])));
  return vectorIds;
}

/**
 * Cosines leave SQLite as integers, which are far quicker to print and parse. This scale loses none of their 32 bits.
 */
const cosineScale = 2 ** 30;

/** Measures the cosine between `query` and each stored vector. The three arrays that it returns are parallel. */
export function measureCosines(snapshot: Snapshot, query: Vector, ids: ReadonlySet<number>) {
  const sortedIds = Int32Array.from(ids).sort();
  const sql = `
    SELECT json_group_array(chunk), json_group_array(vectors.id),
      json_group_array(CAST(${cosineScale} * (1 - vec_distance_cosine(vec_int8(vector), vec_int8(?))) AS INTEGER))
    FROM json_each(?) CROSS JOIN vectors ON vectors.id = value`;
  const [chunkIds = [], vectorIds = [], scaled = []] = selectLists(
    snapshot.db,
    sql,
    toBlob(query),
    `[${sortedIds.join()}]`,
  );
  return {
    chunks: chunksWithIds(snapshot, chunkIds),
    vectorIds,
    cosines: scaled.map((cosine) => cosine / cosineScale),
  };
}

/** Reads the vectors as one blob, because passing each into JavaScript costs more than the arithmetic on it. */
export function readVectors({ db }: Snapshot, ids: readonly number[]): Vector[] {
  const sql =
    "SELECT CAST(group_concat(vector, '') AS BLOB) FROM json_each(?) CROSS JOIN vectors ON vectors.id = value";
  const all = fromBlob(selectValue<Buffer>(db, sql, JSON.stringify(ids)) ?? Buffer.alloc(0));
  const dimensions = all.length / ids.length;
  return ids.map((_, position) => all.subarray(position * dimensions, (position + 1) * dimensions));
}
