import { statSync } from "node:fs";
import { posix } from "node:path";
import { sum } from "es-toolkit";
import { fingerprint } from "../../platform/hash.ts";
import { type ChatHeader, parseChat, renderHeader, renderTurn } from "../../text/chat/chat-file.ts";
import type { ChatRef as ChatName, StoredTurn, Turn } from "../../text/chat/turn.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { decodeText } from "../../text/encoding.ts";
import { setFrontMatterFields } from "../../text/markdown/edit.ts";
import type { MemoryStore } from "../memory-store.ts";

/** One file of a chat in History. */
export interface ChatPart {
  readonly path: string;
  /** The file's whole text, including whatever a person has added by hand. */
  readonly text: string;
  readonly header: ChatHeader;
  readonly turns: readonly StoredTurn[];
}

/** A long chat continues in another file, so that a new turn costs little and no file nears the size limit. */
const maxPartChars = 400_000;
const maxImportWriteMs = 60_000;
const dayMs = 24 * 3_600_000;

export const chatFileName = (session: string) =>
  /^[a-z\d][\w-]{0,79}$/i.test(session) ? session : fingerprint(session);
const pathOfPart = (first: string, index: number) => (index === 0 ? first : first.replace(/\.md$/, `.${index + 1}.md`));

/** Finds imported chats and their summaries. An instance lists each folder once, so make a new one for each job. */
export class History {
  readonly #pathsByAgent = new Map<string, Map<string, string>>();

  constructor(private readonly store: MemoryStore) {}

  /** Returns no parts if the chat is not stored. A correct `likelyPath` saves listing the folders. */
  readParts({ agent, session_id }: ChatName, likelyPath?: string): ChatPart[] {
    const first =
      likelyPath && this.store.has(likelyPath)
        ? likelyPath
        : this.#pathsOf(agent).get(`${chatFileName(session_id)}.md`);
    const parts: ChatPart[] = [];
    for (let part = first && this.readPart(first); first && part; part = this.readPart(pathOfPart(first, parts.length)))
      parts.push(part);
    return parts;
  }

  /** Returns undefined if the file is missing or is not a chat. */
  readPart(path: string): ChatPart | undefined {
    const bytes = this.store.read(path);
    const text = bytes && decodeText(bytes).text;
    const chat = text && parseChat(text);
    return chat ? { path, text, ...chat } : undefined;
  }

  pathFor({ agent, session_id, date }: ChatName & { date: string }): string {
    const month = localDay(date).slice(0, 7).replace("-", "/");
    return this.store.userPath(`history/${agent}/${month}/${chatFileName(session_id)}.md`);
  }

  summaryPathFor({ agent, session_id, date }: ChatName & { date: string }, daysLater = 0): string {
    const day = localDay(new Date(Date.parse(date) + daysLater * dayMs).toISOString());
    return this.store.userPath(`sessions/${day.replaceAll("-", "/")}/${agent}-${chatFileName(session_id)}.md`);
  }

  /** Looks at the neighbouring days too, since the summary may have been written in another time zone. */
  findSummary(header: ChatHeader): string | undefined {
    if (Number.isNaN(Date.parse(header.date))) return undefined;
    return [0, -1, 1].map((days) => this.summaryPathFor(header, days)).find((path) => this.store.has(path));
  }

  /**
   * Parts from release 0.3.0 have no checksum. An import writes a chat together with its summary, so a part that was
   * saved well after the summary has been edited. Such a part is given a checksum that no turns match.
   */
  markHandEdits(parts: readonly ChatPart[]): ChatPart[] {
    const unchecked = parts.find(({ header }) => header.checksum === undefined);
    const summary = unchecked && this.findSummary(unchecked.header);
    const savedMs = (path: string) => statSync(this.store.absolutePath(path)).mtimeMs;
    return parts.map((part) =>
      summary && part.header.checksum === undefined && savedMs(part.path) > savedMs(summary) + maxImportWriteMs
        ? { ...part, header: { ...part.header, checksum: "edited" } }
        : part,
    );
  }

  /** Makes a chat that has just been stored known to `readParts`. */
  registerPath({ agent }: ChatName, path: string): void {
    this.#pathsOf(agent).set(posix.basename(path), path);
  }

