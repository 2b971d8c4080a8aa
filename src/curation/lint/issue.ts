import type { ItemLocation } from "../../knowledge/active-items.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import type { ReadContext } from "../../transactions/read-context.ts";

export const lintKinds = [
  "broken_link",
  "duplicate",
  "contradiction",
  "overdue",
  "drifted",
  "flagged",
  "unsupported",
] as const;
export type LintKind = (typeof lintKinds)[number];

export interface LintProblem extends ItemLocation {
  readonly message: string;
  /** The items that it repeats or contradicts. */
  readonly others?: ItemLocation[];
  readonly fix?: string;
}

export type LintIssue = LintProblem & { readonly kind: LintKind };

/** Looks for one kind of problem in the standing Knowledge. */
export type LintCheck = (items: readonly ItemRecord[], readContext: ReadContext) => LintProblem[];
