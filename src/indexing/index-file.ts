import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import { DisposableDatabase } from "../platform/disposable-database.ts";
import { type Database, selectValue, statement } from "../platform/sqlite.ts";
import { indexSchema } from "./schema.ts";

export type IndexFile = DisposableDatabase;

export function openIndex({ repository, user }: Scope): IndexFile {
  const index = new DisposableDatabase(join(repository.indexDir, user), indexSchema);
  // A user may keep the index inside a repository.
  const ignore = join(index.folder, ".gitignore");
  if (!existsSync(ignore)) writeFileSync(ignore, "/.gitignore\n/ams-*.sqlite*\n/pass-*.lock\n");
  return index;
}

interface Meta {
  /** Rises with every change, so that a reader knows when what it holds in memory is stale. */
  revision: number;
  /** Set once every tier has been through pass one. */
  complete: 1;
  /** The highest id that a chunk has ever had. */
  lastChunk: number;
  /** Which vector space the vectors are in. */
  space: string;
  /** The canonical name of the model that made them. */
  model: string;
  /** Stands for the secrets that were allowed when the files were read. */
  allowList: string;
  /** The language of the last locale that it was indexed under. */
  language: string;
}

export function readMeta<Key extends keyof Meta>(db: Database, key: Key): Meta[Key] | undefined {
  return selectValue(db, "SELECT value FROM meta WHERE key = ?", key);
}

export function writeMeta<Key extends keyof Meta>(db: Database, key: Key, value: Meta[Key]): void {
  statement(db, "INSERT OR REPLACE INTO meta VALUES (?, ?)").run(key, value);
}

/** Every change to the index is one of these short transactions, which readers see whole or not at all. */
export function commit<T>(db: Database, change: () => T): T {
  return db
    .transaction(() => {
      writeMeta(db, "revision", (readMeta(db, "revision") ?? 0) + 1);
      return change();
    })
    .immediate();
}

export function countPending(db: Database): number {
  return selectValue<number>(db, "SELECT count(*) FROM pending") ?? 0;
}

/** Indexes that stay open between operations. Closing one flushes its log, which no answer should wait for. */
export class OpenIndexes {
  readonly #open = new Map<string, IndexFile>();

  of(scope: Scope): IndexFile {
    const key = join(scope.repository.indexDir, scope.user);
    const held = this.#open.get(key);
    if (held?.isCurrent) return Object.assign(held, { replacedBecause: undefined });
    held?.close();
    const index = openIndex(scope);
    this.#open.set(key, index);
    return index;
  }

  close(): void {
    for (const index of this.#open.values()) index.close();
    this.#open.clear();
  }
}
