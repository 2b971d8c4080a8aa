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

export type DropReason = "no_source" | "known" | "waiting" | "decided" | "no_room";

/** Of one user's candidates from `distill` and `reflect`. */
const maxWaiting = 20;
const skipLifetimeMs = 30 * 86_400_000;

export function freeQueueSlots(store: MemoryStore): number {
  const proposers = llmActions.map(proposerOf);
  const waiting = new Proposals(store).listPending().filter(({ agent = "" }) => proposers.includes(agent));
  return Math.max(0, maxWaiting - waiting.length);
}

/** The first drafts, up to `most`, that are news to both Knowledge and the queue. */
export async function filterNewDrafts(
  store: MemoryStore,
  readContext: ReadContext,
  drafts: readonly CandidateDraft[],
  maxDrafts: number,
) {
  const proposals = new Proposals(store);
  const comparer = new TextComparer(readContext);
  const earlier = proposals.candidateIds().flatMap((id) => proposals.readCandidate(id) ?? []);
  const silenced = loadRejections(proposals, readContext.scope);
  const places = Math.min(maxDrafts, freeQueueSlots(store));
  const [admitted, refused] = [[] as CandidateDraft[], [] as DropReason[]];

  const repeats = (draft: CandidateDraft, other: CandidateDraft) => {
    if (draft.supersedes) return draft.supersedes === other.supersedes;
    // What one project knows may still be news to the others.
    if (other.project !== undefined && other.project !== draft.project) return false;
    if (draft.type === "entity_summary") return other.type === draft.type && other.title === draft.title;
    const [text, otherText] = [draft.content, other.content];
    const isSameReflection =
      draft.type === "reflection" && other.type === draft.type && withoutCount(text) === withoutCount(otherText);
    return isSameReflection || comparer.byWords(text, otherText).relation === "duplicate";
  };
  /** A skip lapses after a month, for a draft that has a new source. */
  const hasLapsed = ({ id, details }: Candidate, draft: CandidateDraft) => {
    const [ruling] = proposals.decisionsOn(id);
    const isOldSkip = ruling?.decision === "skip" && Date.now() - Date.parse(ruling.at) > skipLifetimeMs;
    return isOldSkip && draft.details?.sources?.some((source) => !details?.sources?.includes(source));
  };
  const refusalOf = async (draft: CandidateDraft): Promise<DropReason | undefined> => {
    if (admitted.length >= places) return "no_room";
    // A source may have been forgotten while the model was thinking.
    if (!draft.details?.sources?.every((id) => isIndexed(readContext.db, id))) return "no_source";
    if (admitted.some((other) => repeats(draft, other))) return "waiting";
    const repeated = earlier.find((other) => repeats(draft, other) && !hasLapsed(other, draft));
    if (repeated) return proposals.isDecided(repeated.id) ? "decided" : "waiting";
    if (await findMatchingRejection(draft, silenced, comparer)) return "decided";
    if (draft.supersedes || draft.type === "entity_summary") return undefined;
    const similar = await findSimilarItems(draft, readContext, comparer, "words");
    const inOneProject = ({ id }: { id: string }) =>
      earlier.some((one) => one.id === id && one.project && !draft.project);
    return similar.some((item) => item.relation === "duplicate" && !inOneProject(item)) ? "known" : undefined;
  };

  for (const draft of drafts) {
    const refusal = await refusalOf(draft);
    if (refusal) refused.push(refusal);
    else admitted.push(draft);
  }
  return { admitted, refused };
}

/** Without the first number, which in a reflection by rule says how often. */
const withoutCount = (text: string) => text.replace(/\d+/, "");
