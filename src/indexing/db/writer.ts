import { existsSync, statSync } from "node:fs";
import type { Scope } from "../../config/scope.ts";
import { type EmbeddingInput, passageHash } from "../../embedding/vectors.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { diskPathOf } from "../../store/layout.ts";
import { entityPartKeys, toEntityKey } from "../../text/analysis/entities.ts";
import type { TermList } from "../../text/analysis/term-lists.ts";
import { queueChunks } from "./embedding-queue.ts";
import { commitRevision, readMeta, writeMeta } from "./index-file.ts";
import { isProjectId, matchProjectNames } from "./project-names.ts";
import type { ChunkRow, FileContent, ItemRow, ParsedBatch, ParsedFile } from "./rows.ts";

/** How many files were added to, updated in and removed from the index. */
export interface ChangeCounts {
  added: number;
  updated: number;
  removed: number;
}

const insertItemSql = `INSERT INTO items VALUES (coalesce(?, (SELECT min(id) FROM free_items))${", ?".repeat(22)})`;

const createBuffers = (db: Database) => ({
  entities: new RowBuffer(db, "entities", 3),
  tags: new RowBuffer(db, "tags", 2),
  names: new RowBuffer(db, "names", 2),
  links: new RowBuffer(db, "links", 3),
  chunks: new RowBuffer(db, "chunks", 12, "ABORT"),
});

/** Turns parsed files into rows. Nothing else writes items, chunks or terms. */
export class IndexWriter {
  readonly changes: ChangeCounts = { added: 0, updated: 0, removed: 0 };
  /** The chunks that were inserted from the current batch. */
  #insertedChunks: [chunk: number, terms: TermList][] = [];
  #nextChunkId = 0;
  #projectNames: ReadonlySet<string> | undefined;
  /** Each transaction gets new buffers, so that a failed one leaves no rows for the next. */
  #buffers: ReturnType<typeof createBuffers>;

  constructor(
    private readonly db: Database,
    private readonly scope: Scope,
  ) {
    this.#buffers = createBuffers(db);
  }

  write(batches: readonly ParsedBatch[]): void {
    commitRevision(this.db, () => {
      const firstChunk = (readMeta(this.db, "lastChunk") ?? 0) + 1;
      this.#nextChunkId = firstChunk;
      this.#projectNames = undefined;
      this.#buffers = createBuffers(this.db);
      const termLists = batches.flatMap((batch) => this.#writeBatch(batch));
      for (const buffer of Object.values(this.#buffers)) buffer.flush();
      writeMeta(this.db, "lastChunk", this.#nextChunkId - 1);
      this.#queueForEmbedding(firstChunk);
      // The terms go in last and together, because FTS5 writes out a segment whenever a deletion or another table
      // interrupts it.
      const insert = statement(this.db, "INSERT INTO terms (rowid, text) VALUES (?, ?)");
      for (const [id, terms] of termLists) insert.run(id, terms);
    });
  }

  remove(paths: readonly string[]): void {
    commitRevision(this.db, () => {
      for (const path of paths) {
        const items = this.#selectItems(path);
        this.#deleteChunks(this.#selectChunks(items));
        this.#deleteItems(items);
        this.#run("DELETE FROM files WHERE path = ?", path);
        if (items.length > 0) this.changes.removed++;
      }
    });
  }

  /** Writes everything except the terms, which it returns. */
  #writeBatch({ files, terms, vocabulary }: ParsedBatch): [chunk: number, terms: Uint8Array][] {
    this.#insertedChunks = [];
    for (const file of files) this.#writeFile(file);
    this.#run("INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?)", JSON.stringify(vocabulary));
    return this.#insertedChunks.map(([id, { start, end }]) => [id, terms.subarray(start, end)]);
  }

  #writeFile(file: ParsedFile): void {
    const indexedStamp = selectValue<string>(this.db, "SELECT stamp FROM files WHERE path = ?", file.path);
    const wasIndexed = indexedStamp !== undefined;
    // The file may have changed again since it was parsed, and another process may have indexed that newer version.
    if (wasIndexed && this.#hasStamp(file.path, indexedStamp)) return;
    if (file.content) {
      const oldItems = wasIndexed ? this.#selectItems(file.path, file.content.unchanged) : [];
      this.#replaceContent(file, file.content, oldItems);
    } else {
      this.#run("UPDATE files SET stamp = ? WHERE path = ? AND hash = ?", file.stamp, file.path, file.hash);
    }
    if (wasIndexed) this.#run("UPDATE items SET date = ? WHERE file = ? AND dated = 0", file.modified, file.path);
  }

  #hasStamp(path: string, stamp: string): boolean {
    const diskPath = diskPathOf(this.scope, path);
    return existsSync(diskPath) && stamp === stampFromStats(statSync(diskPath));
  }

  #replaceContent(file: ParsedFile, content: FileContent, oldItems: readonly number[]): void {
    const { items, unchanged } = content;
    const prefix = this.#findUnchangedPrefix(oldItems, items);
    const oldChunks = this.#selectChunks(oldItems).slice(prefix?.chunkCount);
    const embeddedByHash = this.#findEmbeddedChunks(oldChunks);
    this.#deleteItems(oldItems);
    for (const item of items) {
      const itemId = this.#insertItem(file, item, prefix?.item);
      for (const chunk of item.chunks.slice(prefix?.chunkCount)) {
        const chunkId = this.#insertChunk(itemId, chunk);
        const sameText = embeddedByHash.size > 0 ? embeddedByHash.get(passageHash(chunk)) : undefined;
        if (sameText !== undefined) this.#copyVectors(sameText, chunkId);
      }
    }
    // The old chunks are deleted last, so that new chunks with the same text can copy their vectors.
    this.#deleteChunks(oldChunks);
    this.#upsertFile(file, content);

    const hadItems = oldItems.length + unchanged.length > 0;
    const hasItems = items.length + unchanged.length > 0;
    if (hasItems) this.changes[hadItems ? "updated" : "added"]++;
    else if (hadItems) this.changes.removed++;
  }

  /**
   * Counts the leading chunks of a chat that have not changed. A chat only grows, so those keep their rows, terms and
   * vectors.
   */
  #findUnchangedPrefix(
    [item, ...otherItems]: readonly number[],
    [chat]: readonly ItemRow[],
  ): { item: number; chunkCount: number } | undefined {
    if (item === undefined || otherItems.length > 0 || chat?.chunks[0]?.turns === undefined) return undefined;
    // Tags are among the first chunk's terms.
    const tags = selectColumn<string>(this.db, "SELECT tag FROM tags WHERE item = ?", item);
    if (tags.length !== chat.tags.length || !tags.every((tag) => chat.tags.includes(tag))) return undefined;
    const sql = "SELECT lead, text, turns FROM chunks WHERE item = ? ORDER BY id";
    const oldChunks = statement<Pick<ChunkRow, "lead" | "text" | "turns">>(this.db, sql).all(item);
    const firstChange = oldChunks.findIndex(({ lead, text, turns }, position) => {
      const chunk = chat.chunks[position];
      return chunk?.turns !== turns || chunk?.text !== text || chunk.lead !== lead;
    });
    return { item, chunkCount: firstChange < 0 ? oldChunks.length : firstChange };
  }

