import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../../config/scope.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { DisposableDatabase } from "../../platform/sqlite/disposable-database.ts";
import { indexSchema } from "./schema.ts";

export type IndexFile = DisposableDatabase;

export function indexFolderOf({ repository, user }: Pick<Scope, "repository" | "user">): string {
  return join(repository.indexDir, user);
}

export function openIndex(scope: Scope): IndexFile {
  return openIndexIn(indexFolderOf(scope));
}

export function openIndexIn(folder: string): IndexFile {
  const index = new DisposableDatabase(folder, indexSchema);
  // A user may keep the index inside a repository.
  const ignore = join(index.folder, ".gitignore");
  if (!existsSync(ignore)) writeFileSync(ignore, "/.gitignore\n/ams-*.sqlite*\n/pass-*.lock\n");
  return index;
}

interface Meta {
  /** Rises with every change but an added vector, so that a reader knows when what it holds in memory is stale. */
  revision: number;
  /** Set once every tier has been through pass one. */
  complete: 1;
  /** The highest id that a chunk has ever had. */
  lastChunk: number;
  /** Which vector space the vectors are in. */
  space: string;
  /** The revision at which the vectors were last dropped for that. */
  spaceEntered: number;
  /** The canonical name of the model that made them. */
  model: string;
  /** Stands for the secrets that were allowed when the files were read. */
  allowList: string;
  /** Stands for the names of the projects that there were when items were last matched with them. */
  projectNames: string;
  /** The language of the last locale that it was indexed under. */
  language: string;
}

export function readMeta<Key extends keyof Meta>(db: Database, key: Key): Meta[Key] | undefined {
  return selectValue(db, "SELECT value FROM meta WHERE key = ?", key);
}

export function writeMeta<Key extends keyof Meta>(db: Database, key: Key, value: Meta[Key]): void {
  statement(db, "INSERT OR REPLACE INTO meta VALUES (?, ?)").run(key, value);
}

/** A change to the index: a short transaction, which readers see whole or not at all. */
export function commitRevision<T>(db: Database, change: () => T): T {
  return db
    .transaction(() => {
      writeMeta(db, "revision", (readMeta(db, "revision") ?? 0) + 1);
      return change();
    })
    .immediate();
}
