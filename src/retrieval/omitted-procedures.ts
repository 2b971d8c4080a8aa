import { plural } from "../text/plural.ts";
import { admit, refusedBy } from "./admission.ts";
import { findCandidates } from "./candidates.ts";
import type { Filter } from "./filters.ts";
import { applyFloor, weigh } from "./floor.ts";
import type { Notice } from "./notices.ts";
import type { Question } from "./question.ts";
import { summaryOf } from "./results.ts";
import type { Snapshot } from "./snapshot.ts";
import { retiredItems } from "./standing.ts";

/** A procedure is worth a notice if it would be among this many results, or as many as were asked for. */
const leastDepth = 10;
const mostNamed = 3;

/** Procedures are given only on request. An answer that has other items would seem to say that there is none. */
export function omittedProcedures(snapshot: Snapshot, question: Question, filters: readonly Filter[]): Notice[] {
  const hider = filters.filter(({ name }) => name === "procedure");
  const procedures = new Set(refusedBy(snapshot, hider));
  if (procedures.size === 0) return [];
  const admitted = admit(
    snapshot,
    filters.filter((filter) => !hider.includes(filter)),
  );
  if (![...procedures].some((item) => admitted[item])) return [];
  const { ranked } = findCandidates(snapshot, question, admitted);
  const relevant = applyFloor(weigh(snapshot, question, ranked)).slice(0, Math.max(leastDepth, question.limit));
  return noticeOfProcedures(
    snapshot,
    relevant.map(({ ranked }) => ranked.item).filter((item) => procedures.has(item)),
  );
}

/** None if there are no such items, or none that still holds. */
export function noticeOfProcedures(snapshot: Snapshot, items: readonly number[]): Notice[] {
  const current = items.filter((item) => !snapshot.oncePerProject(retiredItems).has(item));
  if (current.length === 0) return [];
  const named = current
    .slice(0, mostNamed)
    .map((item) => summaryOf(snapshot, item))
    .map(({ id, path }) => `${id} in ${path}`);
  const more = current.length > mostNamed ? ", …" : ".";
  return [
    {
      code: "procedure_omitted",
      message: `Left out ${plural(current.length, "matching procedure")}: ${named.join(", ")}${more}`,
      fix: "For the steps, run `ams read ID` (memory_read), or ask again with --include-procedure.",
    },
  ];
}
