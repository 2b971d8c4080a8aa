import { fingerprint } from "../../platform/hash.ts";
import type { FileLocation } from "../../store/layout.ts";
import { extractEntities } from "../../text/analysis/entities.ts";
import { isForeign } from "../../text/analysis/language.ts";
import { toOneLine } from "../../text/analysis/snippet.ts";
import type { TermLister } from "../../text/analysis/term-lists.ts";
import type { TokenCounter } from "../../text/analysis/token-counter.ts";
import { packTurnMarks } from "../../text/chat/chat-chunks.ts";
import { type DateText, toTimestamp } from "../../text/dates/calendar.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import { findCitedPaths } from "../../text/notes/citations.ts";
import { inferTypeFromFolder } from "../../text/notes/kinds.ts";
import type { Item } from "../../text/notes/note.ts";
import { toNfc } from "../../text/plain-text.ts";
import type { ChunkRow, ItemRow } from "../db/rows.ts";

export interface Tools {
  readonly lister: TermLister;
  readonly countTokens?: TokenCounter;
}

/** Decides what an item is found by: the terms of each chunk, and the passage that the model reads. */
export function toItemRow(item: Item, place: FileLocation, tools: Tools): ItemRow {
  const { id, line, status, project, pinned, digest, title, date, tags, links } = item;
  // No link spells out the user's own folder, and each name costs a row.
  const depth = place.path.split("/").length;
  const names = item.names.filter(
    (name) => name.startsWith("/") || !name.includes("memory/") || name.split("/").length <= depth,
  );
  const recorded = item.type === "document" ? item.type : "session";
  const type = place.tier === "knowledge" ? item.type || inferTypeFromFolder(place.inner) || "note" : recorded;
  const isChat = item.chunks[0]?.turns !== undefined;
  const source = place.tier === "knowledge" ? undefined : item.source;
  return {
    key: id,
    line,
    type,
    status,
    project: project && toNfc(project).toLowerCase(),
    pinned,
    digest,
    title,
    date,
    source,
    ended: isChat ? endOf(item) : undefined,
    ...(isChat ? { version: "", entities: [], details: {} } : substanceOf(item, place)),
    tags,
    names,
    links,
    chunks: isChat ? toExchangeRows(item, tools) : toChunkRows(item, place, tools),
  };
}

function substanceOf(item: Item, { tier }: FileLocation): Pick<ItemRow, "version" | "entities" | "details"> {
  const { entities: declared, ...details } = item.details;
  const text = item.chunks.map((chunk) => chunk.text).join("\n");
  const headings = item.chunks.map(({ headingPath }) => headingPath.at(-1) ?? "").join("\n");
  const named = tier === "knowledge" ? findCitedPaths(text) : [];
  return {
    version: fingerprint(`${headings}\n${text}`).slice(0, 12),
    entities: extractEntities(item.subject, text, declared),
    details: named.length > 0 ? { ...details, named } : details,
  };
}

function toChunkRows(item: Item, place: FileLocation, { lister, countTokens }: Tools): ChunkRow[] {
  const fileName = place.inner.replace(markdownExtension, "").replace(item.title, "");
  // The file name and the fields of a chat's summary are ids.
  const details = place.tier !== "knowledge" && item.source ? [] : [fileName, ...item.properties];
  const labels = [...item.aliases, ...item.tags, item.description, ...details].join("\n");

  return item.chunks.map((chunk, position) => {
    const isFirst = position === 0;
    const headings = chunk.headingPath.filter((heading) => heading !== item.title);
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
      at: place.tier === "knowledge" ? undefined : toTimestamp(item.date),
    };
  });
}

/**
 * A chat wanders from its title, and a client may change that at any time. So the title counts for the opening
 * alone, and not even there if it only repeats the first words.
 */
function toExchangeRows({ title, tags, chunks }: Item, { lister, countTokens }: Tools): ChunkRow[] {
  return chunks.map(({ text, lines, turns }, position) => {
    const lead = position === 0 && !toOneLine(text).startsWith(title.replace(/(…|\.{3})$/, "")) ? title : "";
    return {
      firstLine: lines[0],
      lastLine: lines[1],
      trail: "",
      lead,
      text,
      tokens: text ? countTokens?.(text) : 0,
      isForeign: isForeign(text),
      terms: lister.list(lead, position === 0 ? [text, ...tags].join("\n") : text),
      at: toTimestamp(turns?.[0]?.[1]),
      turns: packTurnMarks(turns ?? []),
    };
  });
}

function endOf({ chunks }: Item): DateText | undefined {
  const times = chunks.map(({ turns }) => turns?.at(-1)?.[1] ?? "");
  return times.sort().at(-1) || undefined;
}
