import type { TranscriptChat, TranscriptSource } from "../../agents/transcripts/reader.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import { withState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";

/** What says which project a chat is of. */
export type ChatLocation = Pick<TranscriptChat, "folder" | "origin">;

/** Raised whenever the readers would take something else from the same transcript. Every source is then read again, which repairs its chats. */
export const readersVersion = 2;

/** A chat that has been imported. If its file is gone, a person removed it. */
export interface ImportedChat extends ChatLocation {
  readonly turns: number;
  /** It has no file because nothing in it was to be kept, and not because a person removed it. */
  readonly isEmpty?: true;
  /** Not for a subagent's, which nobody carries on. */
  readonly span?: ChatSpan;
}

/** Two instants, and the branch that the client says it began on. */
export interface ChatSpan {
  readonly began: string;
  readonly ended: string;
  readonly branch?: string;
}

/** A folder whose chats were seen and left, as another project's or as too old. */
export interface SkippedFolder extends ChatLocation {
  /** From where they have not been read. */
  readonly resume?: unknown;
  /** The newest of them, if they were left for their age. */
  readonly lastAt?: string;
}

/** How far this machine has read one source into one memory. */
export interface ImportCursor extends Pick<TranscriptSource, "agent" | "path" | "stamp" | "bytes" | "modifiedMs"> {
  readonly version?: number;
  readonly resume?: unknown;
  readonly chats: Readonly<Record<string, ImportedChat>>;
  readonly passedOver: readonly SkippedFolder[];
  /** How many folders were known, if none of them fitted its hash or slug. */
  readonly foldersTried?: number;
  readonly skipped: readonly string[];
  /** Records that no reader knows, by type. */
  readonly unknown: Readonly<Record<string, number>>;
  /** Why it could not be read at all, and how often in a row that was a hang. */
  readonly failure?: { readonly reason: string; readonly hangs: number; readonly atMs?: number };
}

export function readCursors(store: MemoryStore): Map<string, ImportCursor> {
  const sql = "SELECT cursor FROM import_sources WHERE memory = ?";
  const rows = withState(store.home, (db) => statement<string>(db, sql).pluck().all(memoryKeyOf(store)));
  return new Map(rows.map((json): ImportCursor => JSON.parse(json)).map((cursor) => [cursor.path, upToDate(cursor)]));
}

/** Of a cursor that other readers left, only which chats it imported still holds. */
function upToDate(cursor: ImportCursor): ImportCursor {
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
  const memory = memoryKeyOf(store);
  withState(store.home, (db) => {
    const insert = statement(db, "INSERT OR REPLACE INTO import_sources VALUES (?, ?, ?)");
    for (const cursor of cursors) insert.run(memory, cursor.path, JSON.stringify(cursor));
  });
}

export function removeCursors(store: MemoryStore, cursors: readonly ImportCursor[]): void {
  const memory = memoryKeyOf(store);
  withState(store.home, (db) => {
    for (const { path } of cursors)
      statement(db, "DELETE FROM import_sources WHERE memory = ? AND path = ?").run(memory, path);
  });
}

/** The transcripts that hooks have named lately. */
export function readHookedTranscripts(store: MemoryStore): Pick<TranscriptSource, "agent" | "path">[] {
  const sql = "SELECT DISTINCT agent, transcript AS path FROM live_chats WHERE memory = ? AND transcript IS NOT NULL";
  return withState(store.home, (db) =>
    statement<Pick<TranscriptSource, "agent" | "path">>(db, sql).all(memoryKeyOf(store)),
  );
}
