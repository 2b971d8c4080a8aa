import { applyItemEdits, whyNotRemovable } from "../../notes/items.ts";
import { RawItemReader } from "../../notes/raw-items.ts";
import { inProject, notExpired, type SqlCondition } from "../../search/filters.ts";
import { findItemRecords, type ItemRecord, readItemRecord } from "../../search/reader/items.ts";
import { successorsOf } from "../../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../../search/reader/snapshot.ts";
import { type ItemEdit, whyReadOnly } from "../../store/notes/item-edits.ts";
import type { UndoableWrite } from "../../undo/undoable-write.ts";

const describeExpired = ({ id, path, title, details }: ItemRecord) => ({
  id,
  path,
  title,
  expires_at: details.expires_at ?? "",
});

/** Finds the Knowledge that has expired, and with `apply` takes it out. An expiry outranks a pin. */
export async function sweepExpired(
  writeContext: UndoableWrite,
  { apply, all_projects }: { apply: boolean; all_projects?: boolean },
) {
  const { db, scope } = writeContext.readContext;
  const { sql, parameters } = notExpired();
  const conditions: SqlCondition[] = [
    { sql: `tier = 'knowledge' AND NOT ${sql}`, parameters },
    ...(scope.project && !all_projects ? [inProject(scope.project)] : []),
  ];
  const rawItems = new RawItemReader(writeContext.store);
  const judged = findItemRecords(db, conditions).map((record) => {
    const item = whyNotRemovable(writeContext, record.file) ?? rawItems.read(record);
    return { record, reason: typeof item === "string" ? item : undefined };
  });
  const expired = judged.flatMap(({ record, reason }) => (reason ? [] : record));
  const removals = expired.map(({ id, file }): ItemEdit => ({ id, file, change: "remove" }));
  if (apply) await applyItemEdits(writeContext, [...removals, ...editsToKeepSuperseded(writeContext, expired)]);
  return {
    applied: apply,
    expired: expired.map(describeExpired),
    kept: judged.flatMap(({ record, reason }) => (reason ? { ...describeExpired(record), reason } : [])),
  };
}

/** What an item replaced must not come back as current when the item goes. */
function editsToKeepSuperseded(
  { store, readContext: { db, scope } }: UndoableWrite,
  removed: readonly ItemRecord[],
): ItemEdit[] {
  // A status holds in every project, so it is given only to what is superseded in all of them.
  const everywhere = { db, scope: { ...scope, project: undefined } };
  const rows = new Set(removed.map(({ row }) => row));
  return [...withScopedSnapshot(everywhere, (snapshot) => snapshot.cachedPerProject(successorsOf))]
    .filter(([old, heir]) => rows.has(heir) && !rows.has(old))
    .map(([old]) => readItemRecord(db, old))
    .flatMap(({ id, file }) => (whyReadOnly(store, file) ? [] : { id, file, change: { status: "superseded" } }));
}
