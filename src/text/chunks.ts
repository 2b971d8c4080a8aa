import { mixHash } from "./analysis/caching-tokenizer.ts";
import type { TurnMark } from "./chat/turn.ts";
import type { Block } from "./markdown/outline.ts";
import type { TextSpan } from "./plain-text.ts";

export interface Chunk {
  /** The headings above it, outermost first. */
  readonly headingPath: readonly string[];
  /** As written, without its heading. */
  readonly text: string;
  /** From 1, inclusive. A section's first chunk starts at its heading. */
  readonly lines: readonly [number, number];
  /** Of a chat: the turns that it joins. */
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
  const offsetOf = (line: number) => Math.min(lineStarts[line] ?? text.length, text.length);
  let cursor = 0; // chunks come in order, so the search for a line goes on from the last one
  const lineAt = (offset: number) => {
    while (offset >= (lineStarts[cursor + 1] ?? Number.POSITIVE_INFINITY)) cursor++;
    return firstLine + cursor;
  };

  return sectionsOf(blocks).flatMap(({ heading, headingPath, body }, position, sections): Chunk[] => {
    const next = sections[position + 1]?.heading;
    const span = { start: offsetOf(heading?.endLine ?? 0), end: offsetOf(next?.line ?? lineStarts.length) };
    const blockStarts = body.slice(1).map(({ line }) => offsetOf(line));
    const chunks: Chunk[] = [];
    for (const { start, end } of splitSpan(text, span, blockStarts)) {
      const piece = text.slice(start, end).trimEnd();
      if (piece === "") continue;
      const textStart = piece.lastIndexOf("\n", piece.search(/\S/)) + 1;
      const from = heading && chunks.length === 0 ? firstLine + heading.line : lineAt(start + textStart);
      chunks.push({ headingPath, text: piece.slice(textStart), lines: [from, lineAt(start + piece.length - 1)] });
    }
    // A heading with no text and no subsection would otherwise be in no chunk's trail.
    if (chunks.length === 0 && heading && (!next || next.level <= heading.level)) {
      return [{ headingPath, text: "", lines: [firstLine + heading.line, firstLine + heading.endLine - 1] }];
    }
    return chunks;
  });
}

function sectionsOf(blocks: readonly Block[]): Section[] {
  const sections: Section[] = [{ heading: undefined, headingPath: [], body: [] }];
  let open: Block[] = [];
  for (const block of blocks) {
    if (block.kind === "heading") {
      open = [...open.filter(({ level }) => level < block.level), block];
      sections.push({ heading: block, headingPath: open.map(({ title }) => title).filter(Boolean), body: [] });
    } else {
      sections.at(-1)?.body.push(block);
    }
  }
  return sections;
}

/** In UTF-8 bytes, which follow tokens across scripts far better than characters do. */
export const maxChunkBytes = 2000;
/** A cut that leaves less than this many characters on one side is a last resort. */
const minChunkLength = 250;
/** How much of the text after a cut decides its priority. */
const priorityLength = 24;

/** Where to cut inside one block, the most natural place first. A cut falls at the end of a match. */
const seams = [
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
 * Cuts `span` into pieces of at most `maxChunkBytes`, between blocks where it can.
 *
 * Filling each piece in turn would let one longer paragraph move every later cut, and all those chunks
 * would be embedded again. So the text picks its own cuts: the seam whose next few characters hash
 * lowest goes first, and an edit elsewhere leaves it where it was.
 */
export function splitSpan(text: string, span: TextSpan, blockStarts: readonly number[]): TextSpan[] {
  const pieces: TextSpan[] = [];
  const fits = (start: number, end: number) =>
    end - start <= maxChunkBytes && Buffer.byteLength(text.slice(start, end)) <= maxChunkBytes;
  const toCut = (at: number): Cut => ({ at, priority: priorityOf(text.slice(at, at + priorityLength)) });

  /** `level` is the seam to try once `cuts` are used up; at 0, `cuts` lie between blocks. */
  function divide(start: number, end: number, cuts: readonly Cut[], level: number): void {
    if (fits(start, end)) {
      pieces.push({ start, end });
      return;
    }
    const roomy = cuts.filter(({ at }) => at - start >= minChunkLength && end - at >= minChunkLength);
    const cut = firstInPriority(roomy.length === 0 && level === 0 ? cuts : roomy);
    const seam = seams[level];
    if (cut) {
      const position = cuts.indexOf(cut);
      divide(start, cut.at, cuts.slice(0, position), level);
      divide(cut.at, end, cuts.slice(position + 1), level);
    } else if (seam) {
      const found = Array.from(text.slice(start, end).matchAll(seam), (match) =>
        toCut(start + match.index + match[0].length),
      );
      divide(start, end, found, level + 1);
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

/** Among equals the middle one, so that repetitive text is halved and not peeled. */
function firstInPriority(cuts: readonly Cut[]): Cut | undefined {
  const lowest = cuts.reduce((least, { priority }) => Math.min(least, priority), Number.POSITIVE_INFINITY);
  const equals = cuts.filter(({ priority }) => priority === lowest);
  return equals[equals.length >>> 1];
}

function priorityOf(opening: string): number {
  let hash = 0;
  for (let at = 0; at < opening.length; at++) hash = mixHash(hash, opening.charCodeAt(at));
  return hash;
}

function isLowSurrogate(unit: number): boolean {
  return (unit & 0xfc00) === 0xdc00;
}
