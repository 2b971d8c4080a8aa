import { joinPieces, type NotePiece, splitIntoPieces } from "../text/markdown/edit.ts";
import { fileItemId } from "../text/notes/item-address.ts";
import { type Item, parseNote } from "../text/notes/note.ts";

export interface ItemChanges {
  /** Each item that is added, removed or altered: as it was, and as it would be. */
  readonly items: Item[];
  /** The names of the items that become superseded, or stop being so. */
  readonly superseded: string[];
}

/** What two versions of a note differ in, as the index would read them. */
export function diffItems(file: string, before: string, after: string): ItemChanges {
  const [old, next] = [splitIntoPieces(before, file), splitIntoPieces(after, file)];
  const keepsOwnText = ownWordsOf(old) === ownWordsOf(next);
  // Items inherit only from the note's own text. While that stays, a long list costs only the items that differ.
  const read = (pieces: NotePiece[], others: NotePiece[]) => {
    const same = new Set(keepsOwnText ? others.map(({ text }) => text.trimEnd()) : []);
    const differing = pieces.filter(({ id, text }) => id === undefined || !same.has(text.trimEnd()));
    const { items } = parseNote(
      joinPieces(differing)
        .replace(/^\uFEFF/, "")
        .replace(/\r\n?/g, "\n"),
      file,
      {
        markers: true,
      },
    );
    // A note that does not exist is read as an empty item.
    const ignoresOwnText = keepsOwnText || ownWordsOf(pieces) === "";
    return items.filter(({ id, digest }) => !(ignoresOwnText && id === fileItemId(file) && digest === undefined));
  };
  const [was, is] = [read(old, next), read(next, old)];
  return {
    items: symmetricDifference(was, is, comparisonKeyOf),
    superseded: symmetricDifference(supersededBy(was), supersededBy(is), String),
  };
}

const ownWordsOf = (pieces: readonly NotePiece[]) =>
  joinPieces(pieces.filter(({ id }) => id === undefined))
    .replace(/[\r\n]+/g, "\n")
    .trimEnd();

/** All but its place in the file. */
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
