import { compareText } from "../../platform/collections.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { standingItems } from "../standing-items.ts";
import { brokenLinks } from "./broken-links.ts";
import { contradictions, duplicates } from "./disagreements.ts";
import { drifted, flagged, overdue } from "./doubts.ts";
import { type Check, type Finding, type FindingKind, findingKinds } from "./finding.ts";
import { unsupported } from "./unsupported.ts";

const checks: Record<FindingKind, Check> = {
  broken_link: brokenLinks,
  duplicate: duplicates,
  contradiction: contradictions,
  overdue,
  drifted,
  flagged,
  unsupported,
};

export interface LintRequest {
  readonly kind?: readonly FindingKind[];
  readonly all_projects?: boolean;
}

/** The findings are by kind, then path and line. */
export function lint(readContext: ReadContext, request: LintRequest): { findings: Finding[]; checked: number } {
  const items = standingItems(readContext, request);
  const findings = findingKinds
    .filter((kind) => request.kind?.includes(kind) ?? true)
    .flatMap((kind) =>
      checks[kind](items, readContext)
        .sort((a, b) => compareText(a.path, b.path) || a.line - b.line)
        .map((problem) => ({ kind, ...problem })),
    );
  return { findings, checked: items.length };
}
