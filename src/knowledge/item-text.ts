import { type Database, selectValue, statement } from "../platform/sqlite/connection.ts";
import type { ItemRecord } from "../search/reader/items.ts";
import { isWholeFile } from "../text/notes/item-address.ts";

/** A chunk as the index has it, so without secrets. */
export interface StoredChunk {
  /** The headings above it, one a line, less the item's title. */
  readonly trail: string;
  readonly text: string;
  /** That of its heading, if it starts a section. */
  readonly firstLine: number;
  readonly lastLine: number;
}

export function readItemChunks(db: Database, { row }: ItemRecord): StoredChunk[] {
  const sql =
    "SELECT trail, text, first_line AS firstLine, last_line AS lastLine FROM chunks WHERE item = ? ORDER BY id";
  return statement<StoredChunk>(db, sql).all(row);
}

/** Without headings. */
export function readItemBody(db: Database, item: ItemRecord): string {
  return readItemChunks(db, item)
    .map(({ text }) => text)
    .join("\n\n")
    .trim();
}

/** The line of the file that has this offset of the passage's text. */
export function lineAt({ text, lastLine }: StoredChunk, offset: number): number {
  return lastLine - (text.slice(offset).split("\n").length - 1);
}

/** Whether it is the text around marked items, which take their title and fields from it. */
export function isParentOfItems(db: Database, item: ItemRecord): boolean {
  const sql = "SELECT 1 FROM items WHERE file = ? AND id != ?";
  return isWholeFile(item) && selectValue(db, sql, item.file, item.row) !== undefined;
}
