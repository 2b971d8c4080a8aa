import { isRecord } from "../../platform/collections.ts";
import { readFrontMatter, toFieldKey } from "./front-matter.ts";
import { findEnclosingFence, findMarkedSections, type MarkedSection, markedItemId, renderMarker } from "./markers.ts";

// Edits a note's text. No function here changes a character outside the item or field that it is asked to change.

/** A marked item (which has an id), or the text between two items. Joined in order, the pieces give the whole file. */
export interface NotePiece {
  readonly id?: string;
  readonly text: string;
}

export function splitKeepingLineEnds(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+$/g) ?? [];
}

/** Splits a note into lines without their line ends, and parses its front matter. */
export function readLines(text: string): { lines: string[]; frontMatter: ReturnType<typeof readFrontMatter> } {
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  return { lines, frontMatter: readFrontMatter(lines) };
}

function findSections(text: string): { lines: string[]; sections: MarkedSection[] } {
  const { lines, frontMatter } = readLines(text);
  return { lines, sections: findMarkedSections(lines.fill("", 0, frontMatter.lineCount), () => {}) };
}

export function splitIntoPieces(text: string, path: string): NotePiece[] {
  const rawLines = splitKeepingLineEnds(text);
  const { lines, sections } = findSections(text);
  const pieces: NotePiece[] = [];
  let nextLine = 0;
  for (const section of sections) {
    pieces.push({ text: rawLines.slice(nextLine, section.start).join("") });
    pieces.push({ id: markedItemId(lines, section, path), text: rawLines.slice(section.start, section.end).join("") });
    nextLine = section.end;
  }
  return [...pieces, { text: rawLines.slice(nextLine).join("") }].filter((piece) => piece.text !== "");
}

/** Checks that an edit left the item readable. Unclosed front matter can swallow an item that contains a `---` rule. */
export function hasItem(text: string, path: string, id: string): boolean {
  const { lines, sections } = findSections(text);
  return sections.findLast((section) => markedItemId(lines, section, path) === id) !== undefined;
}

export function listItemTexts(text: string, path: string): string[] {
  return splitIntoPieces(text, path).flatMap((piece) => (piece.id === undefined ? [] : piece.text));
}

export function joinPieces(pieces: readonly NotePiece[]): string {
  return pieces.map(({ text }) => text).join("");
}

/** Removes the chosen items, each with the blank line before it. */
export function removeItemPieces(pieces: readonly NotePiece[], shouldRemove: (id: string) => boolean): NotePiece[] {
  const isRemovedItem = (piece?: NotePiece) => piece?.id !== undefined && shouldRemove(piece.id);
  const kept = pieces.flatMap((piece, index) => {
    if (isRemovedItem(piece)) return [];
    if (piece.id !== undefined || !isRemovedItem(pieces[index + 1])) return piece;
    return { text: piece.text.replace(/(?<=^|\n)\r?\n$/, "") };
  });
  while (isRemovedItem(pieces[0]) && kept[0]?.text.trim() === "") kept.shift();
  return kept.filter(({ text }) => text !== "");
}

/**
 * Appends items, each after a blank line, using the text's own line ends. An unclosed code block is closed first, or
 * the items would be read as part of it.
 */
export function appendItems(text: string, items: readonly string[]): string {
  if (items.length === 0) return text;
  const added = items.map((item) => (item.endsWith("\n") ? item : `${item}\n`)).join("\n");
  if (/^\uFEFF?$/.test(text)) return text + added;
  return text + matchLineEnds(text, separatorAfter(text) + added);
}

function separatorAfter(text: string): string {
  const missingLineEnd = text.endsWith("\n") ? "" : "\n";
  const fence = findUnclosedFence(text);
  if (fence) return `${missingLineEnd}${fence}\n\n`;
  const endsInBlankLine = /\n\r?\n$/.test(text.slice(-3));
  return endsInBlankLine ? "" : `${missingLineEnd}\n`;
}

function findUnclosedFence(text: string): string | undefined {
  if (!text.includes("```") && !text.includes("~~~")) return undefined;
  const { lines, sections } = findSections(text);
  return findEnclosingFence([...lines, "text"], sections.at(-1)?.end ?? 0, lines.length)?.fence;
}

function matchLineEnds(reference: string, text: string): string {
  return text.replace(/\r?\n/g, /\r?\n/.exec(reference)?.[0] ?? "\n");
}

/** Replaces the item that has this id, or appends `item` if there is none. If `item` is undefined, removes the item. */
export function setItem(text: string, path: string, id: string, item: string | undefined): string {
  const pieces = text.includes(id) ? splitIntoPieces(text, path) : [{ text }];
  if (item === undefined) return joinPieces(removeItemPieces(pieces, (other) => other === id));
  if (!pieces.some((piece) => piece.id === id)) return appendItems(text, [item]);
  return joinPieces(pieces.map((piece) => (piece.id === id ? { text: matchLineEnds(text, item) } : piece)));
}

/** New field values by key. An undefined value removes the field. */
export type FieldEdits = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** Sets fields in the front matter, and leaves its other lines as they are. */
export function setFrontMatterFields(text: string, fields: FieldEdits): string {
  const { lineCount } = readLines(text).frontMatter;
  const [bom = ""] = /^\uFEFF/.exec(text) ?? [];
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const lines = splitKeepingLineEnds(text.slice(bom.length));
  const [fence = `---${lineEnd}`, ...fieldLines] = splitKeepingLineEnds(lines.slice(0, lineCount).join("").trimStart());
  const assignment = fence.startsWith("+++") ? " =" : ":";
  const added = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}${assignment} ${JSON.stringify(value)}${lineEnd}`,
  );
  if (lineCount === 0) return added.length > 0 ? [bom, fence, ...added, fence, lineEnd, ...lines].join("") : text;

  let isEdited = false;
  const kept = fieldLines.slice(0, -1).filter((line) => {
    // A field's value continues over the following lines that are indented or are list entries.
    if (!/^([ \t\]]|- )/.test(line))
      isEdited = Object.hasOwn(fields, toFieldKey(/^["']?([\w -]+?)["']?\s*[:=]/.exec(line)?.[1] ?? ""));
    return !isEdited;
  });
  const body = lines.slice(lineCount).join("");
  const isEmptied = added.length + kept.length === 0 && fieldLines.length > 1;
  return bom + (isEmptied ? body.replace(/^\r?\n/, "") : [fence, ...added, ...kept, fieldLines.at(-1), body].join(""));
}

/** Sets fields in an item's marker. Returns undefined if the marker is not a JSON object. */
export function setMarkerFields(item: string, fields: FieldEdits): string | undefined {
  const marker = splitMarker(item);
  if (!marker) return undefined;
  const kept = Object.entries(marker.fields).filter(
    ([key]) => key in fields || !Object.hasOwn(fields, toFieldKey(key)),
  );
  return renderMarker({ ...Object.fromEntries(kept), ...fields }) + marker.rest;
}

export function splitMarker(item: string): { fields: Record<string, unknown>; rest: string } | undefined {
  const [marker = "", json = ""] = /^[^\r\n]*?ams:item\b([^\r\n]*)-->/.exec(item) ?? [];
  try {
    const fields: unknown = JSON.parse(json.trim() || "{}");
    return marker && isRecord(fields) ? { fields, rest: item.slice(marker.length) } : undefined;
  } catch {
    return undefined;
  }
}
