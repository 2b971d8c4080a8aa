import { agentRefusedError, askUserToRun, requireAuthority, whyDecisionNeedsPerson } from "../knowledge/authority.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { listActions, type UndoableAction } from "../store/git/actions.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { toNoteEdit, writeItems } from "../store/notes/edit.ts";
import { readItemText } from "../store/proposals/approved-items.ts";
import { type Candidate, type Decision, describeActor, isAgent, isApproval } from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { matchesChecksum } from "../text/markdown/markers.ts";
import { openStore, type WriteContext, withWriteContext } from "../transactions/write-context.ts";
import { undo } from "../undo/operations.ts";
import { alreadyDecidedError, findCandidate, findWrittenItems } from "./decision.ts";
import type { ReopenInput } from "./schemas.ts";

interface ReopenResult {
  id: string;
  undone: Decision["decision"] | null;
}

/**
 * Takes back a decision, and returns its candidate to the queue. With `at`, only the decision of that time is taken
 * back.
 */
export async function reopenCandidate(context: Context, input: ReopenInput): Promise<ReopenResult> {
  const { id, at, agent } = input;
  const store = await openStore(context, context.scope);
  const proposals = new Proposals(store);
  const candidate = findCandidate(proposals, id);

  const approvalCommit = await findUndoableApproval(store, candidate);
  const decision = approvalCommit && findDecisionToReopen(proposals, candidate, at);
  if (approvalCommit && decision) {
    await undo.run({ rev: approvalCommit.rev, agent }, context);
    return { id: candidate.id, undone: decision.decision };
  }

  const replaces = findWrittenItems(store, candidate).map(({ file }) => file);
  return withWriteContext(context, { agent, replaces }, async (writeContext) => {
    const result = await removeDecision(writeContext, input);
    return { result, message: `Reopen ${result.id} (${describeActor(writeContext.actor)})` };
  });
}

/** The approval of a move or a rewrite is a commit of its own, and is reopened by undoing that commit. */
async function findUndoableApproval(store: MemoryStore, candidate: Candidate): Promise<UndoableAction | undefined> {
  if (!candidate.moves && !candidate.rewrites) return undefined;
  const actions = await listActions(store);
  return actions.find(({ message, undone }) => !undone && message.startsWith(`Approve ${candidate.id} `));
}

/** Removes the decision before its items, so that a crash leaves the same state as an interrupted approval. */
async function removeDecision(writeContext: WriteContext, { id, at }: ReopenInput): Promise<ReopenResult> {
  const { store, actor } = writeContext;
  const proposals = new Proposals(store);
  const candidate = findCandidate(proposals, id);
  const decision = findDecisionToReopen(proposals, candidate, at);
  if (at !== undefined && !decision) return { id: candidate.id, undone: null };
  if (candidate.moves && decision?.decision === "approve")
    throw new AmsError("INVALID_INPUT", `${candidate.id} has moved an item.`, "`ams promote` can move it back.");
  if (candidate.rewrites && decision && isApproval(decision))
    throw new AmsError(
      "INVALID_INPUT",
      `${candidate.id} has replaced a note's text.`,
      "`ams restore` can bring that back.",
    );

  const items = findWrittenItems(store, candidate);
  // The checksum leaves out the marker, so an item that was only pinned does not count as edited.
  const edited = items.find((item) => !matchesChecksum(readItemText(store, item) ?? ""));
  if (edited)
    throw new AmsError(
      "CANDIDATE_CHANGED",
      `The text of ${edited.id} in ${edited.file} was edited after its approval, and reopening would remove that too.`,
      "Take the item out of the note yourself, and then reopen it.",
    );
  const command = `ams reopen ${candidate.id}`;
  const reason = isAgent(actor) && decision && whyDecisionNeedsPerson(writeContext, candidate, decision);
  if (reason) throw agentRefusedError(reason, askUserToRun(command));
  requireAuthority(writeContext, command, items.map(toNoteEdit));

  for (const file of proposals.decisionFilesOf(candidate.id)) store.remove(file);
  await writeItems(store, items);
  return { id: candidate.id, undone: decision?.decision ?? null };
}

/** Returns the decision in force, if any. Throws if the candidate has a decision from another time than `at`. */
function findDecisionToReopen(proposals: Proposals, candidate: Candidate, at?: string): Decision | undefined {
  const decisions = proposals.decisionsOn(candidate.id);
  const other = at !== undefined && decisions.find((decision) => decision.at !== at);
  if (other) throw alreadyDecidedError(other);
  return decisions[0];
}
