import { AmsError } from "../platform/errors.ts";

/** Lines count from 1, and both ends are included. */
export type LineRange = readonly [first: number, last: number];

interface PageRequest {
  readonly range: LineRange;
  /** How many characters of the first line to skip. */
  readonly offset?: number;
  /** The turns of a chat, which are kept whole where there is room. */
  readonly turns: readonly LineRange[];
  readonly fits: (text: string) => boolean;
}

export interface TextPage {
  readonly lines: [number, number];
  readonly text: string;
  /** The part of the range that did not fit. */
  readonly rest?: { readonly lines: LineRange; readonly offset?: number };
}

/**
 * Returns as much of the range as fits. The page ends after a turn if it can, else after a line, else inside a line.
 */
export function cutPage(lines: readonly string[], { range, offset = 0, turns, fits }: PageRequest): TextPage {
  const turnAt = (line: number) => turns.find(([first, last]) => first <= line && line <= last);
  const textOf = (first: number, last: number) =>
    lines
      .slice(first - 1, last)
      .join("\n")
      .slice(offset);

  // The range grows to whole turns, unless the start of a long turn would push out the lines that were asked for.
  const firstTurn = offset === 0 ? turnAt(range[0]) : undefined;
  const first = firstTurn && fits(textOf(...firstTurn)) ? firstTurn[0] : range[0];
  const last = turnAt(range[1])?.[1] ?? range[1];

  const lineCount = findLargestFitting(last - first + 1, (count) => fits(textOf(first, first + count - 1)));
  const lastFitting = first + lineCount - 1;
  if (lastFitting === last) return { lines: [first, last], text: textOf(first, last) };
  if (lineCount > 0) {
    const end = turns.findLast((turn) => turn[1] >= first && turn[1] <= lastFitting)?.[1] ?? lastFitting;
    return { lines: [first, end], text: textOf(first, end), rest: { lines: [end + 1, last] } };
  }

  const text = cutLine(textOf(first, first), fits);
  return { lines: [first, first], text, rest: { lines: [first, last], offset: offset + text.length } };
}

/** Returns the longest start of the line that fits, without splitting a surrogate pair. */
function cutLine(line: string, fits: (text: string) => boolean): string {
  const startOf = (length: number) => line.slice(0, length).replace(/[\ud800-\udbff]$/, "");
  const text = startOf(findLargestFitting(line.length, (length) => fits(startOf(length))));
  if (text === "") throw new AmsError("INVALID_INPUT", "max_tokens: nothing fits in so few.", "Allow 20 or more.");
  return text;
}

/** This is an exponential search: it doubles before it bisects, so that it never measures much more text than fits. */
function findLargestFitting(max: number, fits: (count: number) => boolean): number {
  let fitting = 0;
  let tooMany = max + 1;
  while (tooMany - fitting > 1) {
    const count = tooMany > max ? Math.min(max, 2 * fitting + 1) : (fitting + tooMany) >>> 1;
    if (fits(count)) fitting = count;
    else tooMany = count;
  }
  return fitting;
}
