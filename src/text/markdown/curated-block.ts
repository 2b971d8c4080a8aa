import { appendItems, readLines, splitKeepingLineEnds } from "./edit.ts";
import { findEnclosingFence } from "./markers.ts";

// The part of a MEMORY.md that `ams curate` writes. The rest of the file is a note like any other.

export const curatedNote = "MEMORY.md";
export const blockMarkers = { start: "<!-- ams:curated:start -->", end: "<!-- ams:curated:end -->" };

export const mayHoldCuratedBlock = (path: string) =>
  path.split("/").at(-1)?.toLowerCase() === curatedNote.toLowerCase();

/** Its lines, from 0, the end excluded. With only one of its markers, nobody can say which text is a person's. */
export function findCuratedBlock(lines: readonly string[]): { start: number; end: number } | "unpaired" | undefined {
  const [start, end] = [blockMarkers.start, blockMarkers.end].map((marker) =>
    lines.findIndex((line, at) => line.trimEnd() === marker && !findEnclosingFence(lines, 0, at)),
  ) as [number, number];
  if (start < 0 && end < 0) return undefined;
  return start >= 0 && end > start ? { start, end: end + 1 } : "unpaired";
}

function split(text: string): { before: string; block: string; after: string } | undefined {
  const found = findCuratedBlock(readLines(text).lines);
  if (typeof found !== "object") return undefined;
  const [mark = ""] = /^\uFEFF/.exec(text) ?? [];
  const lines = splitKeepingLineEnds(text.slice(mark.length));
  return {
    before: mark + lines.slice(0, found.start).join(""),
    block: lines.slice(found.start, found.end).join(""),
    after: lines.slice(found.end).join(""),
  };
}

/** With its markers, and a line feed after each line. */
export function readCuratedBlock(text: string): string | undefined {
  return split(text)?.block.replace(/\r\n?|(?<![\r\n])$/g, "\n");
}

/** Puts `block` where the old one is, or else at the end. With no `block`, removes it. */
export function setCuratedBlock(text: string, block: string | undefined): string {
  const parts = split(text);
  if (!parts) return block === undefined ? text : appendItems(text, [block]);
  if (block === undefined) return parts.before.replace(/(?<=\n)\r?\n$/, "") + parts.after;
  return parts.before + block.replaceAll("\n", /\r\n?|\n/.exec(text)?.[0] ?? "\n") + parts.after;
}
