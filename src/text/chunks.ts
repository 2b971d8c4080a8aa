import { mixHash } from "./analysis/caching-tokenizer.ts";
import type { TurnMark } from "./chat/turn.ts";
import type { Block } from "./markdown/outline.ts";
import type { TextSpan } from "./plain-text.ts";

// Splits Markdown into the chunks that are indexed and embedded.

export interface Chunk {
  /** The headings above the chunk, outermost first. */
  readonly headingPath: readonly string[];
  /** The text as it was written, without its heading. */
  readonly text: string;
  /** The first and last line, counted from 1. A section's first chunk starts at its heading. */
  readonly lines: readonly [number, number];
  /** The turns that a chat's chunk is made of. */
  readonly turns?: readonly TurnMark[];
}

interface Section {
  readonly heading: Block | undefined;
  readonly headingPath: string[];
  readonly body: Block[];
}

/** Chunks `text`, which starts at line `firstLine` of its file. A chunk never crosses a heading. */
export function chunkMarkdown(text: string, blocks: readonly Block[], firstLine: number): Chunk[] {
  const lineStarts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lineStarts.push(at + 1);
  const offsetOfLine = (line: number) => Math.min(lineStarts[line] ?? text.length, text.length);
  // Chunks come in order, so the search for a line continues from the previous result.
  let cursor = 0;
  const lineAt = (offset: number) => {
    while (offset >= (lineStarts[cursor + 1] ?? Number.POSITIVE_INFINITY)) cursor++;
    return firstLine + cursor;
  };

  return groupIntoSections(blocks).flatMap(({ heading, headingPath, body }, position, sections): Chunk[] => {
    const next = sections[position + 1]?.heading;
    const span = { start: offsetOfLine(heading?.endLine ?? 0), end: offsetOfLine(next?.line ?? lineStarts.length) };
    const blockStarts = body.slice(1).map(({ line }) => offsetOfLine(line));
    const chunks: Chunk[] = [];
    for (const { start, end } of splitSpan(text, span, blockStarts)) {
      const piece = text.slice(start, end).trimEnd();
      if (piece === "") continue;
      const textStart = piece.lastIndexOf("\n", piece.search(/\S/)) + 1;
      const from = heading && chunks.length === 0 ? firstLine + heading.line : lineAt(start + textStart);
      chunks.push({ headingPath, text: piece.slice(textStart), lines: [from, lineAt(start + piece.length - 1)] });
    }
    // A heading with no text and no subsection would otherwise appear in no chunk.
    if (chunks.length === 0 && heading && (!next || next.level <= heading.level)) {
      return [{ headingPath, text: "", lines: [firstLine + heading.line, firstLine + heading.endLine - 1] }];
    }
    return chunks;
  });
}

function groupIntoSections(blocks: readonly Block[]): Section[] {
  const sections: Section[] = [{ heading: undefined, headingPath: [], body: [] }];
  let openHeadings: Block[] = [];
  for (const block of blocks) {
    if (block.kind === "heading") {
      openHeadings = [...openHeadings.filter(({ level }) => level < block.level), block];
      sections.push({ heading: block, headingPath: openHeadings.map(({ title }) => title).filter(Boolean), body: [] });
    } else {
      sections.at(-1)?.body.push(block);
    }
  }
  return sections;
}

/** The limit is in UTF-8 bytes, which track token counts across scripts far better than characters do. */
export const maxChunkBytes = 2000;
/** A cut that leaves less than this many characters on one side is a last resort. */
const minChunkLength = 250;
/** How much of the text after a cut decides its priority. */
const priorityLength = 24;

/** The places where one block may be cut, most natural first. A cut falls at the end of a match. */
const separators = [
  /\n[ \t]*\n/g,
  /\n(?= {0,3}(?:[-*+]|\d{1,9}[.)]) )|[.!?。！？]\n/g,
  /\n/g,
  /[.!?]["')\]]? |[。！？；]/g,
  /[\s，、]/g,
];

interface Cut {
  readonly at: number;
  readonly priority: number;
}

/**
 * Cuts `span` into pieces of at most `maxChunkBytes`, between blocks where possible.
 *
 * This is content-defined chunking. If each piece were filled in turn, one longer paragraph would move every later
 * cut, and all those chunks would be embedded again. Instead, the candidate whose next few characters have the lowest
 * hash is cut first, so an edit elsewhere does not move it.
 */
function splitSpan(text: string, span: TextSpan, blockStarts: readonly number[]): TextSpan[] {
  const pieces: TextSpan[] = [];
  const fits = (start: number, end: number) =>
    end - start <= maxChunkBytes && Buffer.byteLength(text.slice(start, end)) <= maxChunkBytes;
  const toCut = (at: number): Cut => ({ at, priority: hashText(text.slice(at, at + priorityLength)) });

  /** `level` is the separator to try once `cuts` are used up. At level 0, `cuts` lie between blocks. */
  function divide(start: number, end: number, cuts: readonly Cut[], level: number): void {
    if (fits(start, end)) {
      pieces.push({ start, end });
      return;
    }
    const balancedCuts = cuts.filter(({ at }) => at - start >= minChunkLength && end - at >= minChunkLength);
    const cut = chooseCut(balancedCuts.length === 0 && level === 0 ? cuts : balancedCuts);
    const separator = separators[level];
    if (cut) {
      const position = cuts.indexOf(cut);
      divide(start, cut.at, cuts.slice(0, position), level);
      divide(cut.at, end, cuts.slice(position + 1), level);
    } else if (separator) {
      const matches = text.slice(start, end).matchAll(separator);
      const finerCuts = Array.from(matches, (match) => toCut(start + match.index + match[0].length));
      divide(start, end, finerCuts, level + 1);
    } else {
      const middle = (start + end) >>> 1;
      const at = isLowSurrogate(text.charCodeAt(middle)) ? middle + 1 : middle;
      divide(start, at, [], level);
      divide(at, end, [], level);
    }
  }

  if (fits(span.start, span.end)) return [span];
  divide(span.start, span.end, blockStarts.map(toCut), 0);
  return pieces;
}

/** Chooses the cut with the lowest hash. Among ties it takes the middle, so that repetitive text is split in half. */
function chooseCut(cuts: readonly Cut[]): Cut | undefined {
  const lowest = cuts.reduce((least, { priority }) => Math.min(least, priority), Number.POSITIVE_INFINITY);
  const ties = cuts.filter(({ priority }) => priority === lowest);
  return ties[ties.length >>> 1];
}

function hashText(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = mixHash(hash, text.charCodeAt(at));
  return hash;
}

function isLowSurrogate(unit: number): boolean {
  return (unit & 0xfc00) === 0xdc00;
}
