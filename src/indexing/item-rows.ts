import type { Place } from "../ledger/layout.ts";
import { typeOfFolder } from "../text/item-types.ts";
import { isForeign } from "../text/language.ts";
import { markdownExtension } from "../text/links.ts";
import type { Item } from "../text/note.ts";
import type { TermLister } from "../text/term-lists.ts";
import type { TokenCounter } from "../text/tokens.ts";
import type { ChunkRow, ItemRow } from "./rows.ts";

export interface Tools {
  readonly lister: TermLister;
  readonly countTokens?: TokenCounter;
}

/** Decides what an item is found by: the terms of each chunk, and the passage that the model reads. */
export function toItemRow(item: Item, place: Place, tools: Tools): ItemRow {
  const { id, line, status, project, pinned, digest, title, date, tags, links } = item;
  // No link spells out the user's own folder, and each name costs a row.
  const depth = place.path.split("/").length;
  const names = item.names.filter(
    (name) => name.startsWith("/") || !name.includes("memory/") || name.split("/").length <= depth,
  );
  const type = place.tier === "knowledge" ? item.type || typeOfFolder(place.inner) || "note" : "session";
  return {
    key: id,
    line,
    type,
    status,
    project: project?.toLowerCase(),
    pinned,
    digest,
    title,
    date,
    tags,
    names,
    links,
    chunks: toChunkRows(item, place, tools),
  };
}

function toChunkRows(item: Item, place: Place, { lister, countTokens }: Tools): ChunkRow[] {
  const fileName = place.inner.replace(markdownExtension, "").replace(item.title, "");
  const labels = [fileName, ...item.aliases, ...item.tags, item.description, ...item.properties].join("\n");

  return item.chunks.map((chunk, position) => {
    const isFirst = position === 0;
    const headings = chunk.trail.filter((heading) => heading !== item.title);
    const lead = [item.subject, ...headings, isFirst && item.description].filter(Boolean).join("\n");
    return {
      firstLine: chunk.lines[0],
      lastLine: chunk.lines[1],
      trail: headings.join("\n"),
      lead,
      text: chunk.text,
      tokens: chunk.text ? countTokens?.(chunk.text) : 0,
      isForeign: isForeign(chunk.text || lead),
      terms: lister.list([item.title, ...headings].join("\n"), isFirst ? `${chunk.text}\n${labels}` : chunk.text),
    };
  });
}
