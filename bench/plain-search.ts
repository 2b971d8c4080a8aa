import { type Database, selectColumn, statement } from "../src/platform/sqlite.ts";

// The baseline for keywords: FTS5 as its manual would have you use it.

/** Returns the statement that inserts a row's id and text. */
export function createPlain(db: Database) {
  db.exec("CREATE VIRTUAL TABLE plain USING fts5 (text, tokenize = 'porter unicode61')");
  return statement(db, "INSERT INTO plain (rowid, text) VALUES (?, ?)");
}

export function insertPlain(db: Database, texts: readonly string[]): void {
  const insert = createPlain(db);
  db.transaction(() => {
    for (const [row, text] of texts.entries()) insert.run(row, text);
  })();
}

export function anyWordOf(query: string): string | undefined {
  return query
    .match(/[\p{L}\p{N}]+/gu)
    ?.map((word) => `"${word}"`)
    .join(" OR ");
}

/** An OR of every word, by BM25. Returns positions in the list that was inserted. */
export function searchPlain(db: Database, query: string, limit: number): number[] {
  const expression = anyWordOf(query);
  return expression
    ? selectColumn(db, "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY bm25(plain) LIMIT ?", expression, limit)
    : [];
}
