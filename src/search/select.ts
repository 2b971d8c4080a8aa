import { buildFilterMask, type SqlCondition } from "./filters.ts";
import type { ParsedQuery } from "./query/parse.ts";
import type { Ranked } from "./ranking/boosts.ts";
import type { Stream } from "./ranking/fusion.ts";
import { findSubstring } from "./ranking/substring-fallback.ts";
import { applyFloor, type Step, scoreEvidence, type Weighed } from "./ranking/threshold.ts";
import type { Snapshot } from "./reader/snapshot.ts";
import { rankItems } from "./retrievers/registry.ts";

export interface Selection {
  readonly streams: readonly Stream[];
  /** Every candidate. */
  readonly weighed: readonly Weighed[];
  /** What passes the floor, best first. */
  readonly relevant: readonly Selected[];
  /** What may be returned. Without a phase, that is the best there is, relevant or not. */
  readonly selected: readonly Selected[];
}

interface Selected {
  readonly ranked: Ranked;
  readonly step?: Step;
}

export function select(snapshot: Snapshot, question: ParsedQuery, conditions: readonly SqlCondition[]): Selection {
  const admitted = buildFilterMask(snapshot, conditions);
  const { streams, ranked } = rankItems(snapshot, question, admitted);
  const weighed = scoreEvidence(snapshot, question, ranked);
  const ofThePeriod = question.timing?.isAllItAsks
    ? ranked.filter(({ votes }) => votes.some(({ stream }) => stream === "date"))
    : [];
  const passed = applyFloor(weighed).filter((one) => !ofThePeriod.includes(one.ranked));
  const relevant = [...ofThePeriod.map((one): Selected => ({ ranked: one, step: "date" })), ...passed];
  for (const { text } of relevant.length > 0 || question.mode === "vector" ? [] : question.variants) {
    const literal = findSubstring(snapshot, text, admitted).map(
      (found): Selected => ({ ranked: found, step: "substring" }),
    );
    if (literal.length > 0) return { streams, weighed, relevant: literal, selected: literal };
  }
  return { streams, weighed, relevant, selected: question.phase ? relevant : weighed };
}
