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
import { followProjects, isProjectId } from "./project-names.ts";
import type { ChunkRow, FileContent, ItemRow, ParsedBatch, ParsedFile } from "./rows.ts";

export interface ChangeCounts {
  added: number;
  updated: number;
  removed: number;
}

const insertItem = `INSERT INTO items VALUES (coalesce(?, (SELECT min(id) FROM free_items))${", ?".repeat(22)})`;

const buffersFor = (db: Database) => ({
  entities: new RowBuffer(db, "entities", 3),
  tags: new RowBuffer(db, "tags", 2),
  names: new RowBuffer(db, "names", 2),
  links: new RowBuffer(db, "links", 3),
  chunks: new RowBuffer(db, "chunks", 12, "ABORT"),
});

/** The one place where pass one's results become rows. */
export class IndexWriter {
  readonly changes: ChangeCounts = { added: 0, updated: 0, removed: 0 };
  /** The chunks inserted from the batch in hand. */
  #inserted: [chunk: number, terms: TermList][] = [];
  #nextChunk = 0;
  #projectNames: ReadonlySet<string> | undefined;
  /** Made for each transaction, so that one which fails leaves nothing for the next. */
  #buffers: ReturnType<typeof buffersFor>;

  constructor(
    private readonly db: Database,
    private readonly scope: Scope,
  ) {
    this.#buffers = buffersFor(db);
  }

