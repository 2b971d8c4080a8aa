import { agentRefusedError, whyDecisionNeedsPerson, whyEditsNeedPerson } from "../knowledge/authority.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { sha256 } from "../platform/hash.ts";
import { backUpUncommitted } from "../store/git/worktree.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { editNotes, type NoteEdit, toNoteEdit, writeItems } from "../store/notes/edit.ts";
import { buildApprovedItems, readItemText } from "../store/proposals/approved-items.ts";
import {
  type Candidate,
  type Decision,
  type DecisionChoice,
  describeActor,
  hashCandidate,
  isAgent,
  isApproval,
  targetsOf,
} from "../store/proposals/candidate.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import { mayDecide, requirePerson } from "../transactions/actor.ts";
import { openStore, type WriteContext, withWriteContext } from "../transactions/write-context.ts";
import { buildConfirmationQuestion } from "./confirmation.ts";
import {
  alreadyDecidedError,
  buildDecision,
  type DecisionInput,
  findCandidate,
  findWrittenItems,
  isRetry,
} from "./decision.ts";
import { applyMove } from "./promote.ts";
import { requireTeamReachable } from "./propose.ts";
import type { ApproveInput } from "./schemas.ts";
import { isIndexed } from "./similarity/neighbours.ts";
import { buildRewriteEdit } from "./write-note.ts";

type DecisionOutcome = ReturnType<typeof toOutcome>;

/**
 * Approves, edits, skips or rejects a candidate. This is the only way in which a candidate becomes Knowledge.
 *
 * The item is written first and the decision last. A crash between the two leaves the candidate in the queue, and the
 * next decision on it corrects the item.
 */
export async function decideCandidate(context: Context, request: ApproveInput) {
  const store = await openStore(context, context.scope);
  const input = toDecisionInput(context, store, request);

  return withDecisionTransaction(context, store, input, async (writeContext) => {
    // 1. Load the candidate under the lock, since another process may have just decided it.
    const proposals = new Proposals(writeContext.store);
    const candidate = findCandidate(proposals, input.id);
    const [earlier] = proposals.decisionsOn(candidate.id);
    if (earlier) return repeatDecision(writeContext, candidate, earlier, input);

    // 2. Work out what would change, and check that the caller may change it.
    const decision = buildDecision(writeContext, candidate, input);
    const edits = planEdits(writeContext, candidate, decision);
    requireDecisionAuthority(writeContext, candidate, decision, edits, input);

    // 3. Write the item.
    if (isApproval(decision) && candidate.moves) await applyMove(writeContext, candidate);
    else await applyEdits(writeContext.store, candidate, edits);

    // 4. Record the decision.
    await proposals.recordDecision(decision);

    // 5. On return, the transaction adds the commit to the `CommitQueue` and indexes the changed files.
    return toOutcome(candidate, decision, { repeated: false });
  });
}

function toDecisionInput({ caller }: Context, store: MemoryStore, request: ApproveInput): DecisionInput {
  const { decision, content, supersedes } = request;
  const invalid = (message: string) => new AmsError("INVALID_INPUT", message, "See `ams help approve`.");
  // Typing `ams approve ID` means approve, but a tool call must say what the user chose.
  if (decision === undefined && caller.channel !== "cli")
    throw invalid("decision: must be the one that the user chose");
  if (decision === "edit" && content === undefined) throw invalid("content: edit needs the text to keep");
  if ((decision === "skip" || decision === "never") && (content ?? supersedes) !== undefined)
    throw invalid(`${decision} takes no content, and supersedes nothing`);
  const choice: DecisionChoice = content === undefined ? (decision ?? "approve") : "edit";
  return { ...store.sanitize({ ...request, decision: choice }), accepted: caller.accepted };
}

/**
 * Runs `work` under the repository's lock. What an approval changes decides which kind of transaction it needs, so
 * its candidate is read once before the lock too.
 */
async function withDecisionTransaction(
  context: Context,
  store: MemoryStore,
  input: DecisionInput,
  work: (writeContext: WriteContext) => Promise<DecisionOutcome>,
): Promise<DecisionOutcome["result"] & { commit?: string | null }> {
  const { agent } = input;
  const proposals = new Proposals(store);
  const candidate = isApproval(input) ? findCandidate(proposals, input.id) : undefined;
  if (candidate && !proposals.isDecided(candidate.id)) requireTeamReachable(context, targetsOf(candidate));

  // A move or a rewrite takes text out of a note, so it is committed at once and alone, for `ams undo`.
  if (candidate?.moves || candidate?.rewrites) {
    const { withUndoableWrite } = await import("../undo/undoable-write.ts");
    return withUndoableWrite(context, { action: candidate.moves ? "promote" : "write", agent }, work);
  }
  // The item to supersede is looked up in the index.
  const needsFreshIndex = candidate && (input.supersedes ?? candidate.supersedes) !== undefined;
  return withWriteContext(context, { store, agent, needsFreshIndex }, async (writeContext) => {
    const { result, message } = await work(writeContext);
    return { result, message: `${message} (${describeActor(result)})` };
  });
}

/** Answers a retry with the earlier decision, and writes its items again if a restore has rolled their note back. */
async function repeatDecision(
  writeContext: WriteContext,
  candidate: Candidate,
  earlier: Decision,
  input: DecisionInput,
): Promise<DecisionOutcome> {
  const { store, readContext } = writeContext;
  if (!isRetry(writeContext, candidate, earlier, input)) throw alreadyDecidedError(earlier);
  // An item that was only moved to another note is still in the index.
  const lostItems = buildApprovedItems(store, candidate, earlier).filter(
    (item) => !isIndexed(readContext.db, item.id) && !readItemText(store, item),
  );
  if (lostItems.length > 0 && earlier.candidate_hash === hashCandidate(candidate)) {
    requireDecisionAuthority(writeContext, candidate, earlier, lostItems.map(toNoteEdit), input);
    await writeItems(store, lostItems);
  }
  return toOutcome(candidate, earlier, { repeated: true });
}

/** A skip or a rejection has edits too: it removes whatever an interrupted approval wrote. */
function planEdits(writeContext: WriteContext, candidate: Candidate, decision: Decision): NoteEdit[] {
  const { store } = writeContext;
  if (!isApproval(decision)) return findWrittenItems(store, candidate).map(toNoteEdit);
  if (candidate.rewrites) return [buildRewriteEdit(writeContext, candidate, decision)];
  return buildApprovedItems(store, candidate, decision).map(toNoteEdit);
}

/**
 * Throws unless the caller may make this decision. Over MCP, the error carries a question for the client to ask its
 * user, whose acceptance holds for that exact text only.
 */
function requireDecisionAuthority(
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

async function applyEdits(store: MemoryStore, candidate: Candidate, edits: readonly NoteEdit[]): Promise<void> {
  const files = edits.map(([file]) => file);
  if (candidate.rewrites) await backUpUncommitted(store, files);
  await editNotes(store, edits);
}

const commitVerbs: Partial<Record<Decision["decision"], string>> = {
  approve: "Approve",
  edit: "Approve",
  skip: "Skip",
};

/** Builds the operation's answer and the commit message. */
function toOutcome(candidate: Candidate, { content: _, ...decision }: Decision, { repeated }: { repeated: boolean }) {
  const path = decision.target_paths[0] ?? null;
  // The commit of a move appears in a shared note's log too, so its message must not name a private path.
  const destination = path && !candidate.moves ? ` into ${path}` : "";
  const verb = commitVerbs[decision.decision] ?? "Silence";
  return { result: { ...decision, path, repeated }, message: `${verb} ${decision.id}${destination}` };
}
