import { findItem, findItems } from "../browse/find-item.ts";
import { hashCitedFiles } from "../drift/citations.ts";
import {
  agentRefusedError,
  askUserToRun,
  requireAuthority,
  soleProjectFor,
  whyApprovalNeedsPerson,
  whyEditsNeedPerson,
  whyNeverNeedsPerson,
} from "../knowledge/authority.ts";
import { AmsError } from "../platform/errors.ts";
import { sha256 } from "../platform/hash.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { allOf } from "../search/filters.ts";
import { readItemSummary } from "../search/reader/items.ts";
import { backUpUncommitted } from "../store/git/worktree.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNotes, type NoteEdit, type NoteItem, toNoteEdit, writeItems } from "../store/notes/edit.ts";
import { parseNotePath } from "../store/notes/note-path.ts";
import { approvedItemId, buildApprovedItems, readItemText } from "../store/proposals/approved-items.ts";
import {
  type Candidate,
  type Decision,
  type DecisionChoice,
  describeActor,
  hashCandidate,
  hashContent,
  isAgent,
  isApproval,
  targetsOf,
} from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { matchesChecksum } from "../text/markdown/markers.ts";
import { screen } from "../text/secrets/screen.ts";
import { mayDecide, requirePerson } from "../transactions/actor.ts";
import type { WriteContext } from "../transactions/write-context.ts";
import { buildConfirmationQuestion } from "./confirmation.ts";
import { applyMove } from "./promote.ts";
import { normalizeTargets } from "./propose.ts";
import { wasAltered } from "./queue.ts";
import { isIndexed } from "./similarity/neighbours.ts";
import { projectConditionsFor } from "./similarity/similar-items.ts";
import { buildRewriteEdit } from "./write-note.ts";

export interface DecisionInput {
  readonly id: string;
  readonly decision: DecisionChoice;
  readonly content?: string;
  readonly supersedes?: string;
  /** Of the candidate that the person was shown. */
  readonly hash?: string;
  /** The hash of the question that the person accepted in their MCP client. */
  readonly accepted?: string;
}

/**
 * The fact is written first and the decision last. A crash between the two leaves the candidate in the
 * queue, and whatever is decided next puts its item right. The caller holds the `files` lock.
 */
export async function decide(
  writeContext: WriteContext,
  input: DecisionInput,
): Promise<{ decision: Decision; repeated: boolean }> {
  const { store } = writeContext;
  const proposals = new Proposals(store);
  const candidate = findCandidate(proposals, input.id);
  const [earlier] = proposals.decisionsOn(candidate.id);
  if (earlier) {
    if (!isRetry(writeContext, candidate, earlier, input)) throw alreadyDecidedError(earlier);
    // A restore may have rolled the note back. An item that was only moved is still in the index.
    const lost = buildApprovedItems(store, candidate, earlier).filter(
      (item) => !isIndexed(writeContext.readContext.db, item.id) && !readItemText(store, item),
    );
    if (lost.length > 0 && earlier.candidate_hash === hashCandidate(candidate)) {
      authorise(writeContext, candidate, earlier, lost.map(toNoteEdit), input);
      await writeItems(store, lost);
    }
    return { decision: earlier, repeated: true };
  }

  const decision = buildDecision(writeContext, candidate, input);
  const items = isApproval(decision)
    ? buildApprovedItems(store, candidate, decision)
    : findWrittenItems(writeContext, candidate);
  const edits =
    isApproval(decision) && candidate.rewrites
      ? [buildRewriteEdit(writeContext, candidate, decision)]
      : items.map(toNoteEdit);
  authorise(writeContext, candidate, decision, edits, input);
  if (isApproval(decision) && candidate.moves) await applyMove(writeContext, candidate);
  else {
    if (candidate.rewrites)
      await backUpUncommitted(
        store,
        edits.map(([file]) => file),
      );
    await editNotes(store, edits);
  }
  await proposals.recordDecision(decision);
  return { decision, repeated: false };
}

/** A refusal over MCP carries the question that the client may put to its user. Their accept holds for that text alone. */
function authorise(
  writeContext: WriteContext,
  candidate: Candidate,
  decision: Decision,
  edits: NoteEdit[],
  input: DecisionInput,
): void {
  const { actor } = writeContext;
  if (input.accepted !== undefined) {
    if (input.accepted === sha256(buildConfirmationQuestion(writeContext, candidate, decision))) return;
    throw new AmsError("CANDIDATE_CHANGED", `${candidate.id} has changed since the user was asked.`, "Ask them again.");
  }
  const reason =
    isAgent(actor) &&
    (whyDecisionNeedsPerson(writeContext, candidate, decision) ?? whyEditsNeedPerson(writeContext, edits));
  if (!reason && mayDecide(writeContext)) return;
  const details =
    actor.through === "mcp" ? { question: buildConfirmationQuestion(writeContext, candidate, decision) } : undefined;
  const fix = "Ask the user to decide it with `ams review` in their own terminal, or on the page that `ams web` opens.";
  if (reason) throw agentRefusedError(reason, fix, details);
  requirePerson(writeContext, "ams review", details);
}