  write(batches: readonly ParsedBatch[]): void {
    commitRevision(this.db, () => {
      const firstChunk = (readMeta(this.db, "lastChunk") ?? 0) + 1;
      this.#nextChunk = firstChunk;
      this.#projectNames = undefined;
      this.#buffers = buffersFor(this.db);
      const termLists = batches.flatMap((batch) => this.#writeBatch(batch));
      for (const buffer of Object.values(this.#buffers)) buffer.flush();
      writeMeta(this.db, "lastChunk", this.#nextChunk - 1);
      this.#queueForPassTwo(firstChunk);
      // Last and together: FTS5 writes out a segment whenever a deletion or another table interrupts it.
      const insert = statement(this.db, "INSERT INTO terms (rowid, text) VALUES (?, ?)");
      for (const [id, terms] of termLists) insert.run(id, terms);
    });
  }

  remove(paths: readonly string[]): void {
    commitRevision(this.db, () => {
      for (const path of paths) {
        const items = this.#itemsOf(path);
        this.#deleteChunks(this.#chunksOf(items));
        this.#deleteItems(items);
        this.#run("DELETE FROM files WHERE path = ?", path);
        if (items.length > 0) this.changes.removed++;
      }
    });
  }

  /** Writes all but the terms, which it returns. */
  #writeBatch({ files, terms, vocabulary }: ParsedBatch): [chunk: number, terms: Uint8Array][] {
    this.#inserted = [];
    for (const file of files) this.#writeFile(file);
    this.#run("INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?)", JSON.stringify(vocabulary));
    return this.#inserted.map(([id, { start, end }]) => [id, terms.subarray(start, end)]);
  }

  #writeFile(file: ParsedFile): void {
    const indexed = selectValue<string>(this.db, "SELECT stamp FROM files WHERE path = ?", file.path);
    if (indexed !== undefined && this.#isCurrent(file.path, indexed)) return;
    if (file.content) {
      this.#replaceContent(
        file,
        file.content,
        indexed === undefined ? [] : this.#itemsOf(file.path, file.content.unchanged),
      );
    } else {
      this.#run("UPDATE files SET stamp = ? WHERE path = ? AND hash = ?", file.stamp, file.path, file.hash);
    }
    if (indexed !== undefined)
      this.#run("UPDATE items SET date = ? WHERE file = ? AND dated = 0", file.modified, file.path);
  }

  /** If so, the file changed again after it was parsed, and another process has indexed that. */
  #isCurrent(path: string, stamp: string): boolean {
    const absolute = diskPathOf(this.scope, path);
    return existsSync(absolute) && stamp === stampFromStats(statSync(absolute));
  }

  #replaceContent(
    file: ParsedFile,
    { items, unchanged, warnings, skipped }: FileContent,
    previous: readonly number[],
  ): void {
    const kept = this.#unchangedOpening(previous, items);
    const outdated = this.#chunksOf(previous).slice(kept?.chunks);
    const embedded = this.#embeddedChunks(outdated);
    this.#deleteItems(previous);
    for (const item of items) {
      const id = this.#insertItem(file, item, kept?.item);
      for (const chunk of item.chunks.slice(kept?.chunks))
        this.#insertChunk(id, chunk, embedded.size > 0 ? embedded.get(passageHash(chunk)) : undefined);
    }
    // Old chunks go last, so that new ones with the same text can take over their vectors.
    this.#deleteChunks(outdated);
    const warningList = warnings.length > 0 ? JSON.stringify(warnings) : null;
    const { path, place, stamp, hash } = file;
    this.#run(
      "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
      path,
      place.tier,
      stamp,
      hash,
      skipped,
      warningList,
    );
    const hadItems = previous.length + unchanged.length > 0;
    if (items.length + unchanged.length > 0) this.changes[hadItems ? "updated" : "added"]++;
    else if (hadItems) this.changes.removed++;
  }

  /** A chat only grows, so its first chunks keep their rows, with their terms and vectors. */
  #unchangedOpening(
    [item, ...others]: readonly number[],
    [chat]: readonly ItemRow[],
  ): { item: number; chunks: number } | undefined {
    if (item === undefined || others.length > 0 || chat?.chunks[0]?.turns === undefined) return undefined;
    // Tags are among the first chunk's terms.
    const tags = selectColumn<string>(this.db, "SELECT tag FROM tags WHERE item = ?", item);
    if (tags.length !== chat.tags.length || !tags.every((tag) => chat.tags.includes(tag))) return undefined;
    const sql = "SELECT lead, text, turns FROM chunks WHERE item = ? ORDER BY id";
    const stored = statement<Pick<ChunkRow, "lead" | "text" | "turns">>(this.db, sql).all(item);
    const changed = stored.findIndex(({ lead, text, turns }, position) => {
      const chunk = chat.chunks[position];
      return chunk?.turns !== turns || chunk?.text !== text || chunk.lead !== lead;
    });
    return { item, chunks: changed < 0 ? stored.length : changed };
  }

  /** Returns its id: `formerId`, else the lowest that is free. */
  #insertItem({ path: file, place, modified }: ParsedFile, item: ItemRow, formerId: number | undefined): number {
    const name = place.tier === "knowledge" && item.project && !isProjectId(item.project) ? item.project : undefined;
    if (name) this.#projectNames ??= followProjects(this.db, this.scope);
    const project = name && !this.#projectNames?.has(name) ? undefined : item.project;
    const id = this.#run(
      insertItem,
      ...[
        formerId,
        item.key,
        file,
        place.path,
        item.line,
        place.scope,
        place.tier,
        item.type,
        item.status,
        project,
        name,
      ],
      ...[Number(item.pinned), item.digest, item.title, item.date ?? modified, item.date ? 1 : 0],
      ...[item.source?.agent, item.source?.session_id, item.ended, item.version, item.details.expires_at],
      item.entities.join("\n") || null,
      Object.keys(item.details).length > 0 ? JSON.stringify(item.details) : null,
    );
    this.#run("DELETE FROM free_items WHERE id = ?", id);
    const { entities, tags, names, links } = this.#buffers;
    for (const [key, isWhole] of entityKeysOf(item.entities)) entities.add(key, id, Number(isWhole));
    for (const tag of item.tags) tags.add(id, tag);
    for (const name of item.names) names.add(id, name);
    for (const { kind, name } of item.links) links.add(id, kind, name);
    return id;
  }

  #insertChunk(item: number, chunk: ChunkRow, embeddedTwin: number | undefined): void {
    const { terms, tokens, isForeign, firstLine, lastLine, trail, lead, text, at, turns } = chunk;
    const id = this.#nextChunk++;
    this.#buffers.chunks.add(
      id,
      item,
      terms.count,
      tokens,
      Number(isForeign),
      firstLine,
      lastLine,
      trail,
      lead,
      text,
      at,
      turns,
    );
    this.#inserted.push([id, terms]);
    if (embeddedTwin === undefined) return;
    const copy = "INSERT INTO vectors SELECT NULL, ?, signs, vector FROM vectors WHERE chunk = ? ORDER BY id";
    this.#run(copy, id, embeddedTwin);
  }

  #queueForPassTwo(firstChunk: number): void {
    const unembedded = `
      chunks.id >= ? AND (tokens IS NOT 0 OR lead != '') AND NOT EXISTS (SELECT 1 FROM vectors WHERE chunk = chunks.id)`;
    queueChunks(this.db, unembedded, firstChunk);
  }

  #itemsOf(path: string, except: readonly string[] = []): number[] {
    const sql = "SELECT id FROM items WHERE file = ? AND coalesce(digest, '') NOT IN (SELECT value FROM json_each(?))";
    return selectColumn(this.db, sql, path, JSON.stringify(except));
  }

  #chunksOf(items: readonly number[]): number[] {
    return items.flatMap((item) =>
      selectColumn<number>(this.db, "SELECT id FROM chunks WHERE item = ? ORDER BY id", item),
    );
  }

  /** By hash, those of these chunks that have their vectors. */
  #embeddedChunks(ids: readonly number[]): Map<string, number> {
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

  /** Leaves their chunks. */
  #deleteItems(items: readonly number[]): void {
    for (const item of items) {
      for (const table of ["tags", "names", "links"]) this.#run(`DELETE FROM ${table} WHERE item = ?`, item);
      this.#run("INSERT INTO free_items VALUES (?)", item);
      const entities = selectValue<string | null>(this.db, "DELETE FROM items WHERE id = ? RETURNING entities", item);
      for (const key of entityKeysOf(entities?.split("\n") ?? []).keys())
        this.#run("DELETE FROM entities WHERE key = ? AND item = ?", key, item);
    }
  }

  /** Returns the id of the row that was inserted, if any. */
  #run(sql: string, ...parameters: unknown[]): number {
    return Number(statement(this.db, sql).run(...parameters).lastInsertRowid);
  }
}

