import { posix } from "node:path";
import { uniq } from "es-toolkit";
import { fingerprint } from "../../platform/hash.ts";
import { chunkChat } from "../chat/chat-chunks.ts";
import { parseChat } from "../chat/chat-file.ts";
import { type Chunk, chunkMarkdown } from "../chunks.ts";
import { dateInPath } from "../dates/calendar.ts";
import { stripBlobs } from "../markdown/blobs.ts";
import { findCuratedBlock, mayHoldCuratedBlock } from "../markdown/curated-block.ts";
import { readFrontMatter } from "../markdown/front-matter.ts";
import {
  fileLinkNames,
  type ItemLink,
  markdownExtension,
  resolveDestination,
  resolveReference,
  toLinkName,
} from "../markdown/links.ts";
import {
  findMarkedSections,
  linesInside,
  type MarkedSection,
  markedItemId,
  parseMarkerFields,
} from "../markdown/markers.ts";
import { parseOutline } from "../markdown/outline.ts";
import { stripColours } from "../plain-text.ts";
import { fileItemId } from "./item-address.ts";
import { normaliseLabel } from "./kinds.ts";
import { everyProject, type Metadata, readMetadata } from "./metadata.ts";

// Parses a Markdown file into the items and chunks that are indexed.

/** The unit of memory: a file, or a marked section of one. */
export interface Item extends Omit<Metadata, "id" | "title" | "pinned"> {
  readonly pinned: boolean;
  readonly id: string;
  readonly title: string;
  /** The title, if the item has one. Otherwise the words of the file's name, without serial numbers. */
  readonly subject: string;
  /** Every name by which a link may refer to the item. */
  readonly names: string[];
  /** The item's first line, counted from 1. */
  readonly line: number;
  /** An item always has at least one chunk. */
  readonly chunks: Chunk[];
  /** For a marked item, a hash of everything that it was parsed from. */
  readonly digest?: string;
}

export interface ParsedNote {
  readonly items: Item[];
  /** The digests of the marked items that were skipped because they are in `NoteOptions.known`. */
  readonly unchanged: string[];
  readonly warnings: string[];
}

export interface NoteOptions {
  /** Whether item markers count in this file. */
  readonly markers: boolean;
  /** Digests from an earlier parse. With them, only the changed items of a long list are parsed again. */
  readonly known?: ReadonlySet<string>;
}

/** Parses the Markdown file that is at `path` in its repository. The file's own item, if it has one, comes first. */
export function parseNote(text: string, path: string, { markers, known }: NoteOptions): ParsedNote {
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  const lines = stripColours(text).split("\n");
  const frontMatter = readFrontMatter(lines);
  if (frontMatter.warning) warn(frontMatter.warning);
  // Lines that are not part of the body are blanked rather than removed, so that line numbers do not shift.
  lines.fill("", 0, frontMatter.lineCount);
  const curated = mayHoldCuratedBlock(path) ? findCuratedBlock(lines) : undefined;
  if (curated === "unpaired") warn("the block that `ams curate` writes has lost a marker; read as text");
  else if (curated) lines.fill("", curated.start, curated.end);

  const sections = markers && text.includes("ams:item") ? findMarkedSections(lines, warn) : [];
  const unmarked = [...lines];
  for (const { start, end } of sections) unmarked.fill("", start, end);

  const file = buildFileItem(parseBody(unmarked, 1, path), readMetadata(frontMatter.fields, path, warn), path);
  // A file that only lists items is not an item itself. Its first item takes over its names and links.
  const hasItems = sections.length > 0 || typeof curated === "object";
  const isOnlyList =
    hasItems &&
    !file.description &&
    file.properties.every((value) => value === file.project) &&
    !file.chunks.some(({ text }) => text);
  const note: ParsedNote = { items: isOnlyList ? [] : [file], unchanged: [], warnings };
  const inherited = sections.length > 0 ? JSON.stringify({ ...file, chunks: isOnlyList }) : "";
  for (const section of sections) {
    const takesFileNames = isOnlyList && section === sections[0];
    const digest = fingerprint(
      [inherited, takesFileNames, section.start, ...lines.slice(section.start, section.end)].join("\n"),
    );
    if (known?.has(digest)) {
      note.unchanged.push(digest);
      continue;
    }
    const warningsBefore = warnings.length;
    const item = buildMarkedItem(lines, section, { file, path, warn });
    note.items.push({
      ...item,
      ...(takesFileNames && { names: uniq([...item.names, ...file.names]), links: [...item.links, ...file.links] }),
      // An item with a warning gets no digest, so that it is parsed, and the warning repeated, every time.
      ...(warnings.length === warningsBefore && { digest }),
    });
  }
  return note;
}

const sessionSummary = /^(users\/[^/]+|shared)\/memory\/sessions\/(?!documents\/)/;

interface Body {
  readonly heading: string | undefined;
  readonly chunks: Chunk[];
  readonly links: ItemLink[];
  readonly tags: string[];
}

