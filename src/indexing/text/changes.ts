// Finds the files that differ from the index, by comparing stamps (size, mtime and ctime). It opens no file.

import type { Scope } from "../../config/scope.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { diskPathOf, type Tier } from "../../store/layout.ts";
import { type FileProblem, type FoundFile, walkMemory } from "../../store/walk.ts";
import type { AllowList } from "../../text/secrets/scan.ts";
import { commitRevision, readMeta, writeMeta } from "../db/index-file.ts";
import type { ParseTask } from "../db/rows.ts";

export interface FileChanges {
  /** The files that are new, or have another stamp than the index has. */
  readonly changed: readonly FoundFile[];
  readonly removed: readonly string[];
  /** The files and folders that the walk could not enter. */
  readonly skipped: readonly FileProblem[];
}

/** With `within`, only those files and folders are compared. */
export function findChanges(
  db: Database,
  scope: Scope,
  tiers: readonly Tier[],
  within?: readonly string[],
): FileChanges {
  // The index is read first, so that a file which another process indexes meanwhile does not look removed.
  const indexedStamps = new Map(readIndexedStamps(db, tiers, within));
  const { files, skipped } = walkMemory(scope, tiers, within);
  const changed: FoundFile[] = [];
  for (const file of files) {
    if (indexedStamps.get(file.path) !== file.stamp) changed.push(file);
    indexedStamps.delete(file.path);
  }
  return { changed, removed: [...indexedStamps.keys()], skipped };
}

function readIndexedStamps(
  db: Database,
  tiers: readonly Tier[],
  within?: readonly string[],
): [path: string, stamp: string][] {
  const select = (sql: string, ...bounds: string[]) =>
    statement<[string, string]>(db, sql)
      .raw()
      .all(JSON.stringify(tiers), ...bounds);
  const inTiers = "SELECT path, stamp FROM files WHERE tier IN (SELECT value FROM json_each(?))";
  if (!within) return select(inTiers);
  // "0" is the character after "/", so the range holds everything under the folder.
  const underPath = `${inTiers} AND (path = ? OR (path > ? AND path < ?))`;
  return within.flatMap((path) => select(underPath, path, `${path}/`, `${path}0`));
}

export function buildParseTask(db: Database, scope: Scope, paths: readonly string[]): ParseTask {
  const files = paths.map((path) => ({
    path,
    diskPath: diskPathOf(scope, path),
    knownHash: selectValue<string>(db, "SELECT hash FROM files WHERE path = ?", path),
  }));
  return { user: scope.user, allowedSecrets: scope.allowedSecrets, files };
}

/** Marks every file as changed when the list of allowed secrets changes, because the list decides what is redacted. */
export function invalidateIfAllowListChanged(db: Database, allowedSecrets: AllowList): void {
  const hash = allowedSecrets.length > 0 ? fingerprint(JSON.stringify(allowedSecrets)) : "";
  if ((readMeta(db, "allowList") ?? "") === hash) return;
  commitRevision(db, () => {
    db.exec("UPDATE files SET stamp = '', hash = ''; DELETE FROM meta WHERE key = 'complete'");
    writeMeta(db, "allowList", hash);
  });
}