const rowsAtOnce = 50;

/** Inserts many rows with one statement. For a small row, the call into SQLite costs more than the insert. */
export class RowBuffer {
  readonly #values: unknown[] = [];
  readonly #one: string;
  readonly #many: string;

  constructor(
    private readonly db: Database,
    table: string,
    private readonly columns: number,
    onConflict: "ABORT" | "IGNORE" = "IGNORE",
  ) {
    const row = `(${Array(columns).fill("?").join()})`;
    this.#one = `INSERT OR ${onConflict} INTO ${table} VALUES ${row}`;
    this.#many = this.#one + `,${row}`.repeat(rowsAtOnce - 1);
  }

  add(...row: unknown[]): void {
    if (this.#values.push(...row) === rowsAtOnce * this.columns)
      statement(this.db, this.#many).run(this.#values.splice(0));
  }

  flush(): void {
    while (this.#values.length > 0) statement(this.db, this.#one).run(this.#values.splice(0, this.columns));
  }
}

/** The rows of the `entities` table for one item. A whole name outranks the same key as a part of another. */
export function entityKeysOf(names: readonly string[]): Map<string, boolean> {
  const keys = new Map<string, boolean>();
  for (const name of names) for (const key of entityPartKeys(name)) keys.set(key, false);
  for (const name of names) keys.set(toEntityKey(name), true);
  return keys;
}
