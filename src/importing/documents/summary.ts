import { groupBy } from "../../platform/collections.ts";
import { makeSnippet } from "../../text/analysis/snippet.ts";
import type { Passage } from "./blocks.ts";
import type { ProjectDocument } from "./document.ts";

const [summaryLength, minPerSection, maxPerSection, maxSections] = [4000, 120, 700, 60];

/** Its title, and the start of each section. Empty if the document says nothing. */
export function summaryOf({ path, title, description, passages }: ProjectDocument): string {
  const telling = passages.filter(({ text }) => !/^@\S+$/.test(text)); // an agent's way to include a file
  if (telling.length === 0 && !description) return "";
  const sections = [...groupBy(telling, ({ headings }) => headings.join(" › "))];
  const share = Math.min(maxPerSection, Math.max(minPerSection, summaryLength / sections.length));
  const shown = sections
    .slice(0, maxSections)
    .flatMap(([heading, inside]) => [heading && `## ${heading}`, startOf(inside, heading ? share : maxPerSection)]);
  const others = sections.slice(maxSections).map(([, [first]]) => first?.headings.at(-1));
  const rest = others.length > 0 && `## Other sections\n\n${quote(others.join("; "), summaryLength)}`;
  const opening = [`# ${title}`, `Summary of \`${path}\`.`, description && quote(description, maxPerSection)];
  return [...opening, ...shown, rest].filter(Boolean).join("\n\n");
}

/** Prose before code, since it says what the code is for. */
function startOf(passages: readonly Passage[], length: number): string {
  const prose = passages.filter(({ kind }) => kind !== "code");
  const texts = (prose.length > 0 ? prose : passages).slice(0, 40).map(({ text }) => text);
  return quote(
    texts
      .map((text) => (/[.!?:;。！？：；]$/.test(text) ? text : `${text};`))
      .join(" ")
      .replace(/;$/, ""),
    length,
  );
}

const quote = (text: string, length: number) => `> ${makeSnippet(text, new Map(), Math.floor(length))}`;