/** A skip changes nothing that anyone is told. */
function whyDecisionNeedsPerson(
  writeContext: WriteContext,
  candidate: Candidate,
  decision: Decision,
): string | undefined {
  if (isApproval(decision))
    return whyApprovalNeedsPerson(writeContext, { ...candidate, project: candidate.project ?? decision.project });
  return decision.decision === "never" ? whyNeverNeedsPerson(writeContext, candidate) : undefined;
}

/**
 * Takes a decision back: with `at`, only the one that was made then. The decision goes first, so that a crash leaves what
 * a cut-short approval does.
 */
export async function reopenCandidate(
  writeContext: WriteContext,
  { id, at }: { id: string; at?: string },
): Promise<{ id: string; undone: Decision["decision"] | null }> {
  const proposals = new Proposals(writeContext.store);
  const candidate = findCandidate(proposals, id);
  const standing = decisionToReopen(writeContext.store, { id, at });
  if (at !== undefined && !standing) return { id: candidate.id, undone: null };
  const undone = standing?.decision ?? null;
  if (candidate.moves && undone === "approve")
    throw new AmsError("INVALID_INPUT", `${candidate.id} has moved an item.`, "`ams promote` can move it back.");
  if (candidate.rewrites && standing && isApproval(standing))
    throw new AmsError(
      "INVALID_INPUT",
      `${candidate.id} has replaced a note's text.`,
      "`ams restore` can bring that back.",
    );
  const items = findWrittenItems(writeContext, candidate);
  const edited = items.find((item) => !isAsApproved(writeContext.store, item));
  if (edited)
    throw new AmsError(
      "CANDIDATE_CHANGED",
      `The text of ${edited.id} in ${edited.file} was edited after its approval, and reopening would remove that too.`,
      "Take the item out of the note yourself, and then reopen it.",
    );
  const command = `ams reopen ${candidate.id}`;
  const reason = isAgent(writeContext.actor) && standing && whyDecisionNeedsPerson(writeContext, candidate, standing);
  if (reason) throw agentRefusedError(reason, askUserToRun(command));
  requireAuthority(writeContext, command, items.map(toNoteEdit));
  for (const file of proposals.decisionFilesOf(candidate.id)) writeContext.store.remove(file);
  await writeItems(writeContext.store, items);
  return { id: candidate.id, undone };
}

/** The decision that stands, if one does. Throws if `at` names another, or if a later one would go with it. */
export function decisionToReopen(store: MemoryStore, { id, at }: { id: string; at?: string }): Decision | undefined {
  const proposals = new Proposals(store);
  const decisions = proposals.decisionsOn(findCandidate(proposals, id).id);
  const other = at !== undefined && decisions.find((decision) => decision.at !== at);
  if (other) throw alreadyDecidedError(other);
  return decisions[0];
}

/** Its marker may have changed, as by a pin. */
function isAsApproved(store: MemoryStore, item: NoteItem): boolean {
  return matchesChecksum(readItemText(store, item) ?? "");
}

/** The files that hold a candidate's items. */
export function filesHolding(store: MemoryStore, id: string): string[] {
  return findWrittenItems({ store }, findCandidate(new Proposals(store), id)).map(({ file }) => file);
}

/** Approving one of these takes text out of a note, so it is a maintenance action. */
export function findActionCandidate(store: MemoryStore, id: string): Candidate | undefined {
  const candidate = findCandidate(new Proposals(store), id);
  return (candidate.moves ?? candidate.rewrites) && candidate;
}

/** None if the candidate is decided already. */
export function targetsToApprove(store: MemoryStore, id: string): string[] {
  const proposals = new Proposals(store);
  const candidate = findCandidate(proposals, id);
  return proposals.isDecided(candidate.id) ? [] : targetsOf(candidate);
}

/** Whether deciding will look for an item that it supersedes. */
export function needsLookup(store: MemoryStore, input: DecisionInput): boolean {
  return (
    isApproval(input) && (input.supersedes ?? findCandidate(new Proposals(store), input.id).supersedes) !== undefined
  );
}

/** By its id, or by the start of only one. */
function findCandidate(proposals: Proposals, id: string): Candidate {
  const exact = proposals.readCandidate(id);
  if (exact) return exact;
  const ids = proposals.candidateIds().filter((one) => id.length >= 6 && one.startsWith(id));
  const candidate = ids.length === 1 && proposals.readCandidate(ids[0] ?? "");
  if (candidate) return candidate;
  const [problem] = proposals.problems.filter(({ path }) => path.includes(id));
  if (problem)
    throw new AmsError(
      "INVALID_INPUT",
      `${problem.path} cannot be read: ${problem.reason}`,
      "Correct or delete that file.",
    );
  throw new AmsError(
    "NOT_FOUND",
    `No candidate has the id ${JSON.stringify(id)}.`,
    "`ams review` lists those that are waiting.",
  );
}

