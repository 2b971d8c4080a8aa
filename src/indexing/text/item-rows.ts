// Decides what an item is found by: the terms of each chunk, and the text that the embedding model reads.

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

export interface TextAnalyzers {
  readonly lister: TermLister;
  readonly countTokens?: TokenCounter;
}

export function toItemRow(item: Item, location: FileLocation, analyzers: TextAnalyzers): ItemRow {
  const isChat = item.chunks[0]?.turns !== undefined;
  const { version, entities, details } = isChat
    ? { version: "", entities: [], details: {} }
    : analyzeNote(item, location);
  return {
    key: item.id,
    line: item.line,
    type: chooseType(item, location),
    status: item.details.retired_at ? "retired" : item.status,
    project: item.project && toNfc(item.project).toLowerCase(),
    pinned: item.pinned,
    digest: item.digest,
    title: item.title,
    date: item.date,
    source: location.tier === "knowledge" ? undefined : item.source,
    ended: isChat ? lastTurnTime(item) : undefined,
    version,
    entities,
    details,
    tags: item.tags,
    names: selectLinkNames(item, location),
    links: item.links,
    chunks: isChat ? toChatChunkRows(item, analyzers) : toNoteChunkRows(item, location, analyzers),
  };
}

function chooseType({ type }: Item, location: FileLocation): string {
  if (location.tier === "knowledge") return type || inferTypeFromFolder(location.inner) || "note";
  return type === "document" ? type : "session";
}

/** Drops the names that spell out the user's own folder. No link does that, and each name costs a row. */
function selectLinkNames({ names }: Item, location: FileLocation): string[] {
  const depth = location.path.split("/").length;
  return names.filter((name) => name.startsWith("/") || !name.includes("memory/") || name.split("/").length <= depth);
}

function analyzeNote(item: Item, { tier }: FileLocation): Pick<ItemRow, "version" | "entities" | "details"> {
  const { entities: declaredEntities, ...details } = item.details;
  const text = item.chunks.map((chunk) => chunk.text).join("\n");
  const headings = item.chunks.map(({ headingPath }) => headingPath.at(-1) ?? "").join("\n");
  const citedPaths = tier === "knowledge" ? findCitedPaths(text) : [];
  return {
    version: fingerprint(`${headings}\n${text}`).slice(0, 12),
    entities: extractEntities(item.subject, text, declaredEntities),
    details: citedPaths.length > 0 ? { ...details, named: citedPaths } : details,
  };
}

function toNoteChunkRows(item: Item, location: FileLocation, { lister, countTokens }: TextAnalyzers): ChunkRow[] {
  const fileName = location.inner.replace(markdownExtension, "").replace(item.title, "");
  // The file name and the fields of a chat's summary are only ids, so they are not searchable.
  const isChatSummary = location.tier !== "knowledge" && item.source;
  const fields = isChatSummary ? [] : [fileName, ...item.properties];
  const metadata = [...item.aliases, ...item.tags, item.description, ...fields].join("\n");

  return item.chunks.map((chunk, position) => {
    const isFirst = position === 0;
    const headings = chunk.headingPath.filter((heading) => heading !== item.title);
    const lead = [item.subject, ...headings, isFirst && item.description].filter(Boolean).join("\n");
    return {
      firstLine: chunk.lines[0],
      lastLine: chunk.lines[1],
      headingPath: headings.join("\n"),
      lead,
      text: chunk.text,
      tokens: chunk.text ? countTokens?.(chunk.text) : 0,
      isForeign: isForeign(chunk.text || lead),
      terms: lister.list([item.title, ...headings].join("\n"), isFirst ? `${chunk.text}\n${metadata}` : chunk.text),
      at: location.tier === "knowledge" ? undefined : toTimestamp(item.date),
    };
  });
}

/**
 * A chat drifts away from its title, and a client may change the title at any time. So the title counts only for the
 * first chunk, and not even there if it just repeats the chunk's first words.
 */
function toChatChunkRows({ title, tags, chunks }: Item, { lister, countTokens }: TextAnalyzers): ChunkRow[] {
  const titleWords = title.replace(/(…|\.{3})$/, "");
  return chunks.map(({ text, lines, turns }, position) => {
    const isFirst = position === 0;
    const lead = isFirst && !toOneLine(text).startsWith(titleWords) ? title : "";
    return {
      firstLine: lines[0],
      lastLine: lines[1],
      headingPath: "",
      lead,
      text,
      tokens: text ? countTokens?.(text) : 0,
      isForeign: isForeign(text),
      terms: lister.list(lead, isFirst ? [text, ...tags].join("\n") : text),
      at: toTimestamp(turns?.[0]?.[1]),
      turns: packTurnMarks(turns ?? []),
    };
  });
}

function lastTurnTime({ chunks }: Item): DateText | undefined {
  const times = chunks.map(({ turns }) => turns?.at(-1)?.[1] ?? "");
  return times.sort().at(-1) || undefined;
}
