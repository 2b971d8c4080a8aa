import { plural } from "../../platform/strings.ts";
import type { Notice } from "../../transactions/read-context.ts";
import { admitOnly, type Filter, refusedBy } from "../filters.ts";
import type { ParsedQuery } from "../query/parse.ts";
import { applyFloor, scoreEvidence, type Weighed } from "../ranking/threshold.ts";
import { readItemSummary } from "../reader/items.ts";
import { retiredItems } from "../reader/link-graph.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import { rankItems } from "../retrievers/registry.ts";

/** A procedure is worth a notice if it matches as well as one of this many results, or as many as were asked for. */
const minDepth = 10;
const maxNamed = 3;

/** Procedures are given only on request. An answer that has other items would seem to say that there is none. */
export function omittedProcedures(
  snapshot: Snapshot,
  question: ParsedQuery,
  filters: readonly Filter[],
  answer: readonly Weighed[],
): Notice[] {
  const { procedures, others } = hiddenProcedures(snapshot, filters);
  const admitted = procedures.length > 0 && admitOnly(snapshot, others, procedures);
  if (!admitted) return [];
  // Evidence does not depend on rank, so the procedures are weighed alone, and then held against the answer.
  const weighed = scoreEvidence(snapshot, question, rankItems(snapshot, question, admitted).ranked);
  const depth = Math.max(minDepth, question.limit);
  const bar = answer.length < depth ? 0 : Math.min(...answer.slice(0, depth).map(strengthOf));
  const rivals = weighed.filter((one) => strengthOf(one) >= bar);
  const relevant = applyFloor([...answer.slice(0, 1), ...rivals]).map(({ ranked }) => ranked.item);
  return noticeOfProcedures(
    snapshot,
    relevant.filter((item) => admitted[item]),
  );
}

const strengthOf = ({ evidence }: Weighed) =>
  Math.max(...evidence.flatMap(({ meaningAndWords, wordsAlone }) => [meaningAndWords, wordsAlone]));

/** The procedures that `filters` hide, and the other filters. */
export function hiddenProcedures(snapshot: Snapshot, filters: readonly Filter[]) {
  const others = filters.filter(({ name }) => name !== "procedure");
  const hiders = filters.filter(({ name }) => name === "procedure");
  return { procedures: refusedBy(snapshot, hiders), others };
}

/** None if there are no such items, or none that still holds. */
export function noticeOfProcedures(snapshot: Snapshot, items: readonly number[]): Notice[] {
  const current = items.filter((item) => !snapshot.cachedPerProject(retiredItems).has(item));
  if (current.length === 0) return [];
  const named = current
    .slice(0, maxNamed)
    .map((item) => readItemSummary(snapshot, item))
    .map(({ id, path }) => `${id} in ${path}`);
  const more = current.length > maxNamed ? ", …" : ".";
  return [
    {
      code: "procedure_omitted",
      message: `Left out ${plural(current.length, "matching procedure")}: ${named.join(", ")}${more}`,
      fix: "For the steps, run `ams read ID` (memory_read), or ask again with --include-procedure.",
    },
  ];
}
