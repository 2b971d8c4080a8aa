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

/** The unit of memory: a file, or a marked section of one. */
export interface Item extends Omit<Metadata, "id" | "title" | "pinned"> {
  readonly pinned: boolean;
  readonly id: string;
  readonly title: string;
  /** What it is about, in words: its title, less anything that is only a file's serial number. */
  readonly subject: string;
  /** Everything that a link may call it. */
  readonly names: string[];
  /** Where it starts, from 1. */
  readonly line: number;
  /** At least one. */
  readonly chunks: Chunk[];
  /** Of a marked item: it stands for all that the item was made from. */
  readonly digest?: string;
}

export interface ParsedNote {
  readonly items: Item[];
  /** The digests of the marked items that were left unread because they are known. */
  readonly unchanged: string[];
  readonly warnings: string[];
}

export interface NoteOptions {
  readonly markers: boolean;
  /** Digests from an earlier reading. With them, a long list of items costs only those that changed. */
  readonly known?: ReadonlySet<string>;
}

/** Reads the Markdown file at `path` in its repository. The file's own item, if it has one, comes first. */
export function parseNote(text: string, path: string, { markers, known }: NoteOptions): ParsedNote {
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  const lines = stripColours(text).split("\n");
  const frontMatter = readFrontMatter(lines);
  if (frontMatter.warning) warn(frontMatter.warning);
  // Lines that belong elsewhere are blanked, not removed, so that line numbers stay true.
  lines.fill("", 0, frontMatter.lineCount);
  const curated = mayHoldCuratedBlock(path) ? findCuratedBlock(lines) : undefined;
  if (curated === "unpaired") warn("the block that `ams curate` writes has lost a marker; read as text");
  else if (curated) lines.fill("", curated.start, curated.end);

  const sections = markers && text.includes("ams:item") ? findMarkedSections(lines, warn) : [];
  const unmarked = [...lines];
  for (const { start, end } of sections) unmarked.fill("", start, end);

  const file = fileItem(readBody(unmarked, 1, path), readMetadata(frontMatter.fields, path, warn), path);
  // A file that is only a list of items is no search hit itself, and its first item answers to its names.
  const isList = sections.length > 0 || typeof curated === "object";
  const isHollow =
    isList &&
    !file.description &&
    file.properties.every((value) => value === file.project) &&
    !file.chunks.some(({ text }) => text);
  const note: ParsedNote = { items: isHollow ? [] : [file], unchanged: [], warnings };
  const inherited = sections.length > 0 ? JSON.stringify({ ...file, chunks: isHollow }) : "";
  for (const section of sections) {
    const standsForFile = isHollow && section === sections[0];
    const digest = fingerprint(
      [inherited, standsForFile, section.start, ...lines.slice(section.start, section.end)].join("\n"),
    );
    if (known?.has(digest)) {
      note.unchanged.push(digest);
      continue;
    }
    const earlier = warnings.length;
    const item = markedItem(lines, section, { file, path, warn });
    note.items.push({
      ...item,
      ...(standsForFile && { names: uniq([...item.names, ...file.names]), links: [...item.links, ...file.links] }),
      // One with a warning is read each time, so that the warning is too.
      ...(warnings.length === earlier && { digest }),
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

function readBody(lines: readonly string[], firstLine: number, path: string): Body {
  const text = stripBlobs(lines.join("\n"));
  const { blocks, links, wikiLinks, hashtags } = parseOutline(text);
  // A session's title is what a person typed, in which `__init__` is no emphasis.
  const [first] = blocks;
  const typed =
    sessionSummary.test(path) && first?.level === 1 && /^# +(.*\S)/.exec(text.split("\n", first.line + 1).at(-1) ?? "");
  if (first && typed) blocks[0] = { ...first, title: typed[1] ?? "" };
  const heading = blocks.find(({ kind }) => kind === "heading");
  // `## Context` is the first of several sections; a lone heading at the top names the whole.
  const namesTheWhole =
    heading?.level === 1 ||
    (heading === blocks[0] && !blocks.some((block) => block !== heading && block.level === heading?.level));
  const names = [
    ...links.flatMap((destination) => resolveDestination(destination, path) ?? []),
    ...wikiLinks.map((reference) => resolveReference(reference, path)),
  ];
  return {
    heading: (namesTheWhole && heading?.title) || undefined,
    chunks: chunkMarkdown(text, blocks, firstLine),
    links: names.map((name) => ({ kind: "link", name })),
    tags: hashtags.map(normaliseLabel),
  };
}

export function fileItem(body: Body, metadata: Metadata, path: string): Item {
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
    subject:
      title ??
      fileName
        .split(/[\s._-]+/)
        .filter((word) => /^(\p{L}{3,}|[^\p{ASCII}]+)$/u.test(word))
        .join(" "),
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

function markedItem(
  lines: readonly string[],
  section: MarkedSection,
  { file, path, warn }: { file: Item; path: string; warn: (message: string) => void },
): Item {
  const { start, end } = section;
  const fields = parseMarkerFields(section);
  if (!fields) warn(`line ${start + 1}: the item's marker is not a JSON object`);
  const body = readBody(linesInside(lines, section), start + 1, path);
  const metadata = readMetadata(fields ?? new Map(), path, warn);
  const id = markedItemId(lines, section, path);
  const title = metadata.title ?? body.heading;
  // The file's other details are about its own text. What was approved lasts as long as its reviewer was shown.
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
 * Reads an imported conversation as one item; undefined for any other file. What was said is not taken
 * for Markdown, so it makes no link, tag or heading.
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
  const item = fileItem({ heading: undefined, chunks, links: [], tags: [] }, { ...metadata, date }, path);
  const names = uniq([...item.names, toLinkName(chat.header.session_id)]);
  return { items: [{ ...item, names, properties: [] }], unchanged: [], warnings };
}
