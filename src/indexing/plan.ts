import type { Scope } from "../config/scope.ts";
import type { Tier } from "../ledger/layout.ts";
import { type FoundFile, type Problem, walkMemory } from "../ledger/walk.ts";
import { type Database, statement } from "../platform/sqlite.ts";

/** How the files differ from the index. */
export interface Plan {
  readonly changed: readonly FoundFile[];
  readonly removed: readonly string[];
  /** What the walk could not enter. */
  readonly skipped: readonly Problem[];
}

export function planChanges(db: Database, scope: Scope, tiers: readonly Tier[]): Plan {
  // The index is read first: a file that another process indexes meanwhile must not look removed.
  const sql = "SELECT path, stamp FROM files WHERE tier IN (SELECT value FROM json_each(?))";
  const indexed = new Map(statement<[string, string]>(db, sql).raw().all(JSON.stringify(tiers)));
  const { files, skipped } = walkMemory(scope, tiers);
  const changed: FoundFile[] = [];
  for (const file of files) {
    if (indexed.get(file.path) !== file.stamp) changed.push(file);
    indexed.delete(file.path);
  }
  return { changed, removed: [...indexed.keys()], skipped };
}

export function isUpToDate({ changed, removed }: Plan): boolean {
  return changed.length === 0 && removed.length === 0;
}
