import { createRequire } from "node:module";
import type BetterSqlite3 from "better-sqlite3";
import { messageOf, systemCodeOf } from "../errors.ts";

export type Database = BetterSqlite3.Database;

const require = createRequire(import.meta.url);
export const busyTimeoutMs = 30_000;

// Required on first use: `ams help` needs no native module, and `import` would parse the package twice.
const driver = () => require("better-sqlite3") as typeof BetterSqlite3;

export function connect(path: string, timeout: number = busyTimeoutMs): Database {
  try {
    return new (driver())(path, { timeout });
  } catch (error) {
    // The driver gives this one failure no code.
    if (!messageOf(error).includes("directory does not exist")) throw error;
    throw Object.assign(new Error(`The folder of ${path} is gone.`), { code: "ENOENT" });
  }
}

export function openReadOnly(path: string, timeout: number): Database {
  return new (driver())(path, { timeout, readonly: true, fileMustExist: true });
}

export function isBusyError(error: unknown): boolean {
  return systemCodeOf(error).startsWith("SQLITE_BUSY");
}

/** Whether a failure means that the file is not the database we wrote. */
export function isCorruptionError(error: unknown): boolean {
  const code = systemCodeOf(error);
  if (code === "SQLITE_ERROR")
    return /no such (table|column)|file format|malformed|vtable constructor|^Vector dimension/.test(messageOf(error));
  return code.startsWith("SQLITE_CORRUPT") || code === "SQLITE_NOTADB";
}

const prepared = new WeakMap<Database, Map<string, BetterSqlite3.Statement>>();

/** Prepares `sql` once for each connection, so that it can be written where it is used. */
export function statement<Row = unknown>(db: Database, sql: string): BetterSqlite3.Statement<unknown[], Row> {
  const statements = prepared.get(db) ?? new Map();
  prepared.set(db, statements);
  if (!statements.has(sql)) statements.set(sql, db.prepare(sql));
  return statements.get(sql);
}

/** The first column of the first row. */
export function selectValue<T>(db: Database, sql: string, ...parameters: unknown[]): T | undefined {
  return statement<T>(db, sql)
    .pluck()
    .get(...parameters);
}

/** The first column of every row. */
export function selectColumn<T>(db: Database, sql: string, ...parameters: unknown[]): T[] {
  return statement<T>(db, sql)
    .pluck()
    .all(...parameters);
}

/** For a query whose columns are each a `json_group_array`, which crosses into JavaScript several times faster than rows do. */
export function selectLists<T = number>(db: Database, sql: string, ...parameters: unknown[]): T[][] {
  const columns = statement<string[]>(db, sql)
    .raw()
    .get(...parameters);
  return (columns ?? []).map((json) => JSON.parse(json));
}
