import { findOneItem } from "../browse/find-item.ts";
import { hashCandidate } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { isRewording, subsumes } from "../text/analysis/rewording.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { type CandidateDraft, type ProposalResult, propose } from "./propose.ts";
import { annotateCandidates } from "./queue.ts";
import { findSimilarItems, type SimilarItem } from "./similarity/similar-items.ts";
import { TextComparer } from "./similarity/text-comparer.ts";

/**
 * Only a plain repeat. One that adds a word, changes an order or asks for more is for a person to judge, who is shown
 * what it resembles. An event may well happen twice.
 */
export async function findDuplicate(readContext: ReadContext, draft: CandidateDraft): Promise<SimilarItem | undefined> {
  if (draft.type === "experience" || draft.supersedes || addsDetails(draft)) return undefined;
  const comparer = new TextComparer(readContext);
  return (await findSimilarItems(draft, readContext, comparer, "words")).find(({ id, relation, snippet }) => {
    if (relation !== "duplicate" || !subsumes(comparer.gistOf(snippet), comparer.gistOf(draft.content))) return false;
    const { project, pinned, details } = findOneItem(readContext, id);
    return !details.expires_at && (pinned || !draft.pinned) && (project === undefined || draft.project !== undefined);
  });
}

const addsDetails = ({ details = {} }: CandidateDraft) => Object.keys(details).some((key) => key !== "confidence");

/** Proposes it, unless a candidate that is waiting says the same. */
export async function proposeOnce(writeContext: WriteContext, draft: CandidateDraft): Promise<ProposalResult> {
  const comparer = new TextComparer(writeContext.readContext);
  const gist = comparer.gistOf(draft.content);
  const duplicate = new Proposals(writeContext.store)
    .listPending()
    .filter((waiting) => hashWithoutContent(waiting) === hashWithoutContent(draft))
    .find(({ content }) => isRewording(comparer.gistOf(content), gist) && subsumes(comparer.gistOf(content), gist));
  if (!duplicate) return propose(writeContext, [draft]);
  return {
    candidates: await annotateCandidates([duplicate], writeContext.readContext, comparer, "words"),
    not_proposed: [],
  };
}

/** All that it asks for, but its words. */
const hashWithoutContent = (draft: CandidateDraft) => hashCandidate({ ...draft, content: "" });