  #pathsOf(agent: string): Map<string, string> {
    const cached = this.#pathsByAgent.get(agent);
    if (cached) return cached;
    const childrenOf = (folder: string) => this.store.list(folder).map((name) => `${folder}/${name}`);
    const years = childrenOf(this.store.userPath(`history/${agent}`));
    const files = years.flatMap(childrenOf).flatMap(childrenOf);
    const paths = new Map(files.map((path) => [posix.basename(path), path]));
    this.#pathsByAgent.set(agent, paths);
    return paths;
  }
}

export const checksumOf = (turns: readonly Turn[]) => fingerprint(turns.map(renderTurn).join("")).slice(0, 12);

/** Whether a person or `ams forget` has changed the part's turns since an import wrote them. */
export const isPartEdited = ({ header, turns }: ChatPart) =>
  header.checksum !== undefined && header.checksum !== checksumOf(turns);

export const isSameTurn = (a: Turn, b: Turn | undefined) =>
  a.text === b?.text && a.at === b.at && a.kind === b.kind && a.rewound === b.rewound;

/**
 * Plans the writes that turn `parts` into a chat with this header and these turns. `first` is the path of the first
 * part, and a write with no text removes its file. A turn that moves is written to its new file before it leaves
 * its old one.
 */
export function planChatWrites(
  parts: readonly ChatPart[],
  turns: readonly Turn[],
  { first, header }: { first: string; header: ChatHeader },
): [path: string, text: string | undefined][] {
  const groups = splitIntoParts(parts, turns);
  const changes = Array.from(
    { length: Math.max(parts.length, groups.length) },
    (_, index): [string, string | undefined] => {
      const group = groups[index];
      return [pathOfPart(first, index), group && renderPart(parts[index], group, header)];
    },
  ).filter(([, text], index) => text !== parts[index]?.text);
  return turns.length < sum(parts.map((part) => part.turns.length)) ? changes : changes.reverse();
}

/** Groups turns into files. Full parts at the start stay as they are, as long as their turns are unchanged. */
function splitIntoParts(parts: readonly ChatPart[], turns: readonly Turn[]): (readonly Turn[])[] {
  const groups: Turn[][] = [];
  let start = 0;
  let length = Number.POSITIVE_INFINITY;
  for (const part of parts.slice(0, -1)) {
    if (!part.turns.every((turn, index) => isSameTurn(turn, turns[start + index]))) break;
    groups.push([...part.turns]);
    start += part.turns.length;
  }
  for (const turn of turns.slice(start)) {
    if (length > maxPartChars) {
      groups.push([]);
      length = 0;
    }
    groups.at(-1)?.push(turn);
    length += renderTurn(turn).length;
  }
  return groups;
}

/** Keeps whatever a person has put before the first turn, and the old checksum of a part that they edited. */
function renderPart(old: ChatPart | undefined, turns: readonly Turn[], header: ChatHeader): string {
  const body = turns.map(renderTurn).join("");
  const checksum = old && isPartEdited(old) ? old.header.checksum : fingerprint(body).slice(0, 12);
  const { title, date, checksum: _, ...otherFields } = header;
  if (!old) return renderHeader({ title, date, checksum, ...otherFields }) + body;
  const head = old.text.split("\n", (old.turns[0]?.lines[0] ?? 1) - 1).join("\n");
  const { fork_of, related } = header;
  const parent = fork_of === old.header.fork_of ? {} : { fork_of, related };
  return `${setFrontMatterFields(head, { title, date, checksum, ...parent }).trimEnd()}\n${body}`;
}

/** Returns a part's text without the dropped turns. */
export function withoutTurns({ text, turns }: ChatPart, isDropped: (turn: Turn, position: number) => boolean): string {
  const lines: (string | undefined)[] = text.split("\n");
  for (const [position, turn] of turns.entries()) {
    const [first, last] = turn.lines;
    if (isDropped(turn, position)) lines.fill(undefined, lines[first - 2] === "" ? first - 2 : first - 1, last);
  }
  return lines.filter((line) => line !== undefined).join("\n");
}
