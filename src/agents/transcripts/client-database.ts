import { isRecord } from "../../platform/collections.ts";
import { systemCodeOf } from "../../platform/errors.ts";
import {
  type Database,
  isBusyError,
  isCorruptionError,
  openReadOnly,
  selectValue,
} from "../../platform/sqlite/connection.ts";
import type { JsonObject } from "../json-values.ts";
import { maxRecordMegabytes } from "./json-lines.ts";
import type { ReadRequest, TranscriptSource } from "./reader.ts";
import { type OnSkippedPath, statSource } from "./sources.ts";

const timeoutMs = 1000;

/** Its newest rows may be only in its log. */
export function databaseAt(
  place: Pick<TranscriptSource, "agent" | "format" | "path">,
  skip: OnSkippedPath,
): TranscriptSource[] {
  return statSource(place, skip, [`${place.path}-wal`]);
}

/** Another program's database, read-only and in place: a copy would take its credentials along. */
export async function withForeignDatabase<T>(path: string, read: (db: Database) => Promise<T>): Promise<T> {
  let db: Database | undefined;
  try {
    db = openReadOnly(path, timeoutMs);
    return await read(db);
  } catch (error) {
    if (isBusyError(error)) throw new Error("the database is locked by another program");
    if (systemCodeOf(error).startsWith("SQLITE_IOERR")) throw new Error("the database is cut short, or its disk fails");
    throw isCorruptionError(error)
      ? new Error(`the database is damaged, or of an unknown layout: ${(error as Error).message}`)
      : error;
  } finally {
    db?.close();
  }
}

export function hasTable(db: Database, name: string): boolean {
  return selectValue(db, "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name) !== undefined;
}

/** SQL for a column of JSON, for `cellRow`. One that is over the limit is not loaded, and comes as 0. */
export function bounded(column: string): string {
  return `iif(octet_length(${column}) > ${maxRecordMegabytes * 1024 * 1024}, 0, CAST(${column} AS TEXT))`;
}

/** A cell that cannot be read is named, and counts as empty. */
export function cellRow(cell: unknown, name: string, { onSkip }: Pick<ReadRequest, "onSkip">): JsonObject {
  if (cell === null || cell === undefined) return {};
  try {
    const row: unknown = JSON.parse(String(cell));
    if (isRecord(row)) return row;
  } catch {}
  onSkip(`${name} ${cell === 0 ? `is over the limit of ${maxRecordMegabytes} MB` : "is not a JSON object"}`);
  return {};
}
