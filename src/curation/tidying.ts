import { findItem } from "../browse/find-item.ts";
import type { ItemEdit } from "../store/item-edits.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { ItemPlace } from "./standing-items.ts";

// What `dedup` and `denoise` share.

export interface Selection {
  /** Only these may be removed, whatever their project. */
  readonly items?: readonly string[];
  readonly all_projects?: boolean;
}

/** An item that might have gone, and why it stays. */
export interface Left extends ItemPlace {
  readonly reason: string;
}

/** A preview shows the report, and applying makes the edits. */
export interface Tidying<Report> {
  readonly report: Report & { readonly left: Left[] };
  readonly edits: readonly ItemEdit[];
}

export function chosenRows(readContext: ReadContext, { items = [] }: Selection): Set<number> | undefined {
  return items.length > 0 ? new Set(items.map((reference) => findItem(readContext, reference))) : undefined;
}
