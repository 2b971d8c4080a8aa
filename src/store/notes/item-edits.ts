import { groupBy } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { readCuratedBlock, setCuratedBlock } from "../../text/markdown/curated-block.ts";
import {
  appendItems,
  type FieldEdits,
  joinPieces,
  listItemTexts,
  readLines,
  removeItemPieces,
  setFrontMatterFields,
  setMarkerFields,
  splitIntoPieces,
  splitKeepingLineEnds,
} from "../../text/markdown/edit.ts";
import { escapeMarkers } from "../../text/markdown/markers.ts";
import { type Renames, renameCitedPaths } from "../../text/notes/citations.ts";
import { fileItemId, type ItemAddress } from "../../text/notes/item-address.ts";
import { isInheritedKey } from "../../text/notes/metadata.ts";
import { sharedFolder } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";
import { type NoteEdit, withOwnText } from "./edit.ts";

export interface ItemEdit extends ItemAddress {
  readonly change: FieldEdits | "remove";
  /** New paths for the files that the item's text cites. */
  readonly renames?: Renames;
  /** New text for the item, without its marker or front matter. */
  readonly body?: string;
}

/** Says why AMS will not change this file, or returns undefined if it will. */
export function whyReadOnly(store: MemoryStore, file: string): string | undefined {
  if (file.startsWith(".attached/")) return "it is in an attached repository";
  if (file.startsWith(store.userPath("")) || file.startsWith(`${sharedFolder}/`)) return undefined;
  return "it is outside the memory folders, where AMS only reads";
}

/** Groups edits of items into one edit for each note. Throws if a note is read-only. */
export function toNoteEdits(store: MemoryStore, edits: readonly ItemEdit[]): NoteEdit[] {
  const byFile = groupBy(edits, ({ file }) => file);
  for (const file of byFile.keys()) {
    const reason = whyReadOnly(store, file);
    const fix = "Edit the note yourself; for an attached repository's, add --repo NAME.";
    if (reason) throw new AmsError("READ_ONLY", `${file} cannot be changed: ${reason}.`, fix);
  }
  return Array.from(byFile, ([file, fileEdits]) => [file, (text) => applyItemEdits(text, file, fileEdits)]);
}

function applyItemEdits(text: string, file: string, edits: readonly ItemEdit[]): string {
  const changes = new Map(edits.map(({ id, change }) => [id, change]));
  const renamesById = new Map(edits.map(({ id, renames }) => [id, renames]));
  const rewritten = edits.reduce(
    (note, { id, body }) => (body === undefined ? note : setItemBody(note, file, id, body)),
    text,
  );
  const pieces = splitIntoPieces(rewritten, file).map((original) => {
    const renames = renamesById.get(original.id ?? fileItemId(file));
    const piece = renames ? { ...original, text: renameCitedPaths(original.text, renames) } : original;
    const change = changes.get(piece.id ?? "");
    if (change === undefined || change === "remove") return piece;
    const edited = setMarkerFields(piece.text, change);
    if (edited !== undefined) return { ...piece, text: edited };
    throw new AmsError("INVALID_INPUT", `The marker of ${piece.id} in ${file} is not a JSON object.`, "Correct it.");
  });
  const rest = joinPieces(removeItemPieces(pieces, (id) => changes.get(id) === "remove"));
  const noteChange = changes.get(fileItemId(file));
  if (noteChange === undefined) return rest;
  return noteChange === "remove" ? withoutOwnText(rest, file) : setFrontMatterSafely(rest, file, noteChange);
}

/**
 * Front matter is edited line by line, which would break indented or flow-style YAML, so other fields are checked
 * afterwards.
 */
function setFrontMatterSafely(text: string, file: string, fields: FieldEdits): string {
  const edited = setFrontMatterFields(text, fields);
  const [before, after] = [text, edited].map((version) => {
    const { fields: all, warning } = readLines(version).frontMatter;
    return JSON.stringify([Boolean(warning), [...all].filter(([key]) => !Object.hasOwn(fields, key))]);
  });
  if (before === after) return edited;
  const fix = "Write it as one unindented `key: value` a line, and try again.";
  throw new AmsError("INVALID_INPUT", `The front matter of ${file} cannot be edited safely.`, fix);
}

/** Removes a note's own text. The marked items, the front matter that they inherit and any curated list stay. */
export function withoutOwnText(text: string, file: string): string {
  const items = listItemTexts(text, file);
  const { fields, lineCount } = readLines(text).frontMatter;
  const removedFields = [...fields.keys()].filter((key) => !isInheritedKey(key)).map((key) => [key, undefined]);
  const frontMatter = setFrontMatterFields(
    splitKeepingLineEnds(text).slice(0, lineCount).join(""),
    Object.fromEntries(removedFields),
  );
  return setCuratedBlock(items.length === 0 ? "" : appendItems(frontMatter, items), readCuratedBlock(text));
}

/** Replaces one item's text, and keeps its marker or front matter, the note's other items, and its line ends. */
function setItemBody(text: string, file: string, id: string, body: string): string {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const newText = `${escapeMarkers(body)}\n`.replace(/\r?\n/g, lineEnd);
  if (id === fileItemId(file)) {
    const frontMatter = splitKeepingLineEnds(text).slice(0, readLines(text).frontMatter.lineCount).join("");
    const head = frontMatter ? frontMatter + lineEnd : (/^\uFEFF/.exec(text)?.[0] ?? "");
    return withOwnText(text, file, setCuratedBlock(head + newText, readCuratedBlock(text)));
  }
  const pieces = splitIntoPieces(text, file).map((piece) => {
    if (piece.id !== id) return piece;
    // An item without a stored id takes its id from its text, so the id is written down before the text changes.
    const [marker = ""] = splitKeepingLineEnds(setMarkerFields(piece.text, { id }) ?? piece.text);
    return { id, text: `${marker}${newText}<!-- /ams:item -->${lineEnd}` };
  });
  return joinPieces(pieces);
}
