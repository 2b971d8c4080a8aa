import { clamp } from "es-toolkit";
import { groupBy } from "../../platform/collections.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import type { DocumentBlock } from "./blocks.ts";
import type { ProjectDocument } from "./document.ts";

/** The sections share this many characters, within the limits for each. */
const targetLength = 4000;
const minSectionLength = 120;
const maxSectionLength = 700;
const maxSections = 60;
const maxBlocksPerSection = 40;

/** Renders the document's title and the start of each section. Returns "" if the document says nothing. */
export function summarizeDocument({ path, title, description, blocks }: ProjectDocument): string {
  // A line such as `@AGENTS.md` only tells an agent to include another file.
  const content = blocks.filter(({ text }) => !/^@\S+$/.test(text));
  if (content.length === 0 && !description) return "";
  const sections = [...groupBy(content, ({ headings }) => headings.join(" › "))];
  const sectionLength = clamp(targetLength / sections.length, minSectionLength, maxSectionLength);

  const paragraphs = [`# ${title}`, `Summary of \`${path}\`.`];
  if (description) paragraphs.push(toBlockquote(description, maxSectionLength));
  for (const [heading, sectionBlocks] of sections.slice(0, maxSections)) {
    if (heading) paragraphs.push(`## ${heading}`);
    paragraphs.push(toBlockquote(joinBlocks(sectionBlocks), heading ? sectionLength : maxSectionLength));
  }
  const otherHeadings = sections.slice(maxSections).map(([, [firstBlock]]) => firstBlock?.headings.at(-1));
  if (otherHeadings.length > 0)
    paragraphs.push("## Other sections", toBlockquote(otherHeadings.join("; "), targetLength));
  return paragraphs.join("\n\n");
}

/** Code is used only if the section has no prose, since the prose says what the code is for. */
function joinBlocks(blocks: readonly DocumentBlock[]): string {
  const prose = blocks.filter(({ kind }) => kind !== "code");
  return (prose.length > 0 ? prose : blocks)
    .slice(0, maxBlocksPerSection)
    .map(({ text }) => (/[.!?:;。！？：；]$/.test(text) ? text : `${text};`))
    .join(" ")
    .replace(/;$/, "");
}

const toBlockquote = (text: string, maxLength: number) => `> ${makeSnippet(text, new Map(), Math.floor(maxLength))}`;
