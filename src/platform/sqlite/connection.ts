import { createRequire } from "node:module";
import type BetterSqlite3 from "better-sqlite3";
import { messageOf, systemCodeOf } from "../errors.ts";

export type Database = BetterSqlite3.Database;

const require = createRequire(import.meta.url);
export const busyTimeoutMs = 30_000;

// The driver is required on first use: `ams help` needs no native module, and `import` would parse the package twice.
const loadDriver = () => require("better-sqlite3") as typeof BetterSqlite3;

export function connect(path: string, timeoutMs: number = busyTimeoutMs): Database {
  try {
    return new (loadDriver())(path, { timeout: timeoutMs });
  } catch (error) {
    // The driver sets no code on this error.
    if (!messageOf(error).includes("directory does not exist")) throw error;
    throw Object.assign(new Error(`The folder of ${path} is gone.`), { code: "ENOENT" });
  }
}

export function openReadOnly(path: string, timeoutMs: number): Database {
  return new (loadDriver())(path, { timeout: timeoutMs, readonly: true, fileMustExist: true });
}

export function isBusyError(error: unknown): boolean {
  return systemCodeOf(error).startsWith("SQLITE_BUSY");
}

/** Whether an error means that the file is damaged, or is not the database that AMS wrote. */
export function isCorruptionError(error: unknown): boolean {
  const code = systemCodeOf(error);
  if (code === "SQLITE_ERROR")
    return /no such (table|column)|file format|malformed|vtable constructor|^Vector dimension/.test(messageOf(error));
  return code.startsWith("SQLITE_CORRUPT") || code === "SQLITE_NOTADB";
}

const preparedStatements = new WeakMap<Database, Map<string, BetterSqlite3.Statement>>();

/** Prepares `sql` once per connection, so that a query can be written where it is used. */
export function statement<Row = unknown>(db: Database, sql: string): BetterSqlite3.Statement<unknown[], Row> {
  const statements = preparedStatements.get(db) ?? new Map();
  preparedStatements.set(db, statements);
  if (!statements.has(sql)) statements.set(sql, db.prepare(sql));
  return statements.get(sql);
}

/** Returns the first column of the first row. */
export function selectValue<T>(db: Database, sql: string, ...parameters: unknown[]): T | undefined {
  return statement<T>(db, sql)
    .pluck()
    .get(...parameters);
}

/** Returns the first column of every row. */
export function selectColumn<T>(db: Database, sql: string, ...parameters: unknown[]): T[] {
  return statement<T>(db, sql)
    .pluck()
    .all(...parameters);
}

/**
 * Runs a query whose columns are each a `json_group_array`. These reach JavaScript several times faster than rows do.
 */
export function selectLists<T = number>(db: Database, sql: string, ...parameters: unknown[]): T[][] {
  const columns = statement<string[]>(db, sql)
    .raw()
    .get(...parameters);
  return (columns ?? []).map((json) => JSON.parse(json));
}
