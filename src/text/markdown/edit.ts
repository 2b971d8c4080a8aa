import { isRecord } from "../../platform/collections.ts";
import { readFrontMatter, toFieldKey } from "./front-matter.ts";
import { findEnclosingFence, findMarkedSections, type MarkedSection, markedItemId, renderMarker } from "./markers.ts";

// A note as text to edit. Nothing here touches a character outside the item that it is asked to change.

/** A marked item, or the text between two. Joined in order, they are the file. */
export interface NotePiece {
  readonly id?: string;
  readonly text: string;
}

export function splitKeepingLineEnds(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+$/g) ?? [];
}

/** How many lines the front matter takes, and every line without its end. */
export function readLines(text: string): { lines: string[]; frontMatter: ReturnType<typeof readFrontMatter> } {
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  return { lines, frontMatter: readFrontMatter(lines) };
}

function sectionsOf(text: string): { lines: string[]; sections: MarkedSection[] } {
  const { lines, frontMatter } = readLines(text);
  return { lines, sections: findMarkedSections(lines.fill("", 0, frontMatter.lineCount), () => {}) };
}

export function splitIntoPieces(text: string, path: string): NotePiece[] {
  const written = splitKeepingLineEnds(text);
  const { lines, sections } = sectionsOf(text);
  const pieces: NotePiece[] = [];
  let done = 0;
  for (const section of sections) {
    pieces.push({ text: written.slice(done, section.start).join("") });
    pieces.push({ id: markedItemId(lines, section, path), text: written.slice(section.start, section.end).join("") });
    done = section.end;
  }
  return [...pieces, { text: written.slice(done).join("") }].filter((piece) => piece.text !== "");
}

/** Front matter that was left open can swallow an item that has a rule in it. */
export function hasItem(text: string, path: string, id: string): boolean {
  const { lines, sections } = sectionsOf(text);
  return sections.findLast((section) => markedItemId(lines, section, path) === id) !== undefined;
}

export function listItemTexts(text: string, path: string): string[] {
  return splitIntoPieces(text, path).flatMap((piece) => (piece.id === undefined ? [] : piece.text));
}

export function joinPieces(pieces: readonly NotePiece[]): string {
  return pieces.map(({ text }) => text).join("");
}

/** The pieces without these items, or the blank line that sets each apart. */
export function removeItemPieces(pieces: readonly NotePiece[], isDropped: (id: string) => boolean): NotePiece[] {
  const drops = (piece?: NotePiece) => piece?.id !== undefined && isDropped(piece.id);
  const kept = pieces.flatMap((piece, index) => {
    if (drops(piece)) return [];
    if (piece.id !== undefined || !drops(pieces[index + 1])) return piece;
    return { text: piece.text.replace(/(?<=^|\n)\r?\n$/, "") };
  });
  while (drops(pieces[0]) && kept[0]?.text.trim() === "") kept.shift();
  return kept.filter(({ text }) => text !== "");
}

/**
 * Adds items at the end, each after a blank line and with the line ends that the text has. A code block that
 * was left open is closed first, or they would be read as part of it.
 */
export function appendItems(text: string, items: readonly string[]): string {
  if (items.length === 0) return text;
  const added = items.map((item) => (item.endsWith("\n") ? item : `${item}\n`)).join("\n");
  if (/^\uFEFF?$/.test(text)) return text + added;
  const ended = text.endsWith("\n") ? "" : "\n";
  const fence = openFenceOf(text);
  const gap = fence ? `${ended}${fence}\n\n` : /\n\r?\n$/.test(text.slice(-3)) ? "" : `${ended}\n`;
  return text + withLineEndsOf(text, gap + added);
}

function openFenceOf(text: string): string | undefined {
  if (!text.includes("```") && !text.includes("~~~")) return undefined;
  const { lines, sections } = sectionsOf(text);
  return findEnclosingFence([...lines, "text"], sections.at(-1)?.end ?? 0, lines.length)?.fence;
}

function withLineEndsOf(model: string, text: string): string {
  return text.replace(/\r?\n/g, /\r?\n/.exec(model)?.[0] ?? "\n");
}

/** Puts `item` where the one with this id is, or else at the end. With no `item`, removes it. */
export function setItem(text: string, path: string, id: string, item: string | undefined): string {
  const pieces = text.includes(id) ? splitIntoPieces(text, path) : [{ text }];
  if (item === undefined) return joinPieces(removeItemPieces(pieces, (other) => other === id));
  if (!pieces.some((piece) => piece.id === id)) return appendItems(text, [item]);
  return joinPieces(pieces.map((piece) => (piece.id === id ? { text: withLineEndsOf(text, item) } : piece)));
}

/** New values by their keys. Undefined removes one. */
export type FieldEdits = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** Sets keys of the front matter. Its other lines stay as they are. */
export function setFrontMatterFields(text: string, fields: FieldEdits): string {
  const { lineCount } = readLines(text).frontMatter;
  const [mark = ""] = /^\uFEFF/.exec(text) ?? [];
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const lines = splitKeepingLineEnds(text.slice(mark.length));
  const [fence = `---${lineEnd}`, ...inside] = splitKeepingLineEnds(lines.slice(0, lineCount).join("").trimStart());
  const sign = fence.startsWith("+++") ? " =" : ":";
  const added = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}${sign} ${JSON.stringify(value)}${lineEnd}`,
  );
  if (lineCount === 0) return added.length > 0 ? [mark, fence, ...added, fence, lineEnd, ...lines].join("") : text;

  let isEdited = false;
  const kept = inside.slice(0, -1).filter((line) => {
    // A value goes on through the lines that are indented, or are entries of its list.
    if (!/^([ \t\]]|- )/.test(line))
      isEdited = Object.hasOwn(fields, toFieldKey(/^["']?([\w -]+?)["']?\s*[:=]/.exec(line)?.[1] ?? ""));
    return !isEdited;
  });
  const body = lines.slice(lineCount).join("");
  const isEmptied = added.length + kept.length === 0 && inside.length > 1;
  return mark + (isEmptied ? body.replace(/^\r?\n/, "") : [fence, ...added, ...kept, inside.at(-1), body].join(""));
}

/** The same for a marked item. Undefined if its marker is not a JSON object. */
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
