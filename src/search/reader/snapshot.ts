import type { Scope } from "../../config/scope.ts";
import { readMeta } from "../../indexing/db/index-file.ts";
import { type Database, selectLists, selectValue } from "../../platform/sqlite/connection.ts";

/**
 * One revision of the index. It holds the few numbers about each chunk and item that ranking reads for thousands of
 * rows at a time, in typed arrays, so that they cost no join.
 *
 * An item is identified by its row id. A chunk is identified by its number among the live chunks, from 1, because the
 * row ids of chunks are never reused and would make the arrays grow with every edit.
 */
export class Snapshot {
  readonly chunkCount: number;
  readonly meanChunkLength: number;
  /** Each chunk's row id, for use in SQL. The ids ascend. */
  readonly idOfChunk: Int32Array;
  readonly itemOfChunk: Int32Array;
  /** Each chunk's length in terms. */
  readonly lengthOfChunk: Int32Array;
  readonly itemCount: number;
  /** Each item's position by path, then line. Ties break by this and not by row id, which depends on past edits. */
  readonly orderOfItem: Int32Array;
  readonly isKnowledge: Int32Array;
  /** The scope of the current read. Where a link leads, and so what is superseded, depends on the reader's project. */
  scope: Scope | undefined;
  readonly #cache = new Map<unknown, unknown>();
  readonly #cacheByProject = new Map<string | undefined, Map<unknown, unknown>>();

  constructor(
    readonly db: Database,
    readonly revision: number | undefined,
    previous?: Snapshot,
  ) {
    const itemsInOrder = "(SELECT id, tier FROM items ORDER BY path, line, file LIMIT -1)";
    const [items = [], isKnowledge = []] = selectArrays(db, ["id", "tier = 'knowledge'"], itemsInOrder);
    this.itemCount = items.length;
    this.orderOfItem = indexById(items, [...items.keys()]);
    this.isKnowledge = indexById(items, isKnowledge);

    const chunks = (previous && updateChunks(previous, items)) || readChunks(db);
    this.idOfChunk = chunks.idOfChunk;
    this.itemOfChunk = chunks.itemOfChunk;
    this.lengthOfChunk = chunks.lengthOfChunk;
    this.chunkCount = this.idOfChunk.length - 1;
    this.meanChunkLength = chunks.lengthOfChunk.reduce((total, length) => total + length, 0) / this.chunkCount;
  }

  /** Returns the chunk with this row id, or 0 if it is gone. The search is quickest if `near` is just before it. */
  chunkWithId(id: number, near = 0): number {
    const ids = this.idOfChunk;
    let low = (ids[near] ?? 0) <= id ? near : 0;
    // Each id is at least one more than the last, so `high` is the answer unless a chunk in between was deleted.
    let high = Math.min(this.chunkCount, low + id - (ids[low] ?? 0));
    if (ids[high] === id) return high;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((ids[middle] ?? 0) < id) low = middle + 1;
      else high = middle;
    }
    return ids[low] === id ? low : 0;
  }

  /** Calls `derive` once for this revision and caches the result. The function itself is the cache key. */
  cached<T>(derive: (snapshot: Snapshot) => T): T {
    if (!this.#cache.has(derive)) this.#cache.set(derive, derive(this));
    return this.#cache.get(derive) as T;
  }

  /** Works like `cached`, for a result that depends on the reader's project. */
  cachedPerProject<T>(derive: (snapshot: Snapshot) => T): T {
    const project = this.scope && JSON.stringify(this.scope.project?.keys ?? []);
    const cache = this.#cacheByProject.get(project) ?? new Map<unknown, unknown>();
    this.#cacheByProject.set(project, cache);
    if (!cache.has(derive)) cache.set(derive, derive(this));
    return cache.get(derive) as T;
  }
}

const latestSnapshots = new WeakMap<Database, Snapshot>();

/** Runs `read` on a fixed view of the index, whatever other processes write meanwhile. */
export function withSnapshot<T>(db: Database, read: (snapshot: Snapshot) => T): T {
  return db.transaction(() => {
    const revision = readMeta(db, "revision");
    let snapshot = latestSnapshots.get(db);
    if (!snapshot || snapshot.revision !== revision) snapshot = new Snapshot(db, revision, snapshot);
    latestSnapshots.set(db, snapshot);
    return read(snapshot);
  })();
}

/** Works like `withSnapshot`, for a read that follows links or asks what is superseded. */
export function withScopedSnapshot<T>(
  { db, scope }: { db: Database; scope: Scope },
  read: (snapshot: Snapshot) => T,
): T {
  return withSnapshot(db, (snapshot) => {
    const outerScope = snapshot.scope;
    snapshot.scope = scope;
    try {
      return read(snapshot);
    } finally {
      snapshot.scope = outerScope;
    }
  });
}

/** Returns the chunks that have these row ids, with 0 for each that is gone. */
export function chunksWithIds(snapshot: Snapshot, ids: ArrayLike<number>): Int32Array {
  const chunks = new Int32Array(ids.length);
  for (let row = 0, near = 0; row < ids.length; row++) {
    chunks[row] = snapshot.chunkWithId(ids[row] ?? 0, near);
    near = chunks[row] || near;
  }
  return chunks;
}

// The next three tables are read on demand, through `snapshot.cached`.