function isRetry(
  { readContext }: WriteContext,
  candidate: Candidate,
  earlier: Decision,
  input: DecisionInput,
): boolean {
  const sameKind = isApproval(earlier) ? isApproval(input) : earlier.decision === input.decision;
  // An approval records its own text if it had to clean the candidate's.
  const sameText =
    input.content === undefined
      ? earlier.content === undefined || earlier.content === screen(candidate.content).text
      : hashContent(input.content) === earlier.content_hash;
  if (!sameKind || !sameText) return false;
  if (input.supersedes === undefined || input.supersedes === earlier.supersedes) return true;
  // A path or a title may by now lead to the item that took its place.
  const meant = [earlier.supersedes, candidate.id];
  return (
    earlier.supersedes !== undefined && findItems(readContext, input.supersedes).some(({ id }) => meant.includes(id))
  );
}

function alreadyDecidedError(earlier: Decision): AmsError {
  const fix = `\`ams reopen ${earlier.id}\` puts it back in the queue.`;
  return new AmsError(
    "ALREADY_DECIDED",
    `${earlier.id} was decided (${earlier.decision}) on ${earlier.at} by ${describeActor(earlier)}.`,
    fix,
  );
}

function buildDecision(writeContext: WriteContext, candidate: Candidate, input: DecisionInput): Decision {
  const candidate_hash = hashCandidate(candidate);
  const isStale = input.hash === undefined ? isApproval(input) && wasAltered(candidate) : input.hash !== candidate_hash;
  if (isStale) {
    const fix = "Read it again with `ams review`, and decide with the --hash that it shows.";
    throw new AmsError("CANDIDATE_CHANGED", `${candidate.id} has changed since it was proposed or shown.`, fix);
  }
  const record = {
    id: candidate.id,
    decision: input.decision,
    at: new Date().toISOString(),
    ...writeContext.actor,
    candidate_hash,
  };
  if (!isApproval(input)) {
    const here = writeContext.readContext.scope.project;
    const project = input.decision === "never" && candidate.project === undefined && (here?.id ?? here?.keys[0]);
    return { ...record, content_hash: hashContent(candidate.content), target_paths: [], ...(project && { project }) };
  }

  // A candidate may have come by sync or from another tool, so it is checked as new input is.
  const { content } = writeContext.store.sanitize({ ...candidate, content: input.content ?? candidate.content });
  const replaced = input.supersedes ?? candidate.supersedes;
  if (candidate.moves && (input.content ?? replaced) !== undefined)
    throw new AmsError("INVALID_INPUT", `${candidate.id} only moves an item.`, "Approve it, and then edit the note.");
  const cited = candidate.moves
    ? undefined
    : hashCitedFiles(writeContext.readContext, { ...candidate.details, ...candidate, content });
  const project = isAgent(writeContext.actor) && soleProjectFor(writeContext, candidate);
  return {
    ...record,
    ...(project && { project }),
    content_hash: hashContent(content),
    ...(content !== candidate.content && { content }),
    target_paths: targetsOf(normalizeTargets(writeContext.store, candidate)),
    ...(replaced !== undefined && { supersedes: resolveSupersededId(writeContext, replaced, candidate) }),
    ...(cited && { cited }),
  };
}

function resolveSupersededId({ readContext }: WriteContext, reference: string, candidate: Candidate): string {
  const item = findItem(readContext, reference);
  const { id, tier } = readItemSummary(readContext, item);
  const { sql, parameters } = allOf(projectConditionsFor(candidate, readContext.scope));
  const isInSight = selectValue(readContext.db, `SELECT 1 FROM items WHERE id = ? AND ${sql}`, item, ...parameters);
  if (tier === "knowledge" && id !== candidate.id && isInSight) return id;
  const message = `${JSON.stringify(reference)} is not another item of this project's Knowledge, so it cannot be superseded.`;
  throw new AmsError("INVALID_INPUT", message, "Give an id from the candidate's `similar`, or from `ams search`.");
}

/** What an approval, whole or cut short, has left in Knowledge. A bad target must not stop a person from skipping it. */
function findWrittenItems({ store }: Pick<WriteContext, "store">, candidate: Candidate): NoteItem[] {
  return targetsOf(candidate).flatMap((target, position) => {
    try {
      const item = {
        file: parseNotePath(store, target).file,
        id: approvedItemId(candidate.id, position),
        text: undefined,
      };
      return readItemText(store, item) ? item : [];
    } catch {
      return [];
    }
  });
}
