import { findOneItem } from "../browse/find-item.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { type CandidateDetails, hashCandidate } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { isRewording, subsumes } from "../text/analysis/rewording.ts";
import { toCitedPath } from "../text/notes/citations.ts";
import { classify, detectOutcome } from "../text/notes/classify.ts";
import { isKind, kinds, kindTraits, normaliseType } from "../text/notes/kinds.ts";
import { type ReadContext, withReadContext } from "../transactions/read-context.ts";
import { openStore, type WriteContext } from "../transactions/write-context.ts";
import { type CandidateDraft, normalizeTargets, propose, proposeDraft, requireTeamReachable } from "./propose.ts";
import { annotateCandidates } from "./queue.ts";
import { type ProposalResult, type RememberInput, type SimilarItem, withConfirmation } from "./schemas.ts";
import { findSimilarItems } from "./similarity/similar-items.ts";
import { TextComparer } from "./similarity/text-comparer.ts";

/** Proposes one statement as a candidate, unless Knowledge or the queue has it already. */
export async function rememberStatement(context: Context, request: RememberInput) {
  const store = await openStore(context, context.scope);
  const input = store.sanitize(request);
  const { text: content, global, confidence, pinned } = input;
  const type = chooseType(input);
  const target_path = input.target_path ?? defaultNoteFor(type);
  const files = input.files?.map(requireCitablePath);

  const { draft, duplicate_of } = await withReadContext(context, async (readContext) => {
    const details = buildDetails(readContext, { ...input, files }, type);
    const draft = normalizeTargets(store, {
      content,
      target_path,
      type,
      pinned,
      confidence,
      risk: "medium" as const,
      action: "append" as const,
      reason: input.reason ?? "Somebody asked for it to be remembered.",
      supersedes: input.supersedes && findOneItem(readContext, input.supersedes).id,
      agent: input.agent ?? context.caller.agent,
      ...(details && { details }),
    });
    const project = global ? undefined : (readContext.scope.project?.id ?? readContext.scope.project?.keys[0]);
    return { draft, duplicate_of: await findDuplicate(readContext, { ...draft, project }) };
  });
  requireTeamReachable(context, [draft.target_path]);
  if (duplicate_of)
    return { id: null, type, duplicate_of, ...withConfirmation({ candidates: [], not_proposed: [] }, []) };

  const { id, ...response } = await proposeDraft(context, draft, { global, queue: proposeUnlessPending });
  return { id, type, ...response };
}

function chooseType({ type, outcome, text }: RememberInput): string {
  if (type) return normaliseType(type);
  return outcome ? "experience" : classify(text).kind;
}

function defaultNoteFor(type: string): string {
  if (isKind(type)) return kindTraits[type].note;
  throw new AmsError("INVALID_INPUT", `type: must be one of ${kinds.join(", ")}`, "For any other, give --path too.");
}

function requireCitablePath(file: string): string {
  const path = toCitedPath(file);
  if (path) return path;
  throw new AmsError(
    "INVALID_INPUT",
    `files: ${JSON.stringify(file)} cannot be cited.`,
    "Give a path from the project's root, and no file of secrets.",
  );
}

/** Returns the details that have a value, or undefined if none has. Their order is part of the candidate's id. */
function buildDetails(readContext: ReadContext, input: RememberInput, type: string): CandidateDetails | undefined {
  const { expires_at, review_after, evidence, entities, files } = input;
  const details = {
    expires_at,
    review_after,
    evidence,
    entities,
    files,
    sources: input.sources?.map((reference) => findOneItem(readContext, reference).id),
    outcome: input.outcome ?? (type === "experience" ? detectOutcome(input.text) : undefined),
    confidence: type === "belief" ? input.confidence : undefined,
  };
  const entries = Object.entries(details).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/**
 * Finds an item that the draft plainly repeats. A draft that adds a word, changes an order or asks for more is left
 * for a person to judge. An experience is never a duplicate, since an event may happen twice.
 */
async function findDuplicate(readContext: ReadContext, draft: CandidateDraft): Promise<SimilarItem | undefined> {
  if (draft.type === "experience" || draft.supersedes || addsDetails(draft)) return undefined;
  const comparer = new TextComparer(readContext);
  const similarItems = await findSimilarItems(draft, readContext, comparer, "words");
  return similarItems.find(({ id, relation, snippet }) => {
    if (relation !== "duplicate" || !subsumes(comparer.gistOf(snippet), comparer.gistOf(draft.content))) return false;
    const { project, pinned, details } = findOneItem(readContext, id);
    return !details.expires_at && (pinned || !draft.pinned) && (project === undefined || draft.project !== undefined);
  });
}

const addsDetails = ({ details = {} }: CandidateDraft) => Object.keys(details).some((key) => key !== "confidence");

/** Proposes the draft, unless a pending candidate says the same. */
async function proposeUnlessPending(writeContext: WriteContext, draft: CandidateDraft): Promise<ProposalResult> {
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

/** Hashes everything that a draft asks for except its text. */
const hashWithoutContent = (draft: CandidateDraft) => hashCandidate({ ...draft, content: "" });