  #upsertFile({ path, location, stamp, hash }: ParsedFile, { skipped, warnings }: FileContent): void {
    const sql = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)";
    this.#run(sql, path, location.tier, stamp, hash, skipped, warnings.length > 0 ? JSON.stringify(warnings) : null);
  }

  /** Returns the item's id, which is `reusedId` or else the lowest free id. */
  #insertItem({ path, location, modified }: ParsedFile, item: ItemRow, reusedId: number | undefined): number {
    const namesProject = location.tier === "knowledge" && item.project && !isProjectId(item.project);
    const projectName = namesProject ? item.project : undefined;
    const project = projectName && !this.#isKnownProject(projectName) ? undefined : item.project;
    const id = this.#run(
      insertItemSql,
      reusedId,
      item.key,
      path,
      location.path,
      item.line,
      location.scope,
      location.tier,
      item.type,
      item.status,
      project,
      projectName,
      Number(item.pinned),
      item.digest,
      item.title,
      item.date ?? modified,
      item.date ? 1 : 0,
      item.source?.agent,
      item.source?.session_id,
      item.ended,
      item.version,
      item.details.expires_at,
      item.entities.join("\n") || null,
      Object.keys(item.details).length > 0 ? JSON.stringify(item.details) : null,
    );
    this.#run("DELETE FROM free_items WHERE id = ?", id);
    const { entities, tags, names, links } = this.#buffers;
    for (const [key, isWhole] of toEntityRows(item.entities)) entities.add(key, id, Number(isWhole));
    for (const tag of item.tags) tags.add(id, tag);
    for (const name of item.names) names.add(id, name);
    for (const { kind, name } of item.links) links.add(id, kind, name);
    return id;
  }

  #isKnownProject(name: string): boolean {
    this.#projectNames ??= matchProjectNames(this.db, this.scope);
    return this.#projectNames.has(name);
  }

  #insertChunk(item: number, chunk: ChunkRow): number {
    const id = this.#nextChunkId++;
    this.#buffers.chunks.add(
      id,
      item,
      chunk.terms.count,
      chunk.tokens,
      Number(chunk.isForeign),
      chunk.firstLine,
      chunk.lastLine,
      chunk.headingPath,
      chunk.lead,
      chunk.text,
      chunk.at,
      chunk.turns,
    );
    this.#insertedChunks.push([id, chunk.terms]);
    return id;
  }

  #copyVectors(fromChunk: number, toChunk: number): void {
    const sql = "INSERT INTO vectors SELECT NULL, ?, signs, vector FROM vectors WHERE chunk = ? ORDER BY id";
    this.#run(sql, toChunk, fromChunk);
  }

  #queueForEmbedding(firstChunk: number): void {
    const needsVectors = `
      chunks.id >= ? AND (tokens IS NOT 0 OR lead != '') AND NOT EXISTS (SELECT 1 FROM vectors WHERE chunk = chunks.id)`;
    queueChunks(this.db, needsVectors, firstChunk);
  }

  #selectItems(path: string, exceptDigests: readonly string[] = []): number[] {
    const sql = "SELECT id FROM items WHERE file = ? AND coalesce(digest, '') NOT IN (SELECT value FROM json_each(?))";
    return selectColumn(this.db, sql, path, JSON.stringify(exceptDigests));
  }

  #selectChunks(items: readonly number[]): number[] {
    const sql = "SELECT id FROM chunks WHERE item = ? ORDER BY id";
    return items.flatMap((item) => selectColumn<number>(this.db, sql, item));
  }

  /** Returns those of the chunks that have vectors, by the hash of their text. */
  #findEmbeddedChunks(ids: readonly number[]): Map<string, number> {
    const sql =
      "SELECT id, lead, text FROM chunks WHERE id = ? AND EXISTS (SELECT 1 FROM vectors WHERE chunk = chunks.id)";
    const chunks = ids.flatMap((id) => statement<EmbeddingInput & { id: number }>(this.db, sql).get(id) ?? []);
    return new Map(chunks.map((chunk) => [passageHash(chunk), chunk.id]));
  }

  #deleteChunks(ids: readonly number[]): void {
    for (const id of ids) {
      this.#run("DELETE FROM terms WHERE rowid = ?", id);
      this.#run("DELETE FROM vectors WHERE chunk = ?", id);
      this.#run("DELETE FROM pending WHERE chunk = ?", id);
      this.#run("DELETE FROM chunks WHERE id = ?", id);
    }
  }

  /** Deletes the items, but not their chunks. */
  #deleteItems(items: readonly number[]): void {
    for (const item of items) {
      for (const table of ["tags", "names", "links"]) this.#run(`DELETE FROM ${table} WHERE item = ?`, item);
      this.#run("INSERT INTO free_items VALUES (?)", item);
      const entities = selectValue<string | null>(this.db, "DELETE FROM items WHERE id = ? RETURNING entities", item);
      for (const key of toEntityRows(entities?.split("\n") ?? []).keys())
        this.#run("DELETE FROM entities WHERE key = ? AND item = ?", key, item);
    }
  }

  /** Returns the id of the inserted row, if there is one. */
  #run(sql: string, ...parameters: unknown[]): number {
    return Number(statement(this.db, sql).run(...parameters).lastInsertRowid);
  }
}

