import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ownerOnly } from "../fs/permissions.ts";
import { busyTimeoutMs, connect, type Database, isBusyError, isCorruptionError } from "./connection.ts";

export interface DatabaseSchema {
  readonly version: number;
  readonly sql: string;
}

/**
 * A database of derived data, which is replaced when it is damaged or was written by another version.
 * SQLite forbids reusing the name of a file that some process may have open, so a replacement takes
 * the next number: ams-1.sqlite, ams-2.sqlite and so on.
 */
export class DisposableDatabase {
  #generation: number;
  #db: Database;
  #inode: number | undefined;
  /** Why the file was last replaced automatically. */
  replacedBecause: "damaged" | "outdated" | undefined;

  constructor(
    readonly folder: string,
    private readonly schema: DatabaseSchema,
  ) {
    mkdirSync(folder, { recursive: true, mode: ownerOnly.folder });
    this.#generation = this.#newestGeneration();
    this.#db = this.#openUsable();
  }

  get db(): Database {
    return this.#db;
  }

  /** False once another process has replaced the file, or a person has deleted it. */
  get isCurrent(): boolean {
    const isSameFile = statSync(this.#db.name, { throwIfNoEntry: false })?.ino === this.#inode;
    return isSameFile && !existsSync(this.#generationPath(this.#generation + 1));
  }

  /** Starts again from an empty database. */
  replace(): void {
    this.#db.close();
    this.#generation = Math.max(this.#generation + 1, this.#newestGeneration());
    this.#db = this.#openUsable();
  }

  /** Switches to a database that was built in another folder on the same disk. */
  replaceWith(replacement: DisposableDatabase): void {
    replacement.close();
    const generation = this.#newestGeneration() + 1;
    renameSync(replacement.db.name, this.#generationPath(generation));
    this.#db.close();
    this.#generation = generation;
    this.#db = this.#openUsable();
  }

  /** Runs `work`. If the database turns out to be damaged, replaces it with an empty one and runs `work` once more. */
  async withRecovery<T>(work: () => T | Promise<T>): Promise<T> {
    const initialDb = this.#db;
    try {
      return await work();
    } catch (error) {
      // Another task found the damage first, and closed the database while this task was using it.
      if (initialDb !== this.#db && error instanceof TypeError) return work();
      if (!isCorruptionError(error)) throw error;
      this.replacedBecause = "damaged";
      this.replace();
      return work();
    }
  }

  close(): void {
    this.#db.close();
  }

  #openUsable(): Database {
    for (;;) {
      const db = connect(this.#generationPath(this.#generation));
      try {
        if (this.#initialise(db)) {
          this.#removeOlderGenerations();
          this.#inode = statSync(db.name, { throwIfNoEntry: false })?.ino ?? -1;
          return db;
        }
        this.replacedBecause = "outdated";
      } catch (error) {
        if (!isCorruptionError(error)) {
          db.close();
          throw error;
        }
        this.replacedBecause = "damaged";
      }
      db.close();
      this.#generation += 1;
    }
  }

  /** Creates the tables if the file is new. Returns false if the file has another version of the schema. */
  #initialise(db: Database): boolean {
    const version = () => db.pragma("user_version", { simple: true });
    if (version() === 0) {
      db.pragma("page_size = 16384");
      switchToWal(db);
      db.transaction(() => {
        if (db.prepare("SELECT 1 FROM sqlite_schema").get()) return;
        db.exec(this.schema.sql);
        db.pragma(`user_version = ${this.schema.version}`);
      }).immediate();
    }
    db.pragma("synchronous = NORMAL");
    db.pragma("cache_size = -32000");
    db.pragma("wal_autocheckpoint = 2000");
    db.pragma("journal_size_limit = 64000000");
    return version() === this.schema.version;
  }

  #generationPath(generation: number): string {
    return join(this.folder, `ams-${generation}.sqlite`);
  }

  /**
   * A write-ahead log without its database means that the database was deleted. Some process may still have it open, so
   * its number is skipped.
   */
  #newestGeneration(): number {
    const generations = this.#listFiles().map(({ generation }) => generation);
    const newest = Math.max(1, ...generations);
    return generations.length === 0 || existsSync(this.#generationPath(newest)) ? newest : newest + 1;
  }

  #listFiles(): { name: string; generation: number }[] {
    return readdirSync(this.folder)
      .filter((name) => /^ams-\d+\.sqlite(-wal|-shm)?$/.test(name))
      .map((name) => ({ name, generation: Number.parseInt(name.slice("ams-".length), 10) }));
  }

  #removeOlderGenerations(): void {
    for (const { name, generation } of this.#listFiles()) {
      try {
        if (generation < this.#generation) rmSync(join(this.folder, name), { force: true });
      } catch {
        // Windows cannot delete a file that another process has open. A later run removes it.
      }
    }
  }
}

// Switches to WAL mode, with retries: processes that race to switch fail at once, whatever the busy timeout.
function switchToWal(db: Database): void {
  const deadline = performance.now() + busyTimeoutMs;
  for (;;) {
    try {
      db.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!isBusyError(error) || performance.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}
