import { applyItemEdits, whyNotRemovable } from "../../notes/items.ts";
import { RawItemReader } from "../../notes/raw-items.ts";
import type { Context } from "../../operations/operation.ts";
import { plural } from "../../platform/strings.ts";
import { inProject, notExpired, type SqlCondition } from "../../search/filters.ts";
import { findItemRecords, type ItemRecord, readItemRecord } from "../../search/reader/items.ts";
import { successorsOf } from "../../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../../search/reader/snapshot.ts";
import { type ItemEdit, whyReadOnly } from "../../store/notes/item-edits.ts";
import { type UndoableWrite, withUndoableWrite } from "../../undo/undoable-write.ts";

const describeExpired = ({ id, path, title, details }: ItemRecord) => ({
  id,
  path,
  title,
  expires_at: details.expires_at ?? "",
});

interface SweepRequest {
  readonly apply: boolean;
  readonly all_projects?: boolean;
  readonly agent?: string;
}

/** Finds the Knowledge that has expired, even if it is pinned. With `apply`, it removes those items. */
export function sweepExpired(context: Context, request: SweepRequest) {
  const options = { action: "forget-sweep", agent: request.agent, isPreview: !request.apply };
  return withUndoableWrite(context, options, async (writeContext) => {
    const result = await removeExpired(writeContext, request);
    return { result, message: `Remove ${plural(result.expired.length, "expired item")}` };
  });
}

async function removeExpired(writeContext: UndoableWrite, { apply, all_projects }: SweepRequest) {
  const { db, scope } = writeContext.readContext;
  const { sql, parameters } = notExpired();
  const conditions: SqlCondition[] = [
    { sql: `tier = 'knowledge' AND NOT ${sql}`, parameters },
    ...(scope.project && !all_projects ? [inProject(scope.project)] : []),
  ];
  const rawItems = new RawItemReader(writeContext.store);
  const checked = findItemRecords(db, conditions).map((record) => {
    const item = whyNotRemovable(writeContext, record.file) ?? rawItems.read(record);
    return { record, reason: typeof item === "string" ? item : undefined };
  });
  const expired = checked.flatMap(({ record, reason }) => (reason ? [] : record));
  const removals = expired.map(({ id, file }): ItemEdit => ({ id, file, change: "remove" }));
  if (apply) await applyItemEdits(writeContext, [...removals, ...editsToKeepSuperseded(writeContext, expired)]);
  return {
    applied: apply,
    expired: expired.map(describeExpired),
    kept: checked.flatMap(({ record, reason }) => (reason ? { ...describeExpired(record), reason } : [])),
  };
}

/** An item that a removed item had superseded must not become current again. */
function editsToKeepSuperseded(
  { store, readContext: { db, scope } }: UndoableWrite,
  removed: readonly ItemRecord[],
): ItemEdit[] {
  // A status applies in every project, so only an item that is superseded in all of them gets one.
  const everywhere = { db, scope: { ...scope, project: undefined } };
  const rows = new Set(removed.map(({ row }) => row));
  return [...withScopedSnapshot(everywhere, (snapshot) => snapshot.cachedPerProject(successorsOf))]
    .filter(([old, successor]) => rows.has(successor) && !rows.has(old))
    .map(([old]) => readItemRecord(db, old))
    .flatMap(({ id, file }) => (whyReadOnly(store, file) ? [] : { id, file, change: { status: "superseded" } }));
}
