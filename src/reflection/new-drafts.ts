import { llmActions } from "../config/files/llm-config.ts";
import type { CandidateDraft } from "../review/propose.ts";
import { isIndexed } from "../review/similarity/neighbours.ts";
import { findMatchingRejection, loadRejections } from "../review/similarity/rejections.ts";
import { findSimilarItems } from "../review/similarity/similar-items.ts";
import { TextComparer } from "../review/similarity/text-comparer.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import type { Candidate } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { proposerOf } from "./conclusions.ts";

// Drops the drafts that Knowledge or the review queue already has, and keeps the queue short.

type DropReason = "no_source" | "known" | "waiting" | "decided" | "no_room";

/** The most candidates from `distill` and `reflect` that may wait for one user. */
const maxWaiting = 20;
const skipLifetimeMs = 30 * 86_400_000;

export function freeQueueSlots(store: MemoryStore): number {
  const proposers = llmActions.map(proposerOf);
  const waiting = new Proposals(store).listPending().filter(({ agent = "" }) => proposers.includes(agent));
  return Math.max(0, maxWaiting - waiting.length);
}

/** Accepts the first `maxDrafts` drafts that are new to both Knowledge and the queue, and says why others were not. */
export async function filterNewDrafts(
  store: MemoryStore,
  readContext: ReadContext,
  drafts: readonly CandidateDraft[],
  maxDrafts: number,
) {
  const proposals = new Proposals(store);
  const comparer = new TextComparer(readContext);
  const earlier = proposals.candidateIds().flatMap((id) => proposals.readCandidate(id) ?? []);
  const rejections = loadRejections(proposals, readContext.scope);
  const slots = Math.min(maxDrafts, freeQueueSlots(store));
  const accepted: CandidateDraft[] = [];
  const dropped: DropReason[] = [];

  const repeats = (draft: CandidateDraft, other: CandidateDraft) => {
    if (draft.supersedes) return draft.supersedes === other.supersedes;
    // What one project knows may still be new to the others.
    if (other.project !== undefined && other.project !== draft.project) return false;
    if (draft.type === "entity_summary") return other.type === draft.type && other.title === draft.title;
    const areReflections = draft.type === "reflection" && other.type === "reflection";
    if (areReflections && withoutCount(draft.content) === withoutCount(other.content)) return true;
    return comparer.byWords(draft.content, other.content).relation === "duplicate";
  };
  /** A skipped candidate may be proposed again after a month, if the draft has a new source. */
  const hasLapsed = ({ id, details }: Candidate, draft: CandidateDraft) => {
    const [decision] = proposals.decisionsOn(id);
    const isOldSkip = decision?.decision === "skip" && Date.now() - Date.parse(decision.at) > skipLifetimeMs;
    return isOldSkip && draft.details?.sources?.some((source) => !details?.sources?.includes(source));
  };
  const whyDropped = async (draft: CandidateDraft): Promise<DropReason | undefined> => {
    if (accepted.length >= slots) return "no_room";
    // A source may have been forgotten while the model was answering.
    if (!draft.details?.sources?.every((id) => isIndexed(readContext.db, id))) return "no_source";
    if (accepted.some((other) => repeats(draft, other))) return "waiting";
    const repeated = earlier.find((other) => repeats(draft, other) && !hasLapsed(other, draft));
    if (repeated) return proposals.isDecided(repeated.id) ? "decided" : "waiting";
    if (await findMatchingRejection(draft, rejections, comparer)) return "decided";
    if (draft.supersedes || draft.type === "entity_summary") return undefined;
    const similar = await findSimilarItems(draft, readContext, comparer, "words");
    const isOnlyInOneProject = ({ id }: { id: string }) =>
      earlier.some((candidate) => candidate.id === id && candidate.project && !draft.project);
    return similar.some((item) => item.relation === "duplicate" && !isOnlyInOneProject(item)) ? "known" : undefined;
  };

  for (const draft of drafts) {
    const reason = await whyDropped(draft);
    if (reason) dropped.push(reason);
    else accepted.push(draft);
  }
  return { accepted, dropped };
}

/** Removes the first number, which in a rule-based reflection is the count of failures. */
const withoutCount = (text: string) => text.replace(/\d+/, "");
