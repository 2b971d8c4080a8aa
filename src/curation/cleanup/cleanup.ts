import { findItem } from "../../browse/find-item.ts";
import type { ItemLocation } from "../../knowledge/active-items.ts";
import { applyItemEdits } from "../../notes/items.ts";
import type { Context } from "../../operations/operation.ts";
import { plural } from "../../platform/strings.ts";
import type { ItemEdit } from "../../store/notes/item-edits.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { type UndoableWrite, withUndoableWrite } from "../../undo/undoable-write.ts";

// `ams dedup` and `ams denoise` each plan a set of removals. This file previews or applies such a plan.

export interface CleanupSelection {
  /** If any are named, only these items may be removed, whatever their project. */
  readonly items?: readonly string[];
  readonly all_projects?: boolean;
}

/** An item that qualified for removal but stays, with the reason. */
export interface SkippedItem extends ItemLocation {
  readonly reason: string;
}

/** A preview shows the report, and applying makes the edits. */
export interface CleanupPlan<Report> {
  readonly report: Report & { readonly left: SkippedItem[] };
  readonly edits: readonly ItemEdit[];
}

export interface CleanupRequest extends CleanupSelection {
  readonly apply?: boolean;
  readonly yes?: boolean;
  readonly agent?: string;
}

interface Cleanup<Report> {
  readonly action: string;
  /** What the commit message calls a removed item. */
  readonly noun: string;
  plan(writeContext: UndoableWrite, selection: CleanupSelection): CleanupPlan<Report>;
}

export function runCleanup<Report>(
  context: Context,
  { apply, yes, agent, ...selection }: CleanupRequest,
  { action, noun, plan }: Cleanup<Report>,
) {
  const applied = Boolean(apply || yes);
  return withUndoableWrite(context, { action, agent, isPreview: !applied }, async (writeContext) => {
    const { report, edits } = plan(writeContext, selection);
    if (applied) await applyItemEdits(writeContext, edits);
    const count = edits.filter(({ change }) => change === "remove").length;
    return { result: { ...report, applied }, message: `Remove ${plural(count, noun)}` };
  });
}

/** Returns the index rows of the named items, or undefined if none was named. */
export function findSelectedRows(readContext: ReadContext, { items = [] }: CleanupSelection): Set<number> | undefined {
  return items.length > 0 ? new Set(items.map((reference) => findItem(readContext, reference))) : undefined;
}
