import { type Database, selectColumn, statement } from "../src/platform/sqlite.ts";

// The baseline for keywords: FTS5 as its manual would have you use it.

export function insertPlain(db: Database, texts: readonly string[]): void {
  db.exec("CREATE VIRTUAL TABLE plain USING fts5 (text, tokenize = 'porter unicode61')");
  const insert = statement(db, "INSERT INTO plain (rowid, text) VALUES (?, ?)");
  db.transaction(() => {
    for (const [row, text] of texts.entries()) insert.run(row, text);
  })();
}

/** An OR of every word, by BM25. Returns positions in the list that was inserted. */
export function searchPlain(db: Database, query: string, limit: number): number[] {
  const expression = query
    .match(/[\p{L}\p{N}]+/gu)
    ?.map((word) => `"${word}"`)
    .join(" OR ");
  return expression
    ? selectColumn(db, "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY bm25(plain) LIMIT ?", expression, limit)
    : [];
}
