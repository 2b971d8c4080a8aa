import type { Scope } from "../../config/scope.ts";
import { readMeta } from "../../indexing/db/index-file.ts";
import { type Database, selectLists, selectValue } from "../../platform/sqlite/connection.ts";

/**
 * One revision of the index, with the few numbers about each chunk and item that ranking reads for
 * thousands of rows at a time. In typed arrays they cost no join.
 *
 * An item is known here by its row id. A chunk is known by its place among the live chunks, from 1, because
 * the row ids of chunks are never reused and so grow with every edit.
 */
export class Snapshot {
  readonly chunkCount: number;
  readonly meanChunkLength: number;
  /** Its row id, for a query. They rise with the place. */
  readonly idOfChunk: Int32Array;
  readonly itemOfChunk: Int32Array;
  /** In terms. */
  readonly lengthOfChunk: Int32Array;
  readonly itemCount: number;
  /** The item's place by path, then line. Ties break by it, and never by row id, which depends on history. */
  readonly orderOfItem: Int32Array;
  readonly isKnowledge: Int32Array;
  /** Whose read this is. Where a link leads, and so what is superseded, depends on the reader's project. */
  scope: Scope | undefined;
  readonly #derived = new Map<unknown, unknown>();
  readonly #derivedByProject = new Map<string | undefined, Map<unknown, unknown>>();

  constructor(
    readonly db: Database,
    readonly revision: number | undefined,
    earlier?: Snapshot,
  ) {
    const inOrder = "(SELECT id, tier FROM items ORDER BY path, line, file LIMIT -1)";
    const [ids = [], knowledge = []] = selectArrays(db, ["id", "tier = 'knowledge'"], inOrder);
    this.itemCount = ids.length;
    this.orderOfItem = byId(ids, [...ids.keys()]);
    this.isKnowledge = byId(ids, knowledge);

    const chunks = (earlier && chunksAfter(earlier, ids)) || readChunks(db);
    this.idOfChunk = chunks.idOfChunk;
    [this.itemOfChunk, this.lengthOfChunk] = [chunks.itemOfChunk, chunks.lengthOfChunk];
    this.chunkCount = this.idOfChunk.length - 1;
    this.meanChunkLength = chunks.lengthOfChunk.reduce((total, length) => total + length, 0) / this.chunkCount;
  }

  /** The chunk that has a row id, or 0 if it is gone. The search is quickest if `near` is a chunk just before it. */
  chunkWithId(id: number, near = 0): number {
    const ids = this.idOfChunk;
    let low = (ids[near] ?? 0) <= id ? near : 0;
    // Ids rise by at least one a place, so this is the very place unless a chunk in between is gone.
    let high = Math.min(this.chunkCount, low + id - (ids[low] ?? 0));
    if (ids[high] === id) return high;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((ids[middle] ?? 0) < id) low = middle + 1;
      else high = middle;
    }
    return ids[low] === id ? low : 0;
  }

  /** What `derive` makes of this revision, made once. */
  cached<T>(derive: (snapshot: Snapshot) => T): T {
    if (!this.#derived.has(derive)) this.#derived.set(derive, derive(this));
    return this.#derived.get(derive) as T;
  }

  /** The same, for what depends on the reader's project. */
  cachedPerProject<T>(derive: (snapshot: Snapshot) => T): T {
    const key = this.scope && JSON.stringify(this.scope.project?.keys ?? []);
    const derived = this.#derivedByProject.get(key) ?? new Map<unknown, unknown>();
    this.#derivedByProject.set(key, derived);
    if (!derived.has(derive)) derived.set(derive, derive(this));
    return derived.get(derive) as T;
  }
}

type Chunks = Pick<Snapshot, "idOfChunk" | "itemOfChunk" | "lengthOfChunk">;

function emptyChunks(count: number): Chunks {
  const table = () => new Int32Array(count + 1);
  return { idOfChunk: table(), itemOfChunk: table(), lengthOfChunk: table() };
}

/** `which` is a test on the `chunks` table. */
function readChunks(db: Database, which = "", ...parameters: number[]): Chunks {
  const columns = ["id", "item", "term_count"];
  // Rows come by item, from a covering index. That is quicker than reading them by id, and nearly the same order.
  const [ids = [], items = [], lengths = []] = selectArrays(db, columns, `chunks ${which}`, ...parameters);
  const chunks = emptyChunks(ids.length);
  [...ids.keys()]
    .sort((a, b) => (ids[a] ?? 0) - (ids[b] ?? 0))
    .forEach((row, place) => {
      chunks.idOfChunk[place + 1] = ids[row] ?? 0;
      chunks.itemOfChunk[place + 1] = items[row] ?? 0;
      chunks.lengthOfChunk[place + 1] = lengths[row] ?? 0;
    });
  return chunks;
}