function parseBody(lines: readonly string[], firstLine: number, path: string): Body {
  const text = stripBlobs(lines.join("\n"));
  const { blocks, links, wikiLinks, hashtags } = parseOutline(text);
  // A session's title is the text that a person typed, so `__init__` in it is not emphasis.
  const [first] = blocks;
  const rawTitle =
    sessionSummary.test(path) && first?.level === 1 && /^# +(.*\S)/.exec(text.split("\n", first.line + 1).at(-1) ?? "");
  if (first && rawTitle) blocks[0] = { ...first, title: rawTitle[1] ?? "" };
  const heading = blocks.find(({ kind }) => kind === "heading");
  // A lower-level heading is the title only if it is first and has no sibling. `## Context` is usually just a section.
  const isTitle =
    heading?.level === 1 ||
    (heading === blocks[0] && !blocks.some((block) => block !== heading && block.level === heading?.level));
  const names = [
    ...links.flatMap((destination) => resolveDestination(destination, path) ?? []),
    ...wikiLinks.map((reference) => resolveReference(reference, path)),
  ];
  return {
    heading: (isTitle && heading?.title) || undefined,
    chunks: chunkMarkdown(text, blocks, firstLine),
    links: names.map((name) => ({ kind: "link", name })),
    tags: hashtags.map(normaliseLabel),
  };
}

function buildFileItem(body: Body, metadata: Metadata, path: string): Item {
  const fileName = posix.basename(path).replace(markdownExtension, "").normalize("NFC");
  const title = metadata.title ?? body.heading;
  const id = fileItemId(path);
  const otherNames = [id, metadata.id ?? "", title ?? "", ...metadata.aliases].map(toLinkName);
  return {
    description: metadata.description,
    aliases: metadata.aliases,
    properties: metadata.properties,
    ...(metadata.source && { source: metadata.source }),
    id,
    title: title ?? fileName,
    subject: title ?? extractWords(fileName),
    type: metadata.type,
    status: metadata.status,
    project: metadata.project === everyProject ? undefined : metadata.project,
    pinned: metadata.pinned ?? false,
    details: metadata.details,
    date: metadata.date ?? dateInPath(path),
    tags: uniq([...metadata.tags, ...body.tags]),
    names: uniq([...fileLinkNames(path), ...otherNames]).filter(Boolean),
    links: [...metadata.links, ...body.links],
    line: 1,
    chunks: body.chunks.length > 0 ? body.chunks : [{ headingPath: [], text: "", lines: [1, 1] }],
  };
}

function extractWords(fileName: string): string {
  return fileName
    .split(/[\s._-]+/)
    .filter((word) => /^(\p{L}{3,}|[^\p{ASCII}]+)$/u.test(word))
    .join(" ");
}

function buildMarkedItem(
  lines: readonly string[],
  section: MarkedSection,
  { file, path, warn }: { file: Item; path: string; warn: (message: string) => void },
): Item {
  const { start, end } = section;
  const fields = parseMarkerFields(section);
  if (!fields) warn(`line ${start + 1}: the item's marker is not a JSON object`);
  const body = parseBody(linesInside(lines, section), start + 1, path);
  const metadata = readMetadata(fields ?? new Map(), path, warn);
  const id = markedItemId(lines, section, path);
  const title = metadata.title ?? body.heading;
  // Of the file's details, only the expiry is inherited. An approved item (one with `by`) does not inherit even that:
  // it lasts as long as its reviewer was told.
  const { expires_at } = fields?.has("by") || fields?.has("expires_at") ? metadata.details : file.details;
  return {
    description: metadata.description,
    aliases: metadata.aliases,
    properties: metadata.properties,
    id,
    title: title ?? file.title,
    subject: title ?? file.subject,
    type: metadata.type ?? file.type,
    status: metadata.status ?? file.status,
    date: metadata.date ?? file.date,
    project: metadata.project === everyProject ? undefined : (metadata.project ?? file.project),
    pinned: metadata.pinned ?? file.pinned,
    details: { ...(expires_at && { expires_at }), ...metadata.details },
    tags: uniq([...file.tags, ...metadata.tags, ...body.tags]),
    names: uniq([id, title ?? "", ...metadata.aliases].map(toLinkName)).filter(Boolean),
    links: [...metadata.links, ...body.links],
    line: start + 1,
    chunks: body.chunks.length > 0 ? body.chunks : [{ headingPath: [], text: "", lines: [start + 1, end] }],
  };
}

/**
 * Parses an imported chat as one item, or returns undefined for any other file. The turns are not read as Markdown, so
 * they create no links, tags or headings.
 */
export function parseChatNote(text: string, path: string): ParsedNote | undefined {
  const chat = parseChat(text);
  if (!chat) return undefined;
  const warnings: string[] = [];
  const metadata = readMetadata(chat.fields, path, (message) => void warnings.push(message));
  const chunks = chunkChat(
    chat.turns.map((turn) => ({ ...turn, text: stripBlobs(turn.text) })),
    metadata.date ?? "",
  );
  const date = metadata.date ?? (chunks[0]?.turns?.[0]?.[1] || undefined);
  const item = buildFileItem({ heading: undefined, chunks, links: [], tags: [] }, { ...metadata, date }, path);
  const names = uniq([...item.names, toLinkName(chat.header.session_id)]);
  return { items: [{ ...item, names, properties: [] }], unchanged: [], warnings };
}
