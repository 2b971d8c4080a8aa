import { type Candidate, sealOf, type Verdict } from "../store/candidate.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { Comparer } from "./likeness.ts";
import { type Resemblance, resemblancesOf } from "./resemblance.ts";

interface Advice {
  recommended_decision: Verdict;
  recommendation_reason: string;
}

/** All that a person needs to decide. */
export type Presented = Candidate & Advice & { hash: string; similar: Resemblance[] };

/** An earlier candidate of the same list that this one repeats or may contradict. */
type Rival = Pick<Resemblance, "id" | "relation">;

const maxRivals = 100;

export async function present(
  candidates: readonly Candidate[],
  readContext: ReadContext,
  comparer: Comparer,
  by: "words" | "meaning",
): Promise<Presented[]> {
  const presented: Presented[] = [];
  for (const candidate of candidates) {
    const similar = await resemblancesOf(candidate, readContext, comparer, by);
    const rivals = presented
      .slice(-maxRivals)
      .filter(({ project }) => project === candidate.project)
      .map(({ id, content }) => ({ id, relation: comparer.byWords(candidate.content, content).relation ?? "related" }));
    const rival =
      rivals.find(({ relation }) => relation === "duplicate") ??
      rivals.find(({ relation }) => relation === "may_conflict");
    presented.push({ ...candidate, hash: sealOf(candidate), ...adviceOn(candidate, similar[0], rival), similar });
  }
  return presented;
}

export function wasAltered(candidate: Candidate): boolean {
  return candidate.hash !== undefined && candidate.hash !== sealOf(candidate);
}

function adviceOn(candidate: Candidate, nearest: Resemblance | undefined, rival: Rival | undefined): Advice {
  const advise = (recommended_decision: Verdict, recommendation_reason: string) => ({
    recommended_decision,
    recommendation_reason,
  });
  const { risk, confidence, supersedes } = candidate;
  if (wasAltered(candidate)) return advise("edit", "Its file was changed after it was proposed.");
  if (nearest?.relation === "duplicate" && supersedes !== nearest.id)
    return advise("skip", `${nearest.path} already says this.`);
  if (nearest?.relation === "may_conflict" && supersedes !== nearest.id) {
    const remedy = nearest.partial ? "correct that line of the note" : `approve it as superseding ${nearest.id}`;
    return advise("edit", `It may contradict ${nearest.path}. If it replaces what that says, ${remedy}.`);
  }
  if (rival?.relation === "duplicate") return advise("skip", `The candidate ${rival.id} says the same.`);
  if (rival) return advise("edit", `It may contradict the candidate ${rival.id}.`);
  if (risk === "high") return advise("edit", "Its risk is high, so check the wording first.");
  if (confidence < 0.5) return advise("skip", "Its proposer is not sure of it.");
  const check = nearest && supersedes !== nearest.id ? ` Check that it agrees with ${nearest.path}.` : "";
  return advise(
    "approve",
    `Its risk is ${risk}, and its confidence is ${confidence >= 0.8 ? "high" : "fair"}.${check}`,
  );
}
