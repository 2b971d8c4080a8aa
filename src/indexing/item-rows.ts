import type { Place } from "../ledger/layout.ts";
import { unique } from "../platform/collections.ts";
import { fingerprint } from "../platform/hash.ts";
import { typeOfFolder } from "../text/item-types.ts";
import { markdownExtension } from "../text/links.ts";
import type { Item } from "../text/note.ts";
import { termsOfText, termsOfTitle } from "../text/terms.ts";
import { tokenCounter } from "../text/tokens.ts";
import type { ChunkRow, ItemRow } from "./rows.ts";

/** Decides what an item is found by: the terms of each chunk, and the passage that the model reads. */
export function toItemRow(item: Item, place: Place): ItemRow {
  const { id, line, status, project, title, date, tags, names, links } = item;
  const type = place.tier === "knowledge" ? item.type || typeOfFolder(place.inner) || "note" : "session";
  return { key: id, line, type, status, project, title, date, tags, names, links, chunks: toChunkRows(item, place) };
}

function toChunkRows(item: Item, place: Place): ChunkRow[] {
  const countTokens = tokenCounter();
  const titleTerms = termsOfTitle(item.title);
  const labels = [place.inner.replace(markdownExtension, ""), ...item.aliases, ...item.tags];
  const labelTerms = unique(termsOfTitle(labels.join(" "))).filter((term) => !titleTerms.includes(term));

  return item.chunks.map((chunk, position) => {
    const isFirst = position === 0;
    const headings = chunk.trail.filter((heading) => heading !== item.title);
    const headingTerms = [...titleTerms, ...termsOfTitle(headings.join(" "))];
    // Listing a heading's terms twice is what makes them weigh double.
    const headTerms = [...headingTerms, ...headingTerms, ...(isFirst ? labelTerms : [])];
    const frontMatter = isFirst ? [item.description ?? "", ...item.properties] : [];
    const bodyTerms = termsOfText([chunk.text, ...frontMatter].join("\n"));
    const lead = [item.subject, ...headings, isFirst && item.description].filter(Boolean).join("\n");
    return {
      firstLine: chunk.lines[0],
      lastLine: chunk.lines[1],
      trail: headings.join("\n"),
      lead,
      text: chunk.text,
      hash: fingerprint(`${lead}\0${chunk.text}`),
      tokens: countTokens(chunk.text),
      terms: bodyTerms.text + headTerms.join(" "),
      termCount: bodyTerms.count + headTerms.length,
    };
  });
}
