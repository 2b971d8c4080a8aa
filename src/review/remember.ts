import { findOneItem } from "../browse/find-item.ts";
import { sealOf } from "../store/candidate.ts";
import { Proposals } from "../store/proposals.ts";
import { isRewording, subsumes } from "../text/analysis/rewording.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { Comparer } from "./likeness.ts";
import { present } from "./present.ts";
import { type Draft, type Proposed, propose } from "./propose.ts";
import { type Resemblance, resemblancesOf } from "./resemblance.ts";

/**
 * Only a plain repeat. One that adds a word, changes an order or asks for more is for a person to judge, who is shown
 * what it resembles. An event may well happen twice.
 */
export async function findDuplicate(readContext: ReadContext, draft: Draft): Promise<Resemblance | undefined> {
  if (draft.type === "experience" || draft.supersedes || addsGrounds(draft)) return undefined;
  const comparer = new Comparer(readContext);
  return (await resemblancesOf(draft, readContext, comparer, "words")).find(({ id, relation, snippet }) => {
    if (relation !== "duplicate" || !subsumes(comparer.gistOf(snippet), comparer.gistOf(draft.content))) return false;
    const { project, pinned, details } = findOneItem(readContext, id);
    return !details.expires_at && (pinned || !draft.pinned) && (project === undefined || draft.project !== undefined);
  });
}

const addsGrounds = ({ details = {} }: Draft) => Object.keys(details).some((key) => key !== "confidence");

/** Proposes it, unless a candidate that is waiting says the same. */
export async function proposeOnce(writeContext: WriteContext, draft: Draft): Promise<Proposed> {
  const comparer = new Comparer(writeContext.readContext);
  const gist = comparer.gistOf(draft.content);
  const twin = new Proposals(writeContext.store)
    .pending()
    .filter((waiting) => askedBy(waiting) === askedBy(draft))
    .find(({ content }) => isRewording(comparer.gistOf(content), gist) && subsumes(comparer.gistOf(content), gist));
  if (!twin) return propose(writeContext, [draft]);
  return { candidates: await present([twin], writeContext.readContext, comparer, "words"), not_proposed: [] };
}

/** All that it asks for, but its words. */
const askedBy = (draft: Draft) => sealOf({ ...draft, content: "" });