/**
 * Every turn of a live chat makes a revision, so only the items that have new chunks are read. Undefined if that
 * does not account for every change, as when a chat has only lost its last turns.
 */
function chunksAfter(earlier: Snapshot, items: readonly number[]): Chunks | undefined {
  const { db, idOfChunk, itemOfChunk, chunkCount } = earlier;
  const lastId = idOfChunk[chunkCount] ?? 0;
  const reread = readChunks(db, "WHERE item IN (SELECT item FROM chunks WHERE id > ?)", lastId);
  const isUntouched = byId(items, items);
  for (const item of reread.itemOfChunk) isUntouched[item] = 0;
  const kept = new Set(reread.idOfChunk.filter((id) => id <= lastId));

  const count = selectValue<number>(db, "SELECT count(*) FROM chunks") ?? 0;
  const chunks = emptyChunks(count);
  let filled = 0;
  function copy(from: Chunks, chunk: number): void {
    chunks.idOfChunk[++filled] = from.idOfChunk[chunk] ?? 0;
    chunks.itemOfChunk[filled] = from.itemOfChunk[chunk] ?? 0;
    chunks.lengthOfChunk[filled] = from.lengthOfChunk[chunk] ?? 0;
  }
  for (let chunk = 1; chunk <= chunkCount; chunk++)
    if (isUntouched[itemOfChunk[chunk] ?? 0] || kept.has(idOfChunk[chunk] ?? 0)) copy(earlier, chunk);
  reread.idOfChunk.forEach((id, chunk) => {
    if (id > lastId) copy(reread, chunk);
  });
  return filled === count ? chunks : undefined;
}

/** The chunks that have these row ids, with 0 for each that is gone. */
export function chunksWithIds(snapshot: Snapshot, ids: ArrayLike<number>): Int32Array {
  const chunks = new Int32Array(ids.length);
  for (let row = 0, near = 0; row < ids.length; row++) {
    chunks[row] = snapshot.chunkWithId(ids[row] ?? 0, near);
    near = chunks[row] || near;
  }
  return chunks;
}

/** The chunks that are not in English. */
export function foreignChunks(snapshot: Snapshot): ReadonlySet<number> {
  const [ids = []] = selectArrays(snapshot.db, ["id"], "chunks WHERE is_foreign");
  return new Set(chunksWithIds(snapshot, ids));
}

/** When each chunk was said or recorded, in milliseconds; 0 for Knowledge. */
export function timesOfChunks(snapshot: Snapshot): Float64Array {
  const [ids = [], times = []] = selectArrays(snapshot.db, ["id", "at"], "chunks WHERE at IS NOT NULL");
  const table = new Float64Array(ids.length > 0 ? snapshot.chunkCount + 1 : 1);
  chunksWithIds(snapshot, ids).forEach((chunk, row) => {
    table[chunk] = times[row] ?? 0;
  });
  return table;
}

const latest = new WeakMap<Database, Snapshot>();

/** Runs `read` on one fixed view of the index, whatever other processes write meanwhile. */
export function withSnapshot<T>(db: Database, read: (snapshot: Snapshot) => T): T {
  return db.transaction(() => {
    const revision = readMeta(db, "revision");
    let snapshot = latest.get(db);
    if (!snapshot || snapshot.revision !== revision) snapshot = new Snapshot(db, revision, snapshot);
    latest.set(db, snapshot);
    return read(snapshot);
  })();
}

/** The same, for a read that follows links or asks what is superseded. */
export function withScopedSnapshot<T>(
  { db, scope }: { db: Database; scope: Scope },
  read: (snapshot: Snapshot) => T,
): T {
  return withSnapshot(db, (snapshot) => {
    const outer = snapshot.scope;
    snapshot.scope = scope;
    try {
      return read(snapshot);
    } finally {
      snapshot.scope = outer;
    }
  });
}

function selectArrays(db: Database, columns: readonly string[], source: string, ...parameters: number[]): number[][] {
  const lists = columns.map((column) => `json_group_array(${column})`).join(", ");
  return selectLists(db, `SELECT ${lists} FROM ${source}`, ...parameters);
}

function byId(ids: readonly number[], values: readonly number[]): Int32Array {
  const table = new Int32Array(ids.reduce((length, id) => Math.max(length, id + 1), 1));
  ids.forEach((id, position) => {
    table[id] = values[position] ?? 0;
  });
  return table;
}
