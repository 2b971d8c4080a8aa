import { appendItems, readLines, splitKeepingLineEnds } from "./edit.ts";
import { findEnclosingFence } from "./markers.ts";

// Reads and replaces the block of a MEMORY.md that `ams curate` writes. The rest of the file is an ordinary note.

export const curatedNote = "MEMORY.md";
export const blockMarkers = { start: "<!-- ams:curated:start -->", end: "<!-- ams:curated:end -->" };

export const mayHoldCuratedBlock = (path: string) =>
  path.split("/").at(-1)?.toLowerCase() === curatedNote.toLowerCase();

/**
 * Returns the block's lines, counted from 0 with `end` exclusive. Returns "unpaired" if a marker is missing, since it
 * is then unknown which text a person wrote.
 */
export function findCuratedBlock(lines: readonly string[]): { start: number; end: number } | "unpaired" | undefined {
  const [start, end] = [blockMarkers.start, blockMarkers.end].map((marker) =>
    lines.findIndex((line, at) => line.trimEnd() === marker && !findEnclosingFence(lines, 0, at)),
  ) as [number, number];
  if (start < 0 && end < 0) return undefined;
  return start >= 0 && end > start ? { start, end: end + 1 } : "unpaired";
}

function splitAroundBlock(text: string): { before: string; block: string; after: string } | undefined {
  const range = findCuratedBlock(readLines(text).lines);
  if (typeof range !== "object") return undefined;
  const [bom = ""] = /^\uFEFF/.exec(text) ?? [];
  const lines = splitKeepingLineEnds(text.slice(bom.length));
  return {
    before: bom + lines.slice(0, range.start).join(""),
    block: lines.slice(range.start, range.end).join(""),
    after: lines.slice(range.end).join(""),
  };
}

/** Returns the block with its markers, and with a line feed after every line. */
export function readCuratedBlock(text: string): string | undefined {
  return splitAroundBlock(text)?.block.replace(/\r\n?|(?<![\r\n])$/g, "\n");
}

/** Replaces the block, or appends it if the file has none. If `block` is undefined, removes the block. */
export function setCuratedBlock(text: string, block: string | undefined): string {
  const parts = splitAroundBlock(text);
  if (!parts) return block === undefined ? text : appendItems(text, [block]);
  if (block === undefined) return parts.before.replace(/(?<=\n)\r?\n$/, "") + parts.after;
  return parts.before + block.replaceAll("\n", /\r\n?|\n/.exec(text)?.[0] ?? "\n") + parts.after;
}
