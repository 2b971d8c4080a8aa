import { load as loadSqliteVec } from "sqlite-vec";
import { fromBlob, type Vector } from "../../src/embedding/vectors.ts";
import { connect, type Database, selectColumn, statement } from "../../src/platform/sqlite/connection.ts";

// The baseline for keywords: FTS5 as its manual would have you use it.

/** Returns the statement that inserts a row's id and text. */
export function createPlainTable(db: Database) {
  db.exec("CREATE VIRTUAL TABLE plain USING fts5 (text, tokenize = 'porter unicode61')");
  return statement(db, "INSERT INTO plain (rowid, text) VALUES (?, ?)");
}

export function insertPlain(db: Database, texts: readonly string[]): void {
  const insert = createPlainTable(db);
  db.transaction(() => {
    for (const [row, text] of texts.entries()) insert.run(row, text);
  })();
}

export function matchAnyWord(query: string): string | undefined {
  return query
    .match(/[\p{L}\p{N}]+/gu)
    ?.map((word) => `"${word}"`)
    .join(" OR ");
}

/** An OR of every word, by BM25. Returns positions in the list that was inserted. */
export function searchPlain(db: Database, query: string, limit: number): number[] {
  const expression = matchAnyWord(query);
  return expression
    ? selectColumn(db, "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY bm25(plain) LIMIT ?", expression, limit)
    : [];
}

export interface PlainFilter {
  readonly type: string;
  /** A day. */
  readonly since: string;
}

interface Row {
  readonly id: number;
  readonly type: string;
  readonly date: string;
}

const depth = 50;
const rowsAtOnce = 10_000;

/** A memory of any size, a batch at a time. */
function* rowsOf<More>(index: Database, columns: string): Generator<(Row & More)[]> {
  const sql = `
    SELECT chunks.id, type, date, ${columns} FROM chunks CROSS JOIN items ON items.id = item
    WHERE chunks.id > ? ORDER BY chunks.id LIMIT ${rowsAtOnce}`;
  const after = (id = 0) => statement<Row & More>(index, sql).all(id);
  for (let rows = after(); rows.length > 0; rows = after(rows.at(-1)?.id)) yield rows;
}

/** The plain way: an index's texts and vectors in FTS5 and a sqlite-vec float table, with SQLite's default settings. */
export class PlainIndex {
  readonly #db: Database;

  constructor(path: string) {
    this.#db = connect(path);
  }

  /** In one transaction. Returns the milliseconds that FTS5 took, without those of reading its input. */
  insertTexts(index: Database): number {
    const db = this.#db;
    let ms = 0;
    const timed = (work: () => unknown) => {
      const started = performance.now();
      work();
      ms += performance.now() - started;
    };
    const insert = createPlainTable(db);
    db.exec("BEGIN");
    for (const rows of rowsOf<{ text: string }>(index, "lead || char(10) || text AS text")) {
      timed(() => {
        for (const { id, text } of rows) insert.run(id, text);
      });
    }
    timed(() => db.exec("COMMIT"));
    return ms;
  }

  /** One for each chunk, with what a filter asks about. */
  insertVectors(index: Database, dimensions: number): void {
    const db = this.#db;
    loadSqliteVec(db);
    db.exec(`
      CREATE VIRTUAL TABLE nearest USING vec0 (vector float[${dimensions}], type text, day integer);
      CREATE TABLE about (id INTEGER PRIMARY KEY, type TEXT, day INTEGER)`);
    const first = "(SELECT vector FROM vectors WHERE chunk = chunks.id) AS vector";
    db.transaction(() => {
      for (const rows of rowsOf<{ vector: Buffer }>(index, first)) {
        for (const { id, type, date, vector } of rows) {
          const floats = new Float32Array(fromBlob(vector));
          statement(db, "INSERT INTO nearest (vector, type, day) VALUES (?, ?, ?)").run(floats, type, dayOf(date));
          statement(db, "INSERT INTO about VALUES (?, ?, ?)").run(id, type, dayOf(date));
        }
      }
    })();
  }

  /** Both lists, with a filter applied inside each. They are not even fused. */
  search(query: string, vector: Vector, filter?: PlainFilter): number[][] {
    const [test, values] = filter ? ["AND type = ? AND day >= ?", [filter.type, dayOf(filter.since)]] : ["", []];
    const byWords = `
      SELECT plain.rowid FROM plain ${filter ? "CROSS JOIN about ON id = plain.rowid" : ""}
      WHERE plain MATCH ? ${test} ORDER BY bm25(plain) LIMIT ${depth}`;
    const byMeaning = `SELECT rowid FROM nearest WHERE vector MATCH ? AND k = ${depth} ${test}`;
    return [
      selectColumn(this.#db, byWords, matchAnyWord(query) ?? '""', ...values),
      selectColumn(this.#db, byMeaning, new Float32Array(vector), ...values),
    ];
  }

  close(): void {
    this.#db.close();
  }
}

const dayOf = (date: string) => BigInt(date.slice(0, 10).replaceAll("-", ""));
