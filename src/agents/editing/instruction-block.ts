// AMS's marked block in a Markdown file of instructions, such as AGENTS.md.
import { appendParagraph, cutParagraph, detectLineEnd, spliceText } from "./format.ts";

const startMarker = "<!-- ams:instructions:start -->";
const endMarker = "<!-- ams:instructions:end -->";

/** A start marker without its end marker matches nothing, so the user's text after it is never taken for the block. */
const blockPattern = new RegExp(`^${startMarker}(?:(?!${startMarker}).)*?^${endMarker}`, "gms");

type Range = readonly [start: number, end: number];

function findBlocks(text: string): Range[] {
  return Array.from(text.matchAll(blockPattern), (match) => [match.index, match.index + match[0].length]);
}

function cutBlocks(text: string, blocks: readonly Range[]): string {
  return blocks.reduceRight((rest, block) => cutParagraph(rest, ...block), text);
}

/** Leaves exactly one block: in the place of the first old block, or else at the end. */
export function setInstructionBlock(text: string, body: string): string {
  const block = [startMarker, ...body.split("\n"), endMarker].join(detectLineEnd(text));
  const [first, ...copies] = findBlocks(text);
  return first ? spliceText(cutBlocks(text, copies), ...first, block) : appendParagraph(text, block);
}

export const removeInstructionBlock = (text: string) => cutBlocks(text, findBlocks(text));
