import { groupBy } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { openNote } from "../store/notes/edit.ts";
import { setCuratedBlock } from "../text/markdown/curated-block.ts";
import { joinPieces, type NotePiece, readLines, splitIntoPieces, splitMarker } from "../text/markdown/edit.ts";
import { type Fields, toFields } from "../text/markdown/front-matter.ts";
import { isMarker } from "../text/markdown/markers.ts";
import { type ItemAddress, isWholeFile } from "../text/notes/item-address.ts";

export interface RawItem {
  /** The note's front matter, or the fields of the item's marker. */
  readonly fields: Fields;
  /** The text, including its headings. */
  readonly body: string;
}

/** Reads items from their files, because the index drops too much detail to decide that an item may be removed. */
export class RawItemReader {
  readonly #files = new Map<string, Map<string | undefined, NotePiece[]> | string>();

  constructor(private readonly store: MemoryStore) {}

  /** Returns the item, or a string that says why it cannot be edited. */
  read(item: ItemAddress): RawItem | string {
    const pieces = this.#files.get(item.file) ?? this.#open(item.file);
    this.#files.set(item.file, pieces);
    if (typeof pieces === "string") return pieces;
    if (isWholeFile(item)) {
      const { lines, frontMatter } = readLines(setCuratedBlock(joinPieces(pieces.get(undefined) ?? []), undefined));
      if (frontMatter.warning) return "its front matter is broken";
      return { fields: frontMatter.fields, body: lines.slice(frontMatter.lineCount).join("\n") };
    }
    const [piece, duplicate] = pieces.get(item.id) ?? [];
    if (!piece) return "its file has just changed";
    if (duplicate) return "another item in its file has the same id";
    const marker = splitMarker(piece.text);
    if (!marker) return "its marker is not a JSON object";
    const lines = readLines(piece.text).lines.filter((line) => !isMarker(line));
    return { fields: toFields(marker.fields), body: lines.join("\n") };
  }

  #open(file: string): Map<string | undefined, NotePiece[]> | string {
    try {
      return groupBy(splitIntoPieces(openNote(this.store, file).text, file), ({ id }) => id);
    } catch (error) {
      if (error instanceof AmsError) return error.message.replace(/\.$/, "");
      throw error;
    }
  }
}

/** These fields say when, where and by whom an item was written, and nothing about its subject. */
export const bookkeepingKeys: ReadonlySet<string> = new Set(
  `id sum by date created created_at created_date updated updated_at updated_date modified type kind project pinned
  agent session_id task_id source sources expires expires_at review_after verified confidence cited`.split(/\s+/),
);
