import type { Context } from "../operations/operation.ts";
import { type Candidate, type DecisionChoice, hashCandidate } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { type ReadContext, withReadContext } from "../transactions/read-context.ts";
import { openStore, type WriteContext } from "../transactions/write-context.ts";
import type { AnnotatedCandidate, ReviewInput, SimilarItem } from "./schemas.ts";
import { findMatchingRejection, loadRejections } from "./similarity/rejections.ts";
import { findSimilarItems } from "./similarity/similar-items.ts";
import { TextComparer } from "./similarity/text-comparer.ts";

/** Lists the candidates that await a decision, oldest first, each with a recommendation. */
export async function listReviewQueue(context: Context, input: ReviewInput) {
  const store = await openStore(context, context.scope);
  return withReadContext(context, (readContext) => readQueue({ store, readContext }, input));
}

async function readQueue(
  { store, readContext }: Omit<WriteContext, "actor">,
  { limit, offset = 0, except = [], all_projects }: ReviewInput,
) {
  const proposals = new Proposals(store);
  const comparer = new TextComparer(readContext);
  const rejections = loadRejections(proposals, readContext.scope);
  const keys = all_projects ? undefined : readContext.scope.project?.keys;
  const pending = proposals.listPending();
  const inProject = pending.filter(({ project }) => !keys || project === undefined || keys.includes(project));

  // A rejection with `never` also hides the rewordings that were queued before it.
  const unsilenced = [];
  for (const candidate of inProject)
    if (!(await findMatchingRejection(candidate, rejections, comparer))) unsilenced.push(candidate);
  const listed = unsilenced.filter(({ id }) => !except.includes(id));
  const candidates = await annotateCandidates(listed.slice(offset, offset + limit), readContext, comparer, "meaning");
  return {
    candidates,
    pending: unsilenced.length,
    in_other_projects: pending.length - inProject.length,
    silenced: inProject.length - unsilenced.length,
    unreadable: proposals.problems,
  };
}

type Recommendation = Pick<AnnotatedCandidate, "recommended_decision" | "recommendation_reason">;

/** An earlier candidate of the same list that this one repeats or may contradict. */
type EarlierMatch = Pick<SimilarItem, "id" | "relation">;

const maxEarlierCompared = 100;

/** Adds to each candidate the items that it resembles, and a recommended decision. */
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

/** Whether the candidate's file was changed after it was proposed. */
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
