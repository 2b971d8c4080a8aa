import { findCandidates } from "./candidates.ts";
import { admit, type Condition } from "./filters.ts";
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
  /** What may be returned, best first. With a phase, only what is relevant. */
  readonly selected: readonly { readonly ranked: Ranked; readonly step?: Step }[];
  readonly anyIsRelevant: boolean;
}

export function select(snapshot: Snapshot, question: Question, conditions: readonly Condition[]): Selection {
  const admitted = admit(snapshot, conditions);
  const { streams, ranked } = findCandidates(snapshot, question, admitted);
  const weighed = weigh(snapshot, question, ranked);
  const relevant = applyFloor(weighed);
  const literal =
    relevant.length > 0 || question.mode === "vector"
      ? []
      : (question.wordings
          .map(({ text }) => findSubstring(snapshot, text, admitted))
          .find(({ length }) => length > 0) ?? []);
  const anyIsRelevant = relevant.length + literal.length > 0;
  if (literal.length > 0) {
    return {
      streams,
      weighed,
      anyIsRelevant,
      selected: literal.map((found) => ({ ranked: found, step: "substring" })),
    };
  }
  return { streams, weighed, anyIsRelevant, selected: question.phase ? relevant : weighed };
}
