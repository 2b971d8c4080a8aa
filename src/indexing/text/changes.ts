import type { Scope } from "../../config/scope.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type Database, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { diskPathOf, type Tier } from "../../store/layout.ts";
import { type FileProblem, type FoundFile, walkMemory } from "../../store/walk.ts";
import type { AllowList } from "../../text/secrets/scan.ts";
import { commitRevision, readMeta, writeMeta } from "../db/index-file.ts";
import type { ParseTask } from "../db/rows.ts";

/** How the files differ from the index. */
export interface FileChanges {
  readonly changed: readonly FoundFile[];
  readonly removed: readonly string[];
  /** What the walk could not enter. */
  readonly skipped: readonly FileProblem[];
}

/** With `within`, only those files and folders are looked at. */
export function findChanges(
  db: Database,
  scope: Scope,
  tiers: readonly Tier[],
  within?: readonly string[],
): FileChanges {
  // The index is read first: a file that another process indexes meanwhile must not look removed.
  const indexed = new Map(indexedStamps(db, tiers, within));
  const { files, skipped } = walkMemory(scope, tiers, within);
  const changed: FoundFile[] = [];
  for (const file of files) {
    if (indexed.get(file.path) !== file.stamp) changed.push(file);
    indexed.delete(file.path);
  }
  return { changed, removed: [...indexed.keys()], skipped };
}

function indexedStamps(db: Database, tiers: readonly Tier[], within?: readonly string[]): [string, string][] {
  const all = "SELECT path, stamp FROM files WHERE tier IN (SELECT value FROM json_each(?))";
  const select = (sql: string, ...bounds: string[]) =>
    statement<[string, string]>(db, sql)
      .raw()
      .all(JSON.stringify(tiers), ...bounds);
  // "0" is the character after "/".
  const under = `${all} AND (path = ? OR (path > ? AND path < ?))`;
  return within ? within.flatMap((path) => select(under, path, `${path}/`, `${path}0`)) : select(all);
}

export function isUpToDate({ changed, removed }: FileChanges): boolean {
  return changed.length === 0 && removed.length === 0;
}

export function buildParseTask(db: Database, scope: Scope, paths: readonly string[]): ParseTask {
  const files = paths.map((path) => ({
    path,
    source: diskPathOf(scope, path),
    knownHash: selectValue<string>(db, "SELECT hash FROM files WHERE path = ?", path),
  }));
  return { user: scope.user, allowedSecrets: scope.allowedSecrets, files };
}

/** What is redacted depends on the list, so when it changes every file is due to be read again. */
export function followAllowList(db: Database, allowed: AllowList): void {
  const digest = allowed.length > 0 ? fingerprint(JSON.stringify(allowed)) : "";
  if ((readMeta(db, "allowList") ?? "") === digest) return;
  commitRevision(db, () => {
    db.exec("UPDATE files SET stamp = '', hash = ''; DELETE FROM meta WHERE key = 'complete'");
    writeMeta(db, "allowList", digest);
  });
}
