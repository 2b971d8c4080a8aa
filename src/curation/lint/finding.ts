import type { ItemRecord } from "../../search/item-record.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { ItemPlace } from "../standing-items.ts";

export const findingKinds = [
  "broken_link",
  "duplicate",
  "contradiction",
  "overdue",
  "drifted",
  "flagged",
  "unsupported",
] as const;
export type FindingKind = (typeof findingKinds)[number];

export interface Problem extends ItemPlace {
  readonly message: string;
  /** The items that it repeats or contradicts. */
  readonly others?: ItemPlace[];
  readonly fix?: string;
}

export type Finding = Problem & { readonly kind: FindingKind };

/** Looks for one kind of problem in the standing Knowledge. */
export type Check = (items: readonly ItemRecord[], readContext: ReadContext) => Problem[];
