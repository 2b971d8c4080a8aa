import { AmsError } from "../platform/errors.ts";

/** From 1, inclusive. */
export type Lines = readonly [first: number, last: number];

interface PageRequest {
  readonly wanted: Lines;
  /** Characters of the first line to pass over. */
  readonly offset?: number;
  /** Of a chat. They are kept whole where there is room. */
  readonly turns: readonly Lines[];
  readonly fits: (text: string) => boolean;
}

export interface Page {
  readonly lines: [number, number];
  readonly text: string;
  /** What was wanted and did not fit. */
  readonly rest?: { readonly lines: Lines; readonly offset?: number };
}

/** As much of the wanted lines as fits. It ends with a turn if it can, else with a line, else inside one. */
export function pageOf(lines: readonly string[], { wanted, offset = 0, turns, fits }: PageRequest): Page {
  const turnAt = (line: number) => turns.find(([first, last]) => first <= line && line <= last);
  const textOf = (first: number, last: number) =>
    lines
      .slice(first - 1, last)
      .join("\n")
      .slice(offset);
  const last = turnAt(wanted[1])?.[1] ?? wanted[1];
  // The start of a long turn must not push out the lines that were asked for.
  const opened = offset === 0 ? turnAt(wanted[0]) : undefined;
  const first = opened && fits(textOf(...opened)) ? opened[0] : wanted[0];

  const fitting = first - 1 + mostThatFit(last - first + 1, (count) => fits(textOf(first, first + count - 1)));
  if (fitting === last) return { lines: [first, last], text: textOf(first, last) };
  if (fitting >= first) {
    const end = turns.findLast((turn) => turn[1] >= first && turn[1] <= fitting)?.[1] ?? fitting;
    return { lines: [first, end], text: textOf(first, end), rest: { lines: [end + 1, last] } };
  }

  const line = textOf(first, first);
  const startOf = (length: number) => line.slice(0, length).replace(/[\ud800-\udbff]$/, "");
  const text = startOf(mostThatFit(line.length, (length) => fits(startOf(length))));
  if (text === "") throw new AmsError("INVALID_INPUT", "max_tokens: nothing fits in so few.", "Allow 20 or more.");
  return { lines: [first, first], text, rest: { lines: [first, last], offset: offset + text.length } };
}

/** It doubles before it bisects, so that it never measures much more than fits. */
function mostThatFit(most: number, fits: (count: number) => boolean): number {
  let [fitting, tooMany] = [0, most + 1];
  while (tooMany - fitting > 1) {
    const count = tooMany > most ? Math.min(most, 2 * fitting + 1) : (fitting + tooMany) >>> 1;
    if (fits(count)) fitting = count;
    else tooMany = count;
  }
  return fitting;
}