/** The chunks that are not in English. */
export function foreignChunks(snapshot: Snapshot): ReadonlySet<number> {
  const [ids = []] = selectArrays(snapshot.db, ["id"], "chunks WHERE is_foreign");
  return new Set(chunksWithIds(snapshot, ids));
}

/** When each chunk was said or recorded, in milliseconds. Chunks of Knowledge have 0. */
export function chunkTimes(snapshot: Snapshot): Float64Array {
  const [ids = [], times = []] = selectArrays(snapshot.db, ["id", "at"], "chunks WHERE at IS NOT NULL");
  const table = new Float64Array(ids.length > 0 ? snapshot.chunkCount + 1 : 1);
  chunksWithIds(snapshot, ids).forEach((chunk, row) => {
    table[chunk] = times[row] ?? 0;
  });
  return table;
}

/** A conversation may be several items: a chat's History file, further parts of that file, and a summary. */
export function conversations({ db, orderOfItem }: Snapshot) {
  const sql = `
    SELECT json_group_array(id), json_group_array(agent || ' ' || session), json_group_array(tier = 'history')
    FROM (SELECT id, agent, session, tier FROM items WHERE session IS NOT NULL ORDER BY tier, length(path), path LIMIT -1)`;
  const [items, sessions, isHistory] = selectLists<unknown>(db, sql) as [number[], string[], number[]];
  /** For each item, the first item of its conversation, or 0 if it is in no conversation. */
  const mainItem = new Int32Array(orderOfItem.length);
  /** For each item, 1 if it is a chat and not a summary. */
  const isChat = new Int32Array(orderOfItem.length);
  const firstOfSession = new Map<string | undefined, number>();
  items.forEach((item, row) => {
    if (!firstOfSession.has(sessions[row])) firstOfSession.set(sessions[row], item);
    mainItem[item] = firstOfSession.get(sessions[row]) ?? item;
    isChat[item] = isHistory[row] ?? 0;
  });
  return { mainItem, isChat };
}

/** Returns the item under which `item` is ranked: the first of its conversation, or else the item itself. */
export function mainItemOf(snapshot: Snapshot, item: number): number {
  return snapshot.cached(conversations).mainItem[item] || item;
}

type ChunkTables = Pick<Snapshot, "idOfChunk" | "itemOfChunk" | "lengthOfChunk">;

function allocateChunkTables(count: number): ChunkTables {
  const allocate = () => new Int32Array(count + 1);
  return { idOfChunk: allocate(), itemOfChunk: allocate(), lengthOfChunk: allocate() };
}

function readChunks(db: Database, where = "", ...parameters: number[]): ChunkTables {
  const columns = ["id", "item", "term_count"];
  // The rows come by item, from a covering index. That is quicker than reading them by id, and leaves little to sort.
  const [ids = [], items = [], lengths = []] = selectArrays(db, columns, `chunks ${where}`, ...parameters);
  const tables = allocateChunkTables(ids.length);
  const rowsById = [...ids.keys()].sort((a, b) => (ids[a] ?? 0) - (ids[b] ?? 0));
  rowsById.forEach((row, position) => {
    tables.idOfChunk[position + 1] = ids[row] ?? 0;
    tables.itemOfChunk[position + 1] = items[row] ?? 0;
    tables.lengthOfChunk[position + 1] = lengths[row] ?? 0;
  });
  return tables;
}

/**
 * Every turn of a live chat makes a new revision, so this reads only the items that have new chunks. It returns
 * undefined if that does not account for every change, as when a chat has only lost its last turns.
 */
function updateChunks(previous: Snapshot, items: readonly number[]): ChunkTables | undefined {
  const { db, idOfChunk, itemOfChunk, chunkCount } = previous;
  const lastId = idOfChunk[chunkCount] ?? 0;
  const changed = readChunks(db, "WHERE item IN (SELECT item FROM chunks WHERE id > ?)", lastId);
  const isUnchanged = indexById(items, items);
  for (const item of changed.itemOfChunk) isUnchanged[item] = 0;
  const survivingIds = new Set(changed.idOfChunk.filter((id) => id <= lastId));

  const count = selectValue<number>(db, "SELECT count(*) FROM chunks") ?? 0;
  const tables = allocateChunkTables(count);
  let filled = 0;
  function copy(from: ChunkTables, chunk: number): void {
    tables.idOfChunk[++filled] = from.idOfChunk[chunk] ?? 0;
    tables.itemOfChunk[filled] = from.itemOfChunk[chunk] ?? 0;
    tables.lengthOfChunk[filled] = from.lengthOfChunk[chunk] ?? 0;
  }
  for (let chunk = 1; chunk <= chunkCount; chunk++)
    if (isUnchanged[itemOfChunk[chunk] ?? 0] || survivingIds.has(idOfChunk[chunk] ?? 0)) copy(previous, chunk);
  changed.idOfChunk.forEach((id, chunk) => {
    if (id > lastId) copy(changed, chunk);
  });
  return filled === count ? tables : undefined;
}

function selectArrays(db: Database, columns: readonly string[], from: string, ...parameters: number[]): number[][] {
  const lists = columns.map((column) => `json_group_array(${column})`).join(", ");
  return selectLists(db, `SELECT ${lists} FROM ${from}`, ...parameters);
}

function indexById(ids: readonly number[], values: readonly number[]): Int32Array {
  const table = new Int32Array(ids.reduce((length, id) => Math.max(length, id + 1), 1));
  ids.forEach((id, position) => {
    table[id] = values[position] ?? 0;
  });
  return table;
}
