// Finds the two ways in which a Claude Code chat branches: a rewind within one file, and a fork into a new file.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { compareText, groupBy } from "../../../platform/collections.ts";
import { stampFromStats } from "../../../platform/fs/stamp.ts";
import { asObject, asString, asTimestamp, type JsonObject } from "../../json-values.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import type { ReadRequest } from "../../transcripts/reader.ts";
import { findFiles } from "../../transcripts/sources.ts";
import type { TurnList } from "../../transcripts/turn-list.ts";
import { findUserText, isMessage } from "./messages.ts";

/** The user can rewind to a prompt, a slash command or a shell command. */
const isRewindTarget = (row: JsonObject) => row.type === "user" && findUserText(row) !== undefined;

/**
 * Rows form a tree, and a rewind is a second prompt after the same message. No other branch counts as a rewind: parallel
 * calls branch too, and a resumed chat sometimes continues from an older row, or from no row.
 */
export class RewindTracker {
  /** Maps each row that is not a message to the message that it follows. */
  readonly #messageBefore = new Map<string, string>();
  /** Maps each message to the prompt that follows it. The key null stands for the start of the chat. */
  readonly #promptAfter = new Map<string | null, unknown>();
  #hasAnswer = false;
  #lastReplayedId: unknown;

  /** `tipIds` are the last message and the last few rows that follow it. A prompt after any of them rewinds nothing. */
  constructor(
    private readonly list: TurnList,
    public tipIds: readonly string[] = [],
  ) {}

  /** The client wrote this row a second time, so continuing from it was not the user's choice. */
  readReplay({ uuid }: JsonObject): void {
    this.#lastReplayedId = uuid ?? this.#lastReplayedId;
  }

  /** Call this for every other row, after `beginRecord`. Returns false for a prompt that does not follow the tip. */
  read(row: JsonObject): boolean {
    const id = asString(row.uuid);
    const parentId = asString(row.parentUuid);
    const previousMessage = parentId === undefined ? null : (this.#messageBefore.get(parentId) ?? parentId);
    const followsTip = parentId !== undefined && this.tipIds.includes(parentId);
    if (row.subtype === "compact_boundary") this.#promptAfter.clear();
    if (!isMessage(row) || row.isMeta) {
      if (id && previousMessage) this.#messageBefore.set(id, previousMessage);
      if (id && followsTip) this.tipIds = [...this.tipIds.slice(0, 1), ...this.tipIds.slice(1).slice(-3), id];
      return true;
    }

    const followsReplay = parentId !== undefined && parentId === this.#lastReplayedId;
    this.tipIds = id ? [id] : [];
    this.#lastReplayedId = undefined;
    this.#hasAnswer ||= row.type === "assistant";
    if (row.parentUuid === undefined || !isRewindTarget(row)) return true;
    this.list.continueFrom(previousMessage);
    if (!followsReplay && (previousMessage !== null || !this.#hasAnswer))
      this.list.rewindTo(this.#promptAfter.get(previousMessage));
    this.#promptAfter.set(previousMessage, id);
    return followsTip;
  }
}

// A fork starts with a copy of its parent's rows, with their ids and times. Only some kinds of fork name the parent.

/** Returns a function that gives the session which a row names as its source, unless that session is lost. */
export function createParentLookup(path: string, { isKnown }: ReadRequest): (row: JsonObject) => string | undefined {
  const existsBySession = new Map<string, boolean>();
  const exists = (session_id: string) =>
    existsSync(join(dirname(path), `${session_id}.jsonl`)) || isKnown?.({ agent: "claude", session_id }) === true;
  return ({ forkedFrom, isSidechain }) => {
    const parentId = asString(asObject(forkedFrom).sessionId);
    if (!parentId || isSidechain || parentId === basename(path, ".jsonl")) return undefined;
    if (!existsBySession.has(parentId)) existsBySession.set(parentId, exists(parentId));
    return existsBySession.get(parentId) ? parentId : undefined;
  };
}

/** For a fork that names no parent: maps each row that the file may have copied to the session that had it first. */
export function guessInheritedRows(path: string): Map<string, string> {
  const sessionsByRow = new Map<string, string>();
  const start = readFileStart(path);
  if (!start || start.isOriginal) return sessionsByRow;
  const relatives = groupByFirstMessage(dirname(path)).get(start.firstMessageId) ?? [];
  const olderRelatives = relatives.filter((other) => other.path !== path && compareAge(other, start) < 0);
  for (const relative of olderRelatives.sort(compareAge)) {
    tryRead(relative.path, (lines) => {
      for (const { uuid } of lines.rows())
        if (typeof uuid === "string" && !sessionsByRow.has(uuid))
          sessionsByRow.set(uuid, basename(relative.path, ".jsonl"));
    });
  }
  return sessionsByRow;
}

interface FileStart {
  readonly path: string;
  readonly firstMessageId: string;
  /** In a fork, this is later than the time of the first message. */
  readonly firstRowTime: string;
  readonly createdMs: number;
  /** The file is no younger than its first message, so that message was not copied. */
  readonly isOriginal: boolean;
}

function compareAge(a: FileStart, b: FileStart): number {
  return compareText(a.firstRowTime, b.firstRowTime) || a.createdMs - b.createdMs || compareText(a.path, b.path);
}

const folderCache = new Map<
  string,
  { stamp: string; byPath: Map<string, FileStart>; byFirstMessage: Map<string, FileStart[]> }
>();

/** Groups a folder's transcripts by their first message. The start of each file is read only once. */
function groupByFirstMessage(folder: string): Map<string, FileStart[]> {
  const stamp = stampFromStats(statSync(folder));
  const cached = folderCache.get(folder);
  if (cached?.stamp === stamp) return cached.byFirstMessage;
  const paths = findFiles(folder, /\.jsonl$/, 0);
  const starts = paths.flatMap((path) => cached?.byPath.get(path) ?? readFileStart(path) ?? []);
  const byPath = new Map(starts.map((start) => [start.path, start]));
  const byFirstMessage = groupBy(starts, ({ firstMessageId }) => firstMessageId);
  folderCache.set(folder, { stamp, byPath, byFirstMessage });
  return byFirstMessage;
}

function readFileStart(path: string): FileStart | undefined {
  return tryRead(path, (lines) => {
    let firstRowTime: string | undefined;
    for (const row of lines.rows()) {
      const at = asTimestamp(row.timestamp);
      const id = asString(row.uuid);
      firstRowTime ??= at;
      if (!isMessage(row) || !id || !at || !firstRowTime) continue;
      const createdMs = statSync(path).birthtimeMs;
      const isOriginal = firstRowTime <= at && createdMs > 0 && createdMs < Date.parse(at) + 5000;
      return { path, firstMessageId: id, firstRowTime, createdMs, isOriginal };
    }
    return undefined;
  });
}

/** Ignores a file's problems, which are reported when that file is imported itself. */
function tryRead<T>(path: string, read: (lines: JsonLines) => T): T | undefined {
  try {
    return JsonLines.open(path, {}, read);
  } catch {
    return undefined;
  }
}
