// The baseline that search is compared with: FTS5 and sqlite-vec, used as their manuals describe.
import { load as loadSqliteVec } from "sqlite-vec";
import { fromBlob, type Vector } from "../../src/embedding/vectors.ts";
import { connect, type Database, selectColumn, statement } from "../../src/platform/sqlite/connection.ts";

/** Creates the FTS5 table, and returns the statement that inserts a row's id and text. */
function createPlainTable(db: Database) {
  db.exec("CREATE VIRTUAL TABLE plain USING fts5 (text, tokenize = 'porter unicode61')");
  return statement(db, "INSERT INTO plain (rowid, text) VALUES (?, ?)");
}

export function insertPlain(db: Database, texts: readonly string[]): void {
  const insert = createPlainTable(db);
  db.transaction(() => {
    for (const [row, text] of texts.entries()) insert.run(row, text);
  })();
}

function matchAnyWord(query: string): string | undefined {
  return query
    .match(/[\p{L}\p{N}]+/gu)
    ?.map((word) => `"${word}"`)
    .join(" OR ");
}

/** Ranks by BM25 the texts that have any word of the query. Returns their positions in the list that was inserted. */
export function searchPlain(db: Database, query: string, limit: number): number[] {
  const expression = matchAnyWord(query);
  return expression
    ? selectColumn(db, "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY bm25(plain) LIMIT ?", expression, limit)
    : [];
}

interface PlainFilter {
  readonly type: string;
  /** A date, as YYYY-MM-DD. */
  readonly since: string;
}

interface Row {
  readonly id: number;
  readonly type: string;
  readonly date: string;
}

const depth = 50;
const batchSize = 10_000;

/** Reads the index's chunks in batches, so that a memory of any size fits. */
function* readChunkBatches<Extra>(index: Database, columns: string): Generator<(Row & Extra)[]> {
  const sql = `
    SELECT chunks.id, type, date, ${columns} FROM chunks CROSS JOIN items ON items.id = item
    WHERE chunks.id > ? ORDER BY chunks.id LIMIT ${batchSize}`;
  const after = (id = 0) => statement<Row & Extra>(index, sql).all(id);
  for (let rows = after(); rows.length > 0; rows = after(rows.at(-1)?.id)) yield rows;
}

/** A copy of an index's texts and vectors in FTS5 and a sqlite-vec float table, with SQLite's default settings. */
export class PlainIndex {
  readonly #db: Database;

  constructor(path: string) {
    this.#db = connect(path);
  }

  /** Inserts every chunk in one transaction. Returns the milliseconds that FTS5 took, excluding reading its input. */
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
    for (const rows of readChunkBatches<{ text: string }>(index, "lead || char(10) || text AS text")) {
      timed(() => {
        for (const { id, text } of rows) insert.run(id, text);
      });
    }
    timed(() => db.exec("COMMIT"));
    return ms;
  }

  /** Inserts one vector for each chunk, with the columns that a filter needs. */
  insertVectors(index: Database, dimensions: number): void {
    const db = this.#db;
    loadSqliteVec(db);
    db.exec(`
      CREATE VIRTUAL TABLE nearest USING vec0 (vector float[${dimensions}], type text, day integer);
      CREATE TABLE about (id INTEGER PRIMARY KEY, type TEXT, day INTEGER)`);
    const firstVector = "(SELECT vector FROM vectors WHERE chunk = chunks.id) AS vector";
    db.transaction(() => {
      for (const rows of readChunkBatches<{ vector: Buffer }>(index, firstVector)) {
        for (const { id, type, date, vector } of rows) {
          const floats = new Float32Array(fromBlob(vector));
          statement(db, "INSERT INTO nearest (vector, type, day) VALUES (?, ?, ?)").run(
            floats,
            type,
            toDayNumber(date),
          );
          statement(db, "INSERT INTO about VALUES (?, ?, ?)").run(id, type, toDayNumber(date));
        }
      }
    })();
  }

  /** Runs a keyword and a vector search, each with the filter. The baseline is not charged for fusing the two lists. */
  search(query: string, vector: Vector, filter?: PlainFilter): number[][] {
    const condition = filter ? "AND type = ? AND day >= ?" : "";
    const values = filter ? [filter.type, toDayNumber(filter.since)] : [];
    const keywordSql = `
      SELECT plain.rowid FROM plain ${filter ? "CROSS JOIN about ON id = plain.rowid" : ""}
      WHERE plain MATCH ? ${condition} ORDER BY bm25(plain) LIMIT ${depth}`;
    const vectorSql = `SELECT rowid FROM nearest WHERE vector MATCH ? AND k = ${depth} ${condition}`;
    return [
      selectColumn(this.#db, keywordSql, matchAnyWord(query) ?? '""', ...values),
      selectColumn(this.#db, vectorSql, new Float32Array(vector), ...values),
    ];
  }

  close(): void {
    this.#db.close();
  }
}

const toDayNumber = (date: string) => BigInt(date.slice(0, 10).replaceAll("-", ""));
