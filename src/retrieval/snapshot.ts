import type { Scope } from "../config/scope.ts";
import { readMeta } from "../indexing/index-file.ts";
import { type Database, selectLists, selectValue } from "../platform/sqlite.ts";

/**
 * One revision of the index, with the few numbers about each chunk and item that ranking reads for
 * thousands of rows at a time. In typed arrays, indexed by row id, they cost no join.
 */
export class Snapshot {
  readonly chunkCount: number;
  readonly meanChunkLength: number;
  /** 0 where no chunk has the id. */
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
    [this.itemOfChunk, this.lengthOfChunk] = [chunks.itemOfChunk, chunks.lengthOfChunk];
    this.chunkCount = countOf(chunks);
    this.meanChunkLength = chunks.lengthOfChunk.reduce((total, length) => total + length, 0) / this.chunkCount;
  }

  /** What `derive` makes of this revision, made once. */
  once<T>(derive: (snapshot: Snapshot) => T): T {
    if (!this.#derived.has(derive)) this.#derived.set(derive, derive(this));
    return this.#derived.get(derive) as T;
  }

  /** The same, for what depends on the reader's project. */
  oncePerProject<T>(derive: (snapshot: Snapshot) => T): T {
    const key = this.scope && JSON.stringify(this.scope.project?.keys ?? []);
    const derived = this.#derivedByProject.get(key) ?? new Map<unknown, unknown>();
    this.#derivedByProject.set(key, derived);
    if (!derived.has(derive)) derived.set(derive, derive(this));
    return derived.get(derive) as T;
  }
}

type Chunks = Pick<Snapshot, "itemOfChunk" | "lengthOfChunk">;

const countOf = ({ itemOfChunk }: Chunks) => itemOfChunk.reduce((count, item) => count + (item ? 1 : 0), 0);

function readChunks(db: Database): Chunks {
  const [chunks = [], items = [], lengths = []] = selectArrays(db, ["id", "item", "term_count"], "chunks");
  return { itemOfChunk: byId(chunks, items), lengthOfChunk: byId(chunks, lengths) };
}

/**
 * Every turn of a live chat makes a revision, so only the chunks that are new are read. A chunk comes and goes with its
 * whole item, and its id is never used again. An item's may be, so one with new chunks has none of the old.
 */
function chunksAfter(earlier: Snapshot, items: readonly number[]): Chunks | undefined {
  const known = earlier.itemOfChunk.length;
  const source = `chunks WHERE id >= ${known}`;
  const [chunks = [], owners = [], lengths = []] = selectArrays(earlier.db, ["id", "item", "term_count"], source);
  const hasStayed = byId(items, items);
  for (const item of owners) hasStayed[item] = 0;
  const [itemOfChunk, lengthOfChunk] = [byId(chunks, owners, known), byId(chunks, lengths, known)];
  earlier.itemOfChunk.forEach((item, chunk) => {
    if (!hasStayed[item]) return;
    itemOfChunk[chunk] = item;
    lengthOfChunk[chunk] = earlier.lengthOfChunk[chunk] ?? 0;
  });
  const found = { itemOfChunk, lengthOfChunk };
  return countOf(found) === selectValue(earlier.db, "SELECT count(*) FROM chunks") ? found : undefined;
}

/** The chunks that are not in English. */
export function foreignChunks({ db }: Snapshot): ReadonlySet<number> {
  return new Set(selectArrays(db, ["id"], "chunks WHERE is_foreign")[0]);
}

/** When each chunk was said or recorded, in milliseconds; 0 for Knowledge. */
export function timesOfChunks({ db }: Snapshot): Float64Array {
  const [chunks = [], times = []] = selectArrays(db, ["id", "at"], "chunks WHERE at IS NOT NULL");
  const table = new Float64Array(chunks.reduce((highest, id) => Math.max(highest, id), 0) + 1);
  chunks.forEach((chunk, row) => {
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

function selectArrays(db: Database, columns: readonly string[], source: string): number[][] {
  return selectLists(db, `SELECT ${columns.map((column) => `json_group_array(${column})`).join(", ")} FROM ${source}`);
}

function byId(ids: readonly number[], values: readonly number[], leastLength = 1): Int32Array {
  const table = new Int32Array(ids.reduce((length, id) => Math.max(length, id + 1), leastLength));
  ids.forEach((id, position) => {
    table[id] = values[position] ?? 0;
  });
  return table;
}
