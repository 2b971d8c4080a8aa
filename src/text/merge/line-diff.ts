import { structuredPatch } from "diff";

export interface Hunk {
  /** Where it starts in the later text, from 1. */
  line: number;
  lines: { change: "same" | "added" | "removed"; text: string }[];
}

const changeOfSign = { " ": "same", "+": "added", "-": "removed" } as const;
/** The time to compare grows with the square of this. Past it, one text is shown as replacing the other. */
const maxEditLength = 2000;

export function diffLines(before: string, after: string): Hunk[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, stripTrailingCr: true, maxEditLength });
  const signed = (sign: string, text: string) => text.match(/.*\n|.+/g)?.map((line) => sign + line.trimEnd()) ?? [];
  const hunks = patch?.hunks ?? [{ newStart: 1, lines: [...signed("-", before), ...signed("+", after)] }];
  return hunks.map(({ newStart, lines }) => ({
    line: newStart,
    lines: lines.flatMap((line) => {
      const change = changeOfSign[line[0] as keyof typeof changeOfSign];
      return change ? { change, text: line.slice(1) } : [];
    }),
  }));
}
