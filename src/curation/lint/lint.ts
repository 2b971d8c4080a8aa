import { listActiveItems } from "../../knowledge/active-items.ts";
import { compareText } from "../../platform/collections.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { checkLinks } from "./broken-links.ts";
import { checkContradictions, checkDrift, checkDuplicates, checkEvidence, checkFlags, checkOverdue } from "./checks.ts";
import { type LintCheck, type LintIssue, type LintKind, lintKinds } from "./issue.ts";

const checks: Record<LintKind, LintCheck> = {
  broken_link: checkLinks,
  duplicate: checkDuplicates,
  contradiction: checkContradictions,
  overdue: checkOverdue,
  drifted: checkDrift,
  flagged: checkFlags,
  unsupported: checkEvidence,
};

export interface LintRequest {
  readonly kind?: readonly LintKind[];
  readonly all_projects?: boolean;
}

/** The findings are by kind, then path and line. */
export function findLintIssues(
  readContext: ReadContext,
  request: LintRequest,
): { findings: LintIssue[]; checked: number } {
  const items = listActiveItems(readContext, request);
  const findings = lintKinds
    .filter((kind) => request.kind?.includes(kind) ?? true)
    .flatMap((kind) =>
      checks[kind](items, readContext)
        .sort((a, b) => compareText(a.path, b.path) || a.line - b.line)
        .map((problem) => ({ kind, ...problem })),
    );
  return { findings, checked: items.length };
}
