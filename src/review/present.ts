import { type Candidate, hashOf, type Verdict } from "../ledger/candidate.ts";
import type { Memory } from "../retrieval/memory.ts";
import type { Comparer } from "./likeness.ts";
import { type Resemblance, resemblancesOf } from "./resemblance.ts";

interface Advice {
  recommended_decision: Verdict;
  recommendation_reason: string;
}

/** All that a person needs to decide. */
export type Presented = Candidate & Advice & { hash: string; similar: Resemblance[] };

export async function present(
  candidate: Candidate,
  memory: Memory,
  comparer: Comparer,
  by: "words" | "meaning",
): Promise<Presented> {
  const similar = await resemblancesOf(candidate, memory, comparer, by);
  return { ...candidate, hash: hashOf(candidate.content), ...adviceOn(candidate, similar[0]), similar };
}

export function wasAltered({ hash, content }: Candidate): boolean {
  return hash !== undefined && hash !== hashOf(content);
}

function adviceOn(candidate: Candidate, nearest: Resemblance | undefined): Advice {
  const advise = (recommended_decision: Verdict, recommendation_reason: string) => ({
    recommended_decision,
    recommendation_reason,
  });
  const { risk, confidence, supersedes } = candidate;
  if (wasAltered(candidate)) return advise("edit", "Its file was changed after it was proposed.");
  if (nearest?.relation === "duplicate") return advise("skip", `${nearest.path} already says this.`);
  if (nearest?.relation === "may_conflict" && supersedes !== nearest.id)
    return advise(
      "edit",
      `It may contradict ${nearest.id} in ${nearest.path}. If it replaces that, approve it as superseding it.`,
    );
  if (risk === "high") return advise("edit", "Its risk is high, so check the wording first.");
  if (confidence < 0.5) return advise("skip", "Its proposer is not sure of it.");
  return advise(
    "approve",
    `Its risk is ${risk}, its confidence is ${confidence >= 0.8 ? "high" : "fair"}, and nothing on record seems to contradict it.`,
  );
}
