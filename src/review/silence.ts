import type { Candidate } from "../ledger/candidate.ts";
import type { Comparer } from "./likeness.ts";

/** The model is asked only of these: it takes half a second to load, and a rewording keeps some of its words. */
const [leastOverlap, maxByMeaning] = [0.25, 5];

/** The candidate refused with `never` that `content` only rewords. */
export async function silencerOf(
  content: string,
  refused: readonly Candidate[],
  comparer: Comparer,
): Promise<Candidate | undefined> {
  const near = refused
    .map((candidate) => ({ candidate, ...comparer.byWords(content, candidate.content) }))
    .filter(({ relation, score }) => relation === "duplicate" || score >= leastOverlap)
    .sort((a, b) => b.score - a.score);
  const reworded = near.find(({ relation }) => relation === "duplicate");
  if (reworded) return reworded.candidate;
  for (const { candidate } of near.slice(0, maxByMeaning)) {
    if ((await comparer.byMeaning(content, candidate.content)).relation === "duplicate") return candidate;
  }
  return undefined;
}
