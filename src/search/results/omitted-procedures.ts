// Procedures are returned only on request. A response with other results would seem to say that no procedure matches,
// so a notice names those that were left out.

import { partition } from "es-toolkit";
import { plural } from "../../platform/strings.ts";
import type { Notice } from "../../transactions/read-context.ts";
import { buildMaskForItems, type Filter, listExcludedItems } from "../filters.ts";
import { keepRelevant, scoreEvidence } from "../ranking/threshold.ts";
import { readItemSummary } from "../reader/items.ts";
import { outdatedItems } from "../reader/link-graph.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import { rankItems } from "../retrievers/registry.ts";
import type { FusedHit } from "../types.ts";
import type { RankedSearch } from "./why-empty.ts";

/** A procedure is named if it matches as well as one of the first results. At least this many are compared with it. */
const minComparedResults = 10;
const maxNamedProcedures = 3;

export function explainOmittedProcedures({ snapshot, query, filters, ranking }: RankedSearch): Notice[] {
  const { procedures, otherFilters } = findHiddenProcedures(snapshot, filters);
  const mask = procedures.length > 0 && buildMaskForItems(snapshot, otherFilters, procedures);
  if (!mask) return [];

  // Evidence does not depend on rank, so the procedures can be searched alone and then compared with the results.
  const hits = scoreEvidence(snapshot, query, rankItems(snapshot, query, mask));
  const depth = Math.max(minComparedResults, query.limit);
  const minStrength = ranking.all.length < depth ? 0 : Math.min(...ranking.all.slice(0, depth).map(strengthOf));
  const strongHits = hits.filter((hit) => strengthOf(hit) >= minStrength);
  // The best result goes through the threshold with them, because it shows whether the query is on topic.
  const relevant = keepRelevant([...ranking.all.slice(0, 1), ...strongHits]);
  const relevantProcedures = relevant.map(({ item }) => item).filter((item) => mask[item]);
  return describeOmittedProcedures(snapshot, relevantProcedures);
}

function strengthOf({ evidence = [] }: FusedHit): number {
  return Math.max(...evidence.flatMap(({ meaningAndWords, wordsAlone }) => [meaningAndWords, wordsAlone]));
}

/** Returns the procedures that `filters` hide, and the filters without the one that hides them. */
export function findHiddenProcedures(snapshot: Snapshot, filters: readonly Filter[]) {
  const [procedureFilters, otherFilters] = partition(filters, ({ name }) => name === "procedure");
  return { procedures: listExcludedItems(snapshot, procedureFilters), otherFilters };
}

/** Returns one notice that names the procedures, or no notice if all of them are deprecated or superseded. */
export function describeOmittedProcedures(snapshot: Snapshot, procedures: readonly number[]): Notice[] {
  const current = procedures.filter((item) => !snapshot.cachedPerProject(outdatedItems).has(item));
  if (current.length === 0) return [];
  const names = current
    .slice(0, maxNamedProcedures)
    .map((item) => readItemSummary(snapshot, item))
    .map(({ id, path }) => `${id} in ${path}`);
  const ending = current.length > maxNamedProcedures ? ", …" : ".";
  return [
    {
      code: "procedure_omitted",
      message: `Left out ${plural(current.length, "matching procedure")}: ${names.join(", ")}${ending}`,
      fix: "For the steps, run `ams read ID` (memory_read), or ask again with --include-procedure.",
    },
  ];
}
