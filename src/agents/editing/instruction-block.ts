import { appendParagraph, cutParagraph, lineEndOf, splice } from "./format.ts";

const [opening, closing] = ["<!-- ams:instructions:start -->", "<!-- ams:instructions:end -->"];

/** A marker that has lost its partner marks nothing, so the user's text after it is never taken for the block. */
const blockPattern = new RegExp(`^${opening}(?:(?!${opening}).)*?^${closing}`, "gms");

const rangesIn = (text: string) =>
  Array.from(text.matchAll(blockPattern), ({ index, 0: found }) => [index, index + found.length] as const);

const cutAll = (text: string, ranges: ReturnType<typeof rangesIn>) =>
  ranges.reduceRight((rest, range) => cutParagraph(rest, ...range), text);

/** One block: where the first was, else at the end. */
export function setInstructionBlock(text: string, body: string): string {
  const block = [opening, ...body.split("\n"), closing].join(lineEndOf(text));
  const [first, ...others] = rangesIn(text);
  return first ? splice(cutAll(text, others), ...first, block) : appendParagraph(text, block);
}

export const removeInstructionBlock = (text: string) => cutAll(text, rangesIn(text));
