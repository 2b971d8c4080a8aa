import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../../config/scope.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { DisposableDatabase } from "../../platform/sqlite/disposable-database.ts";
import { indexSchema } from "./schema.ts";

/**
 * The SQLite index of one user's view of a repository. It is derived from the files, so a damaged index is replaced.
 */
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
  const gitignore = join(index.folder, ".gitignore");
  if (!existsSync(gitignore)) writeFileSync(gitignore, "/.gitignore\n/ams-*.sqlite*\n/pass-*.lock\n");
  return index;
}

/** The keys and values of the `meta` table. */
interface Meta {
  /** Rises with every change except an added vector, so that a reader knows when its cached data is stale. */
  revision: number;
  /** Set once the text of every tier has been indexed. */
  complete: 1;
  /** The highest id that a chunk has ever had. */
  lastChunk: number;
  /** The id of the vector space that all the vectors are in. */
  space: string;
  /** The revision at which the vector space last changed, which dropped every vector. */
  spaceEntered: number;
  /** The canonical name of the model that made the vectors. */
  model: string;
  /** A hash of the secrets that were allowed when the files were read. */
  allowList: string;
  /** A hash of the project names that items were last matched against. */
  projectNames: string;
  /** The language of the locale in which the index was last updated. */
  language: string;
}

export function readMeta<Key extends keyof Meta>(db: Database, key: Key): Meta[Key] | undefined {
  return selectValue(db, "SELECT value FROM meta WHERE key = ?", key);
}

export function writeMeta<Key extends keyof Meta>(db: Database, key: Key, value: Meta[Key]): void {
  statement(db, "INSERT OR REPLACE INTO meta VALUES (?, ?)").run(key, value);
}

/** Applies `change` as a new revision, in a short transaction that readers see whole or not at all. */
export function commitRevision<T>(db: Database, change: () => T): T {
  return db
    .transaction(() => {
      writeMeta(db, "revision", (readMeta(db, "revision") ?? 0) + 1);
      return change();
    })
    .immediate();
}
