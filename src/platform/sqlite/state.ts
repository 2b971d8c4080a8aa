import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AmsError } from "../errors.ts";
import { ownerOnly } from "../fs/permissions.ts";
import { randomId } from "../hash.ts";
import { connect, type Database, isCorruptionError, selectValue, statement } from "./connection.ts";

// The state database holds what only this machine knows, such as import cursors and hand-off claims.

/** Never edit a migration: append a new one. A database's user_version counts the migrations that it has run. */
const migrations = [
  `CREATE TABLE task_searches (task TEXT NOT NULL, question TEXT NOT NULL, at INTEGER NOT NULL, chars INTEGER NOT NULL);
   CREATE INDEX task_searches_by_task ON task_searches (task);
   CREATE INDEX task_searches_by_age ON task_searches (at);`,
  "CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;",
  `CREATE TABLE import_sources (memory TEXT, path TEXT, cursor TEXT NOT NULL, PRIMARY KEY (memory, path)) WITHOUT ROWID;`,
  `CREATE TABLE findings (
     memory TEXT NOT NULL, id TEXT NOT NULL, subject TEXT NOT NULL, project TEXT NOT NULL, source TEXT NOT NULL,
     weight REAL NOT NULL, gist TEXT NOT NULL, finding TEXT NOT NULL, outcome TEXT, UNIQUE (memory, id));
   CREATE INDEX findings_by_lot ON findings (memory, subject, project);
   CREATE INDEX findings_held_back ON findings (memory) WHERE outcome IS NULL;`,
  `CREATE TABLE live_chats (
     memory TEXT, agent TEXT, session TEXT, changed INTEGER NOT NULL, transcript TEXT, chat TEXT NOT NULL,
     PRIMARY KEY (memory, agent, session));
   CREATE TABLE injections (
     id TEXT PRIMARY KEY, memory TEXT NOT NULL, agent TEXT NOT NULL, session TEXT NOT NULL, project TEXT,
     at INTEGER NOT NULL, moment TEXT NOT NULL, expires INTEGER, injection TEXT NOT NULL);
   CREATE INDEX injections_by_chat ON injections (session, agent);
   CREATE INDEX injections_awaited ON injections (expires) WHERE expires IS NOT NULL;
   CREATE TABLE claims (
     memory TEXT, handoff TEXT, version TEXT, at INTEGER NOT NULL, agent TEXT, session TEXT, injection TEXT,
     PRIMARY KEY (memory, handoff, version));`,
  `CREATE TABLE read_by_model (
     memory TEXT, action TEXT, item TEXT, version TEXT NOT NULL, PRIMARY KEY (memory, action, item)) WITHOUT ROWID;`,
];

export const stateFilePath = (home: string) => join(home, "state", "state.sqlite");

/** Runs `work` in a write transaction. Unlike an index, the state cannot be rebuilt, so it is migrated. */
export function withState<T>(home: string, work: (db: Database) => T): T {
  mkdirSync(join(home, "state"), { recursive: true, mode: ownerOnly.folder });
  const db = connect(stateFilePath(home));
  try {
    return db
      .transaction(() => {
        const version = db.pragma("user_version", { simple: true }) as number;
        for (const migration of migrations.slice(version)) db.exec(migration);
        if (version < migrations.length) db.pragma(`user_version = ${migrations.length}`);
        return work(db);
      })
      .immediate();
  } catch (error) {
    if (!isCorruptionError(error)) throw error;
    throw new AmsError("STORAGE_FAILED", `${db.name} is damaged.`, "Delete it; tasks then start with fresh budgets.");
  } finally {
    db.close();
  }
}

export function getState<T>(home: string, key: string): T | undefined {
  return existsSync(stateFilePath(home)) ? withState(home, (db) => selectState<T>(db, key)) : undefined;
}

/** Returns the previous value, so that only one of two racing processes sees itself as the first. */
export function setState<T>(home: string, key: string, value: T): T | undefined {
  return withState(home, (db) => {
    const previous = selectState<T>(db, key);
    statement(db, "INSERT OR REPLACE INTO facts VALUES (?, ?)").run(key, JSON.stringify(value));
    return previous;
  });
}

function selectState<T>(db: Database, key: string): T | undefined {
  const json = selectValue<string>(db, "SELECT value FROM facts WHERE key = ?", key);
  return json === undefined ? undefined : JSON.parse(json);
}

/**
 * A random id that reveals nothing about the machine. It has its own file, because a backup may carry the state
 * database to another machine.
 */
export function machineId(home: string): string {
  const path = join(home, "state", "machine");
  if (!existsSync(path)) {
    const tempFile = `${path}.${crypto.randomUUID()}.tmp`;
    mkdirSync(dirname(path), { recursive: true, mode: ownerOnly.folder });
    writeFileSync(tempFile, randomId(), { flush: true });
    try {
      // Unlike a rename, a link lets the first of two racing processes win.
      linkSync(tempFile, path);
    } catch {
      if (!existsSync(path)) renameSync(tempFile, path);
    } finally {
      rmSync(tempFile, { force: true });
    }
  }
  return readFileSync(path, "utf8").replace(/\W/g, "");
}
