import { AmsError, messageOf } from "../../platform/errors.ts";
import { decodeForEditing, type EditableText } from "../../text/encoding.ts";
import {
  appendItems,
  hasItem,
  joinPieces,
  readLines,
  setItem,
  splitIntoPieces,
  splitKeepingLineEnds,
} from "../../text/markdown/edit.ts";
import { escapeMarkers } from "../../text/markdown/markers.ts";
import { maxFileMegabytes } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";

// A note is its own text plus any marked items, which approvals add. These functions edit one and keep the other.

/** Rewrites a note in its present encoding, and removes it if nothing is left. Returns whether anything changed. */
export function editNote(store: MemoryStore, file: string, edit: (text: string) => string): Promise<boolean> {
  return prepareEdit(store, file, edit)();
}

export type NoteEdit = readonly [file: string, edit: (text: string) => string];

/** Edits several notes in order. If any edit is refused, no note is changed. */
export async function editNotes(store: MemoryStore, edits: readonly NoteEdit[]): Promise<boolean> {
  let changed = false;
  const writes = edits.map(([file, edit]) => prepareEdit(store, file, edit));
  for (const write of writes) changed = (await write()) || changed;
  return changed;
}

/** Makes every check that could refuse the edit, and returns a function that writes it. */
function prepareEdit(store: MemoryStore, file: string, edit: (text: string) => string): () => Promise<boolean> {
  const { text, encode } = openNote(store, file);
  const edited = edit(text);
  if (edited === text) return async () => false;
  const bytes = encode(edited);
  if (!bytes)
    throw new AmsError("INVALID_INPUT", `The encoding of ${file} cannot hold this text.`, "Save it as UTF-8.");
  if (bytes.length > maxFileMegabytes * 1024 * 1024 && edited.length > text.length)
    throw new AmsError(
      "TOO_LARGE",
      `${file} would pass the limit of ${maxFileMegabytes} MB.`,
      "Choose another target.",
    );
  return async () => {
    if (edited.trim() === "") store.remove(file);
    else await store.write(file, bytes);
    return true;
  };
}

export function openNote(store: MemoryStore, file: string): EditableText {
  const bytes = store.read(file) ?? Buffer.alloc(0);
  let problem = "its bytes are not valid in any one encoding";
  try {
    const opened = decodeForEditing(bytes);
    if (opened) return opened;
  } catch (error) {
    problem = messageOf(error);
  }
  throw new AmsError("INVALID_INPUT", `${file} cannot be edited safely: ${problem}.`, "Save it as UTF-8 text.");
}

export interface NoteItem {
  readonly id: string;
  readonly file: string;
  /** The item's text with its markers, or undefined to remove the item. */
  readonly text: string | undefined;
}

/** Safe to repeat: each note then has its item once. If any note cannot take its item, none is changed. */
export function writeItems(store: MemoryStore, items: readonly NoteItem[]): Promise<boolean> {
  return editNotes(store, items.map(toNoteEdit));
}

export function toNoteEdit({ id, file, text: item }: NoteItem): NoteEdit {
  return [file, (text) => requireItemVisible(setItem(text, file, id, item), file, item && id)];
}

/**
 * Replaces a note's own text with `body`, and keeps its marked items. If `body` has some of those items too, as
 * after editing the note, its versions win. Any other marker in `body` is escaped.
 */
export function withOwnText(text: string, file: string, body: string): string {
  const items = splitIntoPieces(text, file).filter(({ id }) => id !== undefined);
  const ids = new Set(items.map(({ id }) => id));
  const bodyPieces = splitIntoPieces(body, file).map((piece) =>
    ids.has(piece.id) ? piece : { text: escapeMarkers(piece.text) },
  );
  const idsInBody = new Set(bodyPieces.map(({ id }) => id));
  const keptItems = items.filter(({ id }) => !idsInBody.has(id));
  const keptTexts = keptItems.map((item) => item.text);
  return requireItemVisible(appendItems(joinPieces(bodyPieces), keptTexts), file, keptItems[0]?.id);
}

function requireItemVisible(text: string, file: string, id: string | undefined): string {
  if (id === undefined || !/^\s*(---|\+\+\+)/.test(text) || hasItem(text, file, id)) return text;
  throw new AmsError(
    "INVALID_INPUT",
    `The front matter of ${file} is not closed, and would swallow an item.`,
    "Close it, and try again.",
  );
}

/** Returns the text outside the marked items. */
export function ownTextOf(text: string, file: string): string {
  return joinPieces(splitIntoPieces(text, file).filter(({ id }) => id === undefined));
}

/** Returns the own text without its front matter and with its whitespace collapsed, for comparing. */
export function normalizeOwnText(text: string, file: string): string {
  const own = ownTextOf(text, file);
  return splitKeepingLineEnds(own).slice(readLines(own).frontMatter.lineCount).join("").replace(/\s+/g, " ").trim();
}
