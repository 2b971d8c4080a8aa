import { type Candidate, type DecisionChoice, hashCandidate } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { findMatchingRejection, loadRejections } from "./similarity/rejections.ts";
import { findSimilarItems, type SimilarItem } from "./similarity/similar-items.ts";
import { TextComparer } from "./similarity/text-comparer.ts";

export interface QueueRequest {
  readonly limit: number;
  readonly offset?: number;
  readonly except?: readonly string[];
  readonly all_projects?: boolean;
}

/** What awaits a decision, the oldest first. */
export async function readQueue(
  { store, readContext }: Omit<WriteContext, "actor">,
  { limit, offset = 0, except = [], all_projects }: QueueRequest,
) {
  const proposals = new Proposals(store);
  const comparer = new TextComparer(readContext);
  const rejections = loadRejections(proposals, readContext.scope);
  const keys = all_projects ? undefined : readContext.scope.project?.keys;
  const pending = proposals.listPending();
  const here = pending.filter(({ project }) => !keys || project === undefined || keys.includes(project));

  // A `never` also reaches the rewordings that were in the queue before it.
  const open = [];
  for (const candidate of here)
    if (!(await findMatchingRejection(candidate, rejections, comparer))) open.push(candidate);
  const wanted = open.filter(({ id }) => !except.includes(id));
  const candidates = await annotateCandidates(wanted.slice(offset, offset + limit), readContext, comparer, "meaning");
  return {
    candidates,
    pending: open.length,
    in_other_projects: pending.length - here.length,
    silenced: here.length - open.length,
    unreadable: proposals.problems,
  };
}

interface Recommendation {
  recommended_decision: DecisionChoice;
  recommendation_reason: string;
}

/** All that a person needs to decide. */
export type AnnotatedCandidate = Candidate & Recommendation & { hash: string; similar: SimilarItem[] };

/** An earlier candidate of the same list that this one repeats or may contradict. */
type EarlierMatch = Pick<SimilarItem, "id" | "relation">;

const maxEarlierCompared = 100;

export async function annotateCandidates(
  candidates: readonly Candidate[],
  readContext: ReadContext,
  comparer: TextComparer,
  by: "words" | "meaning",
): Promise<AnnotatedCandidate[]> {
  const annotated: AnnotatedCandidate[] = [];
  for (const candidate of candidates) {
    const similar = await findSimilarItems(candidate, readContext, comparer, by);
    const earlierMatches = annotated
      .slice(-maxEarlierCompared)
      .filter(({ project }) => project === candidate.project)
      .map(({ id, content }) => ({ id, relation: comparer.byWords(candidate.content, content).relation ?? "related" }));
    const earlierMatch =
      earlierMatches.find(({ relation }) => relation === "duplicate") ??
      earlierMatches.find(({ relation }) => relation === "may_conflict");
    annotated.push({
      ...candidate,
      hash: hashCandidate(candidate),
      ...recommendDecision(candidate, similar[0], earlierMatch),
      similar,
    });
  }
  return annotated;
}

export function wasAltered(candidate: Candidate): boolean {
  return candidate.hash !== undefined && candidate.hash !== hashCandidate(candidate);
}

function recommendDecision(
  candidate: Candidate,
  nearest: SimilarItem | undefined,
  earlierMatch: EarlierMatch | undefined,
): Recommendation {
  const advise = (recommended_decision: DecisionChoice, recommendation_reason: string) => ({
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
  if (earlierMatch?.relation === "duplicate") return advise("skip", `The candidate ${earlierMatch.id} says the same.`);
  if (earlierMatch) return advise("edit", `It may contradict the candidate ${earlierMatch.id}.`);
  if (risk === "high") return advise("edit", "Its risk is high, so check the wording first.");
  if (confidence < 0.5) return advise("skip", "Its proposer is not sure of it.");
  const check = nearest && supersedes !== nearest.id ? ` Check that it agrees with ${nearest.path}.` : "";
  return advise(
    "approve",
    `Its risk is ${risk}, and its confidence is ${confidence >= 0.8 ? "high" : "fair"}.${check}`,
  );
}
