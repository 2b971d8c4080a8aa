// History is too large to scan for changes before each read, so only the files that a response shows are checked.

import { existsSync, lstatSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { uniq } from "es-toolkit";
import type { Scope } from "../../config/scope.ts";
import { refreshFiles } from "../../indexing/refresh.ts";
import { findChanges } from "../../indexing/text/changes.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import { fingerprint } from "../../platform/hash.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import { diskPathOf, tiers, userMemoryFolder } from "../../store/layout.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { ItemSummary } from "./items.ts";
import { type Snapshot, withScopedSnapshot } from "./snapshot.ts";

type ShownItem = Pick<ItemSummary, "tier" | "scope" | "path">;

/**
 * A rename leaves new files beside the deleted ones. This many are indexed at once, and the rest at the next update.
 */
const maxNewFiles = 100;

/**
 * Runs `read` on a snapshot. If a History file among the items that it shows was deleted or edited by hand, the index
 * catches up and `read` runs again.
 */
export async function withCurrentHistory<T>(
  readContext: ReadContext,
  read: (snapshot: Snapshot) => T,
  shownItemsOf: (result: T) => readonly ShownItem[],
): Promise<T> {
  const userFolder = userMemoryFolder(readContext.scope.user);
  const refreshed = new Set<string>();
  for (;;) {
    const result = withScopedSnapshot(readContext, read);
    const files = shownItemsOf(result)
      .filter(({ tier }) => tier === "history")
      .map(({ scope, path }) => (scope === "user" ? `${userFolder}/${path}` : path));
    const stale = uniq(files).filter((file) => !refreshed.has(file) && !matchesIndex(readContext, file));
    if (stale.length === 0) return result;
    for (const file of stale) refreshed.add(file);
    await refreshAround(readContext, stale);
  }
}

function matchesIndex({ db, scope }: ReadContext, file: string): boolean {
  const sql = "SELECT stamp, hash FROM files WHERE path = ?";
  const indexed = statement<{ stamp: string; hash: string }>(db, sql).get(file);
  try {
    const diskPath = diskPathOf(scope, file);
    const stats = lstatSync(diskPath);
    if (!stats.isFile()) return false;
    // A file that was indexed as soon as it was written has no stamp, so its hash decides.
    return stampFromStats(stats) === indexed?.stamp || fingerprint(readFileSync(diskPath)) === indexed?.hash;
  } catch {
    return false;
  }
}

/** A person who deleted one chat may have deleted its neighbours too, so the folder of a missing file is scanned. */
async function refreshAround({ db, scope }: ReadContext, staleFiles: readonly string[]): Promise<void> {
  const roots = uniq(staleFiles.map((file) => choosePathToScan(scope, file)));
  const { removed, changed } = findChanges(db, scope, tiers, roots);
  const newFiles = changed.slice(0, maxNewFiles).map(({ path }) => path);
  await refreshFiles(db, scope, uniq([...staleFiles, ...removed, ...newFiles]));
}

/**
 * Returns the file if it exists. Otherwise it returns the file's folder, or the highest folder that was deleted too.
 */
function choosePathToScan(scope: Scope, file: string): string {
  const exists = (path: string) => path === "." || existsSync(diskPathOf(scope, path));
  if (exists(file)) return file;
  let folder = posix.dirname(file);
  while (!exists(posix.dirname(folder))) folder = posix.dirname(folder);
  return folder;
}
