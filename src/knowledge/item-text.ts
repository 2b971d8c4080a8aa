import { type Database, selectValue, statement } from "../platform/sqlite/connection.ts";
import type { ItemRecord } from "../search/reader/items.ts";
import { isWholeFile } from "../text/notes/item-address.ts";

/** A chunk as the index stores it, with secrets already redacted. */
export interface StoredChunk {
  /** The headings above the chunk, one per line, without the item's title. */
  readonly headingPath: string;
  readonly text: string;
  /** For a chunk that starts a section, this is the line of the heading. */
  readonly firstLine: number;
  readonly lastLine: number;
}

export function readItemChunks(db: Database, { row }: ItemRecord): StoredChunk[] {
  const sql = `
    SELECT trail AS headingPath, text, first_line AS firstLine, last_line AS lastLine
    FROM chunks WHERE item = ? ORDER BY id`;
  return statement<StoredChunk>(db, sql).all(row);
}

/** Returns the item's text without its headings. */
export function readItemBody(db: Database, item: ItemRecord): string {
  return readItemChunks(db, item)
    .map(({ text }) => text)
    .join("\n\n")
    .trim();
}

/** Converts an offset in the chunk's text to a line number in the file. */
export function lineAt({ text, lastLine }: StoredChunk, offset: number): number {
  return lastLine - (text.slice(offset).split("\n").length - 1);
}

/** Whether the item is a note that contains marked items, which inherit its title and fields. */
export function isParentOfItems(db: Database, item: ItemRecord): boolean {
  const sql = "SELECT 1 FROM items WHERE file = ? AND id != ?";
  return isWholeFile(item) && selectValue(db, sql, item.file, item.row) !== undefined;
}
