import { structuredPatch } from "diff";

export interface Hunk {
  /** The hunk's first line in the new text, counted from 1. */
  line: number;
  lines: { change: "same" | "added" | "removed"; text: string }[];
}

const changeBySign = { " ": "same", "+": "added", "-": "removed" } as const;
/** Diffing takes time quadratic in the number of edits. Past this many, the new text is shown as replacing the old. */
const maxEditLength = 2000;

export function diffLines(before: string, after: string): Hunk[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, stripTrailingCr: true, maxEditLength });
  const prefixLines = (sign: string, text: string) =>
    text.match(/.*\n|.+/g)?.map((line) => sign + line.trimEnd()) ?? [];
  const hunks = patch?.hunks ?? [{ newStart: 1, lines: [...prefixLines("-", before), ...prefixLines("+", after)] }];
  return hunks.map(({ newStart, lines }) => ({
    line: newStart,
    lines: lines.flatMap((line) => {
      const change = changeBySign[line[0] as keyof typeof changeBySign];
      return change ? { change, text: line.slice(1) } : [];
    }),
  }));
}
