import { readFrontMatter } from "./front-matter.ts";
import { fenceAround, findMarkedSections, idOfSection, type MarkedSection } from "./markers.ts";

// A note as text to edit. Nothing here touches a character outside the item that it is asked to change.

/** A marked item, or the text between two. Joined in order, they are the file. */
export interface Piece {
  readonly id?: string;
  readonly text: string;
}

export function linesOf(text: string): string[] {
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

export function piecesOf(text: string, path: string): Piece[] {
  const written = linesOf(text);
  const { lines, sections } = sectionsOf(text);
  const pieces: Piece[] = [];
  let done = 0;
  for (const section of sections) {
    pieces.push({ text: written.slice(done, section.start).join("") });
    pieces.push({ id: idOfSection(lines, section, path), text: written.slice(section.start, section.end).join("") });
    done = section.end;
  }
  return [...pieces, { text: written.slice(done).join("") }].filter((piece) => piece.text !== "");
}

/** Front matter that was left open can swallow an item that has a rule in it. */
export function hasItem(text: string, path: string, id: string): boolean {
  const { lines, sections } = sectionsOf(text);
  return sections.findLast((section) => idOfSection(lines, section, path) === id) !== undefined;
}

export function itemTextsOf(text: string, path: string): string[] {
  return piecesOf(text, path).flatMap((piece) => (piece.id === undefined ? [] : piece.text));
}

export function joinPieces(pieces: readonly Piece[]): string {
  return pieces.map(({ text }) => text).join("");
}

/** The pieces without these items, or the blank line that sets each apart. */
export function withoutItems(pieces: readonly Piece[], isDropped: (id: string) => boolean): Piece[] {
  const drops = (piece?: Piece) => piece?.id !== undefined && isDropped(piece.id);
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
  return fenceAround([...lines, "text"], sections.at(-1)?.end ?? 0, lines.length)?.fence;
}

function withLineEndsOf(model: string, text: string): string {
  return text.replace(/\r?\n/g, /\r?\n/.exec(model)?.[0] ?? "\n");
}

/** Puts `item` where the one with this id is, or else at the end. With no `item`, removes it. */
export function setItem(text: string, path: string, id: string, item: string | undefined): string {
  const pieces = text.includes(id) ? piecesOf(text, path) : [{ text }];
  if (item === undefined) return joinPieces(withoutItems(pieces, (other) => other === id));
  if (!pieces.some((piece) => piece.id === id)) return appendItems(text, [item]);
  return joinPieces(pieces.map((piece) => (piece.id === id ? { text: withLineEndsOf(text, item) } : piece)));
}
