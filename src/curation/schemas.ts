import * as z from "zod";
import type { ItemRecord } from "../search/reader/items.ts";
import type { ReadContext } from "../transactions/read-context.ts";

// These are the shapes that lint and cleanup report. They are apart from the logic, which the operations load lazily.

export const ReportedItem = z.object({ id: z.string(), path: z.string(), line: z.int() });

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

export const LintIssue = z.object({
  kind: z.enum(lintKinds),
  ...ReportedItem.shape,
  message: z.string(),
  /** The items that this one repeats or contradicts. */
  others: z.array(ReportedItem).optional(),
  fix: z.string().optional(),
});
export type LintIssue = z.infer<typeof LintIssue>;
export type LintProblem = Omit<LintIssue, "kind">;

/** Looks for one kind of problem in the active Knowledge. */
export type LintCheck = (items: readonly ItemRecord[], readContext: ReadContext) => LintProblem[];

export const noiseKinds = ["empty", "acknowledgement", "echo"] as const;
export type NoiseKind = (typeof noiseKinds)[number];
