import { findItem } from "../../browse/find-item.ts";
import type { ItemLocation } from "../../knowledge/active-items.ts";
import type { ItemEdit } from "../../store/notes/item-edits.ts";
import type { ReadContext } from "../../transactions/read-context.ts";

// What `dedup` and `denoise` share.

export interface CleanupSelection {
  /** Only these may be removed, whatever their project. */
  readonly items?: readonly string[];
  readonly all_projects?: boolean;
}

/** An item that might have gone, and why it stays. */
export interface SkippedItem extends ItemLocation {
  readonly reason: string;
}

/** A preview shows the report, and applying makes the edits. */
export interface CleanupPlan<Report> {
  readonly report: Report & { readonly left: SkippedItem[] };
  readonly edits: readonly ItemEdit[];
}

export function findSelectedRows(readContext: ReadContext, { items = [] }: CleanupSelection): Set<number> | undefined {
  return items.length > 0 ? new Set(items.map((reference) => findItem(readContext, reference))) : undefined;
}
