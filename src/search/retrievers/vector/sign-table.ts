import { readMeta } from "../../../indexing/db/index-file.ts";
import { type Database, selectValue, statement } from "../../../platform/sqlite/connection.ts";
import { chunksWithIds, type Snapshot } from "../../reader/snapshot.ts";
import { SignScan } from "./sign-scan.ts";

/** A row for each vector. That of a chunk which is gone stays, as chunk 0, which no search admits. */
export interface SignTable {
  readonly ids: Int32Array;
  readonly chunks: Int32Array;
  readonly isKnowledge: Int32Array;
  /** Undefined while there are no rows. */
  readonly scan?: SignScan;
}

interface Known extends SignTable {
  readonly chunkIds: Int32Array;
  readonly revision?: number;
  readonly epoch?: number;
  readonly lastVector: number;
}

const nothing: Known = {
  ids: new Int32Array(),
  chunks: new Int32Array(),
  chunkIds: new Int32Array(),
  isKnowledge: new Int32Array(),
  lastVector: 0,
};
/** Past this share of dead rows, the table is read afresh. */
const maxDead = 0.2;

const latest = new WeakMap<Database, Known>();

/** A vector goes only with its chunk or with the model, so only those that were added since the last look are read. */
export function signsIn(snapshot: Snapshot): SignTable {
  const { db, revision, itemOfChunk, isKnowledge } = snapshot;
  const known = latest.get(db);
  const lastVector = selectValue<number>(db, "SELECT coalesce(max(id), 0) FROM vectors") ?? 0;
  if (known && known.revision === revision && known.lastVector === lastVector) return known;

  const epoch = readMeta(db, "spaceEntered");
  const current =
    known && (known.revision === revision ? known : { ...known, chunks: chunksWithIds(snapshot, known.chunkIds) });
  const lastKept = current && current.epoch === epoch ? lastAlive(current) : 0;
  const kept = (lastKept && current) || nothing;
  const { ids, chunkIds, signs } = readAfter(db, lastKept);
  const chunks = chunksWithIds(snapshot, chunkIds);
  const scan = kept.scan ?? (ids.length > 0 ? new SignScan(signs.length / ids.length) : undefined);
  scan?.add(signs);
  const tiers = chunks.map((chunk) => isKnowledge[itemOfChunk[chunk] ?? 0] ?? 0);
  const table = {
    ...{ revision, epoch, lastVector, scan },
    ids: joined(kept.ids, ids),
    chunks: joined(kept.chunks, chunks),
    chunkIds: joined(kept.chunkIds, chunkIds),
    isKnowledge: joined(kept.isKnowledge, tiers),
  };
  latest.set(db, table);
  return table;
}

/** SQLite hands the ids of the last rows out again once they are deleted, so a dead row's does not count. 0 if too many are dead. */
function lastAlive({ ids, chunks }: Known): number {
  let [alive, last] = [0, 0];
  for (let row = 0; row < ids.length; row++) {
    if (!chunks[row]) continue;
    alive++;
    last = Math.max(last, ids[row] ?? 0);
  }
  return alive >= (1 - maxDead) * ids.length ? last : 0;
}

function readAfter(db: Database, id: number): { ids: number[]; chunkIds: number[]; signs: Uint8Array } {
  // With no test, SQLite reads the covering index, and not the vectors.
  const sql = `
    SELECT json_group_array(id), json_group_array(chunk), CAST(group_concat(signs, '') AS BLOB)
    FROM vectors ${id > 0 ? "WHERE id > ?" : ""}`;
  const [ids = "[]", chunks = "[]", signs] =
    statement<[string, string, Buffer | null]>(db, sql)
      .raw()
      .get(...(id > 0 ? [id] : [])) ?? [];
  return { ids: JSON.parse(ids), chunkIds: JSON.parse(chunks), signs: signs ?? new Uint8Array() };
}

function joined(earlier: Int32Array, added: ArrayLike<number>): Int32Array {
  if (added.length === 0) return earlier;
  const both = new Int32Array(earlier.length + added.length);
  both.set(earlier);
  both.set(added, earlier.length);
  return both;
}