/**
 * Maps each entity key of an item to whether it is a whole name. A key that is both whole and a part counts as whole.
 */
function toEntityRows(names: readonly string[]): Map<string, boolean> {
  const isWholeByKey = new Map<string, boolean>();
  for (const name of names) for (const key of entityPartKeys(name)) isWholeByKey.set(key, false);
  for (const name of names) isWholeByKey.set(toEntityKey(name), true);
  return isWholeByKey;
}

const rowsPerInsert = 50;

/** Inserts many rows with one statement. For a small row, the call into SQLite costs more than the insert. */
class RowBuffer {
  readonly #values: unknown[] = [];
  readonly #insertOne: string;
  readonly #insertMany: string;

  constructor(
    private readonly db: Database,
    table: string,
    private readonly columnCount: number,
    onConflict: "ABORT" | "IGNORE" = "IGNORE",
  ) {
    const row = `(${Array(columnCount).fill("?").join()})`;
    this.#insertOne = `INSERT OR ${onConflict} INTO ${table} VALUES ${row}`;
    this.#insertMany = this.#insertOne + `,${row}`.repeat(rowsPerInsert - 1);
  }

  add(...row: unknown[]): void {
    this.#values.push(...row);
    if (this.#values.length === rowsPerInsert * this.columnCount)
      statement(this.db, this.#insertMany).run(this.#values.splice(0));
  }

  flush(): void {
    while (this.#values.length > 0) statement(this.db, this.#insertOne).run(this.#values.splice(0, this.columnCount));
  }
}
