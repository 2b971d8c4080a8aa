import { mix } from "./piece-scanner.ts";

export interface Span {
  readonly start: number;
  readonly end: number;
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
export function splitSpan(text: string, span: Span, blockStarts: readonly number[]): Span[] {
  const pieces: Span[] = [];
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
  for (let at = 0; at < opening.length; at++) hash = mix(hash, opening.charCodeAt(at));
  return hash;
}

function isLowSurrogate(unit: number): boolean {
  return (unit & 0xfc00) === 0xdc00;
}
