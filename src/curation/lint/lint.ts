import { listActiveItems } from "../../knowledge/active-items.ts";
import { isOverviewStale } from "../../knowledge/overview.ts";
import { storeOf } from "../../operations/context.ts";
import { compareText } from "../../platform/collections.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import { type LintCheck, type LintIssue, type LintKind, lintKinds } from "../schemas.ts";
import { checkLinks } from "./broken-links.ts";
import { checkContradictions, checkDrift, checkDuplicates, checkEvidence, checkFlags, checkOverdue } from "./checks.ts";

const checks: Record<LintKind, LintCheck> = {
  broken_link: checkLinks,
  duplicate: checkDuplicates,
  contradiction: checkContradictions,
  overdue: checkOverdue,
  drifted: checkDrift,
  flagged: checkFlags,
  unsupported: checkEvidence,
};

interface LintRequest {
  readonly kind?: readonly LintKind[];
  readonly all_projects?: boolean;
  /** Whether to report failure if there is any issue. */
  readonly strict?: boolean;
}

/** Runs the checks over the active Knowledge. It changes nothing. */
export function lintMemory(readContext: ReadContext, request: LintRequest) {
  const items = listActiveItems(readContext, request);
  const kinds = lintKinds.filter((kind) => request.kind?.includes(kind) ?? true);
  const findings = kinds.flatMap((kind): LintIssue[] => {
    const problems = checks[kind](items, readContext);
    problems.sort((a, b) => compareText(a.path, b.path) || a.line - b.line);
    return problems.map((problem) => ({ kind, ...problem }));
  });
  const staleNotice = { code: "curated_stale", message: "MEMORY.md is out of date.", fix: "Run `ams curate`." };
  const isStale = isOverviewStale(storeOf(readContext), readContext);
  return {
    findings,
    checked: items.length,
    notices: [...readContext.notices, ...(isStale ? [staleNotice] : [])],
    ...(request.strict && { passed: findings.length === 0 }),
  };
}
