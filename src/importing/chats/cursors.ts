// A cursor records how far this machine has read one source. Cursors are stored as JSON, so their keys must not be
// renamed.

import type { TranscriptChat, TranscriptSource } from "../../agents/transcripts/reader.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import { withState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";

/** The fields that decide which project a chat belongs to. */
export type ChatLocation = Pick<TranscriptChat, "folder" | "origin">;

/**
 * Raise this whenever the readers would take something else from the same transcript. Every source is then read again,
 * which repairs its chats.
 */
const readersVersion = 2;

/** A chat that has been imported. If its file is gone, a person removed it. */
export interface ImportedChat extends ChatLocation {
  readonly turns: number;
  /** Set if the chat has no file because it had nothing to keep, and not because a person removed the file. */
  readonly isEmpty?: true;
  /** A subagent's chat has no span, because nobody continues it. */
  readonly span?: ChatSpan;
}

/** When a chat began and ended, and the branch that its client says it began on. */
export interface ChatSpan {
  readonly began: string;
  readonly ended: string;
  readonly branch?: string;
}

/** A working folder whose chats were skipped, because they are another project's or are too old. */
export interface SkippedFolder extends ChatLocation {
  /** The position in the source from which the folder's chats are unread. */
  readonly resume?: unknown;
  /** When the newest of the chats ended, if they were skipped for their age. */
  readonly lastAt?: string;
}

/** Why a source could not be read at all. */
export interface SourceFailure {
  readonly reason: string;
  /** How many times in a row reading the source has timed out. */
  readonly hangs: number;
  readonly atMs?: number;
}

export interface ImportCursor extends Pick<TranscriptSource, "agent" | "path" | "stamp" | "bytes" | "modifiedMs"> {
  readonly version?: number;
  /** Where the next read starts. Only the source's reader understands this value. */
  readonly resume?: unknown;
  /** The source's imported chats, by id. */
  readonly chats: Readonly<Record<string, ImportedChat>>;
  /** The folders whose chats were skipped. skip-lists.ts explains this field and the next. */
  readonly passedOver: readonly SkippedFolder[];
  /** How many folders were known, if none of them matched a chat's hash or slug. */
  readonly foldersTried?: number;
  /** Why single records could not be read. */
  readonly skipped: readonly string[];
  /** The number of records of each type that the reader does not know. */
  readonly unknown: Readonly<Record<string, number>>;
  readonly failure?: SourceFailure;
}

/** Returns the cursors by the path of their source. */
export function readCursors(store: MemoryStore): Map<string, ImportCursor> {
  const sql = "SELECT cursor FROM import_sources WHERE memory = ?";
  const rows = withState(store.home, (db) => statement<string>(db, sql).pluck().all(memoryKeyOf(store)));
  const cursors = rows.map((json) => migrateCursor(JSON.parse(json)));
  return new Map(cursors.map((cursor) => [cursor.path, cursor]));
}

/**
 * A cursor from another version of the readers loses its positions, and keeps only which chats were imported or
 * skipped.
 */
function migrateCursor(cursor: ImportCursor): ImportCursor {
  if (cursor.version === readersVersion) return cursor;
  return {
    ...blankCursor(cursor),
    chats: cursor.chats,
    passedOver: cursor.passedOver.map(({ folder, lastAt }) => ({ folder, lastAt })),
  };
}

export function blankCursor({ agent, path, bytes, modifiedMs }: Omit<TranscriptSource, "format">): ImportCursor {
  return {
    version: readersVersion,
    agent,
    path,
    bytes,
    modifiedMs,
    stamp: "",
    chats: {},
    passedOver: [],
    skipped: [],
    unknown: {},
  };
}

export function saveCursors(store: MemoryStore, cursors: readonly ImportCursor[]): void {
  const memoryKey = memoryKeyOf(store);
  withState(store.home, (db) => {
    const insert = statement(db, "INSERT OR REPLACE INTO import_sources VALUES (?, ?, ?)");
    for (const cursor of cursors) insert.run(memoryKey, cursor.path, JSON.stringify(cursor));
  });
}

export function removeCursors(store: MemoryStore, cursors: readonly ImportCursor[]): void {
  const memoryKey = memoryKeyOf(store);
  withState(store.home, (db) => {
    const remove = statement(db, "DELETE FROM import_sources WHERE memory = ? AND path = ?");
    for (const { path } of cursors) remove.run(memoryKey, path);
  });
}

/** A transcript that a recent hook event named. */
export type HookedTranscript = Pick<TranscriptSource, "agent" | "path">;

export function readHookedTranscripts(store: MemoryStore): HookedTranscript[] {
  const sql = "SELECT DISTINCT agent, transcript AS path FROM live_chats WHERE memory = ? AND transcript IS NOT NULL";
  return withState(store.home, (db) => statement<HookedTranscript>(db, sql).all(memoryKeyOf(store)));
}
