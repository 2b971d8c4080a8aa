// Reads the SQLite database of a client that keeps its chats in one.
import { isRecord } from "../../platform/collections.ts";
import { messageOf, systemCodeOf } from "../../platform/errors.ts";
import {
  type Database,
  isBusyError,
  isCorruptionError,
  openReadOnly,
  selectValue,
} from "../../platform/sqlite/connection.ts";
import type { JsonObject } from "../json-values.ts";
import { maxRecordMegabytes } from "./json-lines.ts";
import type { ReadRequest } from "./reader.ts";

const busyTimeoutMs = 1000;

/** Opens the database read-only and in place, since a copy would include the client's credentials. */
export async function withClientDatabase<T>(path: string, read: (db: Database) => Promise<T>): Promise<T> {
  let db: Database | undefined;
  try {
    db = openReadOnly(path, busyTimeoutMs);
    return await read(db);
  } catch (error) {
    if (isBusyError(error)) throw new Error("the database is locked by another program");
    if (systemCodeOf(error).startsWith("SQLITE_IOERR")) throw new Error("the database is cut short, or its disk fails");
    if (isCorruptionError(error))
      throw new Error(`the database is damaged, or of an unknown layout: ${messageOf(error)}`);
    throw error;
  } finally {
    db?.close();
  }
}

export function hasTable(db: Database, name: string): boolean {
  return selectValue(db, "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name) !== undefined;
}

/** SQL that selects a column of JSON for `parseJsonCell`. A cell over the size limit is not loaded, and comes as 0. */
export function jsonCellSql(column: string): string {
  return `iif(octet_length(${column}) > ${maxRecordMegabytes * 1024 * 1024}, 0, CAST(${column} AS TEXT))`;
}

/** A cell that cannot be parsed is reported under `name`, and counts as an empty object. */
export function parseJsonCell(cell: unknown, name: string, { onSkip }: Pick<ReadRequest, "onSkip">): JsonObject {
  if (cell === null || cell === undefined) return {};
  try {
    const value: unknown = JSON.parse(String(cell));
    if (isRecord(value)) return value;
  } catch {}
  onSkip(`${name} ${cell === 0 ? `is over the limit of ${maxRecordMegabytes} MB` : "is not a JSON object"}`);
  return {};
}
