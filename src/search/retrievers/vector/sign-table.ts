// Keeps the sign bits of every vector (its binary code) in memory, and brings them up to date as the index changes.

import { readMeta } from "../../../indexing/db/index-file.ts";
import { type Database, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { chunksWithIds, type Snapshot } from "../../reader/snapshot.ts";
import { SignScan } from "./sign-scan.ts";

/** Each array has a row for each vector. The row of a deleted chunk stays, with chunk 0, which no mask allows. */
export interface SignTable {
  readonly vectorIds: Int32Array;
  readonly chunks: Int32Array;
  readonly isKnowledge: Int32Array;
  /** This is undefined while there are no rows. */
  readonly scan?: SignScan;
}

interface CachedTable extends SignTable {
  readonly chunkIds: Int32Array;
  readonly revision?: number;
  /** This changes whenever the index takes another model. */
  readonly modelEpoch?: number;
  readonly lastVectorId: number;
}

const emptyTable: CachedTable = {
  vectorIds: new Int32Array(),
  chunks: new Int32Array(),
  chunkIds: new Int32Array(),
  isKnowledge: new Int32Array(),
  lastVectorId: 0,
};

/** When more than this share of the rows belong to deleted chunks, the whole table is read again. */
const maxDeletedShare = 0.2;

const cachedTables = new WeakMap<Database, CachedTable>();

/**
 * A vector is deleted only with its chunk or with the model, so only the vectors added since the last call are read.
 */
export function loadSignTable(snapshot: Snapshot): SignTable {
  const { db, revision, itemOfChunk, isKnowledge } = snapshot;
  const cached = cachedTables.get(db);
  const lastVectorId = selectValue<number>(db, "SELECT coalesce(max(id), 0) FROM vectors") ?? 0;
  if (cached && cached.revision === revision && cached.lastVectorId === lastVectorId) return cached;

  const modelEpoch = readMeta(db, "spaceEntered");
  const previous = cached && cached.modelEpoch === modelEpoch ? renumberChunks(snapshot, cached) : emptyTable;
  const lastReusedId = findLastReusableId(previous);
  const reused = lastReusedId > 0 ? previous : emptyTable;

  const { vectorIds, chunkIds, signs } = readSignsAfter(db, lastReusedId);
  const chunks = chunksWithIds(snapshot, chunkIds);
  const knowledgeFlags = chunks.map((chunk) => isKnowledge[itemOfChunk[chunk] ?? 0] ?? 0);
  const scan = reused.scan ?? (vectorIds.length > 0 ? new SignScan(signs.length / vectorIds.length) : undefined);
  scan?.add(signs);

  const table = {
    revision,
    modelEpoch,
    lastVectorId,
    scan,
    vectorIds: concat(reused.vectorIds, vectorIds),
    chunks: concat(reused.chunks, chunks),
    chunkIds: concat(reused.chunkIds, chunkIds),
    isKnowledge: concat(reused.isKnowledge, knowledgeFlags),
  };
  cachedTables.set(db, table);
  return table;
}

/** Each revision numbers its chunks afresh. */
function renumberChunks(snapshot: Snapshot, table: CachedTable): CachedTable {
  return table.revision === snapshot.revision ? table : { ...table, chunks: chunksWithIds(snapshot, table.chunkIds) };
}

/**
 * Returns the highest id of a live vector, or 0 if too many rows are deleted. The ids of deleted rows do not count,
 * because SQLite gives the highest ids out again once their rows are gone.
 */
function findLastReusableId({ vectorIds, chunks }: CachedTable): number {
  let liveRows = 0;
  let lastId = 0;
  for (let row = 0; row < vectorIds.length; row++) {
    if (!chunks[row]) continue;
    liveRows++;
    lastId = Math.max(lastId, vectorIds[row] ?? 0);
  }
  return liveRows >= (1 - maxDeletedShare) * vectorIds.length ? lastId : 0;
}

function readSignsAfter(db: Database, id: number): { vectorIds: number[]; chunkIds: number[]; signs: Uint8Array } {
  // Without a WHERE clause, SQLite reads the covering index and skips the vectors themselves.
  const sql = `
    SELECT json_group_array(id), json_group_array(chunk), CAST(group_concat(signs, '') AS BLOB)
    FROM vectors ${id > 0 ? "WHERE id > ?" : ""}`;
  const parameters = id > 0 ? [id] : [];
  const row = statement<[string, string, Buffer | null]>(db, sql)
    .raw()
    .get(...parameters);
  const [vectorIds = "[]", chunkIds = "[]", signs] = row ?? [];
  return { vectorIds: JSON.parse(vectorIds), chunkIds: JSON.parse(chunkIds), signs: signs ?? new Uint8Array() };
}

function concat(existing: Int32Array, added: ArrayLike<number>): Int32Array {
  if (added.length === 0) return existing;
  const both = new Int32Array(existing.length + added.length);
  both.set(existing);
  both.set(added, existing.length);
  return both;
}
