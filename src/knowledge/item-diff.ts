import { joinPieces, type NotePiece, splitIntoPieces } from "../text/markdown/edit.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import { type Item, parseNote } from "../text/notes/note.ts";

interface ItemChanges {
  /** Each item that is added, removed or altered, in its old and its new version. */
  readonly items: Item[];
  /** The names of the items that become superseded, or stop being so. */
  readonly superseded: string[];
}

/** Compares two versions of a note item by item, as the index would read them. */
export function diffItems(file: string, before: string, after: string): ItemChanges {
  const oldPieces = splitIntoPieces(before, file);
  const newPieces = splitIntoPieces(after, file);
  const keepsOwnText = ownTextKeyOf(oldPieces) === ownTextKeyOf(newPieces);
  // Items inherit only from the note's own text. If that is unchanged, only the items that differ need parsing.
  const parseDiffering = (pieces: NotePiece[], others: NotePiece[]) => {
    const same = new Set(keepsOwnText ? others.map(({ text }) => text.trimEnd()) : []);
    const differing = pieces.filter(({ id, text }) => id === undefined || !same.has(text.trimEnd()));
    const text = joinPieces(differing)
      .replace(/^\uFEFF/, "")
      .replace(/\r\n?/g, "\n");
    const { items } = parseNote(text, file, { markers: true });
    // A note that does not exist is read as an empty item.
    const ignoresOwnText = keepsOwnText || ownTextKeyOf(pieces) === "";
    return items.filter(({ id, digest }) => !(ignoresOwnText && id === fileItemId(file) && digest === undefined));
  };
  const oldItems = parseDiffering(oldPieces, newPieces);
  const newItems = parseDiffering(newPieces, oldPieces);
  return {
    items: symmetricDifference(oldItems, newItems, comparisonKeyOf),
    superseded: symmetricDifference(supersededBy(oldItems), supersededBy(newItems), String),
  };
}

const ownTextKeyOf = (pieces: readonly NotePiece[]) =>
  joinPieces(pieces.filter(({ id }) => id === undefined))
    .replace(/[\r\n]+/g, "\n")
    .trimEnd();

/** The key has everything about an item except its position in the file. */
const comparisonKeyOf = ({ line, digest, names, chunks, ...fields }: Item) =>
  JSON.stringify([fields, chunks.map(({ headingPath, text }) => [headingPath, text])]);

const supersededBy = (items: readonly Item[]) =>
  items.flatMap(({ links }) => links.flatMap(({ kind, name }) => (kind === "supersedes" ? name : [])));

function symmetricDifference<T>(first: readonly T[], second: readonly T[], keyOf: (value: T) => string): T[] {
  const missingFrom = (list: readonly T[], others: readonly T[]) => {
    const keys = new Set(others.map(keyOf));
    return list.filter((value) => !keys.has(keyOf(value)));
  };
  return [...missingFrom(first, second), ...missingFrom(second, first)];
}
