import { existsSync, lstatSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { uniq } from "es-toolkit";
import { refreshFiles } from "../../indexing/refresh.ts";
import { findChanges } from "../../indexing/text/changes.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import { fingerprint } from "../../platform/hash.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import { diskPathOf, tiers, userMemoryFolder } from "../../store/layout.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { ItemSummary } from "./items.ts";
import { type Snapshot, withScopedSnapshot } from "./snapshot.ts";

type Shown = Pick<ItemSummary, "tier" | "scope" | "path">;

/** Of the files that are new or changed beside a deleted one, as after a rename. The rest wait for a full update. */
const maxNewFiles = 100;

/**
 * History is too large to look over before each read, so only the files that an answer shows are checked. If one
 * was deleted or edited by hand, the index catches up and `read` runs again.
 */
export async function withCurrentHistory<T>(
  readContext: ReadContext,
  read: (snapshot: Snapshot) => T,
  shownIn: (answer: T) => readonly Shown[],
): Promise<T> {
  const { db, scope } = readContext;
  const refreshed = new Set<string>();
  for (;;) {
    const answer = withScopedSnapshot(readContext, read);
    const files = shownIn(answer)
      .filter(({ tier }) => tier === "history")
      .map((item) => (item.scope === "user" ? `${userMemoryFolder(scope.user)}/${item.path}` : item.path));
    const stale = uniq(files).filter((file) => !refreshed.has(file) && !isAsIndexed(readContext, file));
    if (stale.length === 0) return answer;
    for (const file of stale) refreshed.add(file);
    // Whoever deletes one chat may well have deleted those beside it.
    const { removed, changed } = findChanges(db, scope, tiers, uniq(stale.map((file) => toRescan(readContext, file))));
    await refreshFiles(
      db,
      scope,
      uniq([...stale, ...removed, ...changed.slice(0, maxNewFiles).map(({ path }) => path)]),
    );
  }
}

function isAsIndexed({ db, scope }: ReadContext, file: string): boolean {
  const indexed = statement<{ stamp: string; hash: string }>(db, "SELECT stamp, hash FROM files WHERE path = ?").get(
    file,
  );
  try {
    const source = diskPathOf(scope, file);
    const stats = lstatSync(source);
    // A file that was indexed as soon as it was written has no stamp.
    return (
      stats.isFile() &&
      (stampFromStats(stats) === indexed?.stamp || fingerprint(readFileSync(source)) === indexed?.hash)
    );
  } catch {
    return false;
  }
}

/** The file if it is there. Else its folder, or the highest folder that went with it. */
function toRescan({ scope }: ReadContext, file: string): string {
  const isThere = (path: string) => path === "." || existsSync(diskPathOf(scope, path));
  if (isThere(file)) return file;
  let folder = posix.dirname(file);
  while (!isThere(posix.dirname(folder))) folder = posix.dirname(folder);
  return folder;
}
