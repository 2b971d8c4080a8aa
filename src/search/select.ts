import { admit } from "./admission.ts";
import { findCandidates } from "./candidates.ts";
import type { Condition } from "./filters.ts";
import { applyFloor, type Step, type Weighed, weigh } from "./floor.ts";
import type { Stream } from "./fusion.ts";
import type { Question } from "./question.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Ranked } from "./standing.ts";
import { findSubstring } from "./substring.ts";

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

export function select(snapshot: Snapshot, question: Question, conditions: readonly Condition[]): Selection {
  const admitted = admit(snapshot, conditions);
  const { streams, ranked } = findCandidates(snapshot, question, admitted);
  const weighed = weigh(snapshot, question, ranked);
  const ofThePeriod = question.timing?.isAllItAsks
    ? ranked.filter(({ votes }) => votes.some(({ stream }) => stream === "date"))
    : [];
  const passed = applyFloor(weighed).filter((one) => !ofThePeriod.includes(one.ranked));
  const relevant = [...ofThePeriod.map((one): Selected => ({ ranked: one, step: "date" })), ...passed];
  for (const { text } of relevant.length > 0 || question.mode === "vector" ? [] : question.wordings) {
    const literal = findSubstring(snapshot, text, admitted).map(
      (found): Selected => ({ ranked: found, step: "substring" }),
    );
    if (literal.length > 0) return { streams, weighed, relevant: literal, selected: literal };
  }
  return { streams, weighed, relevant, selected: question.phase ? relevant : weighed };
}
