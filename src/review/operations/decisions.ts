import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { agent, count, FileProblems, flag, oneOrMany, statementText, text } from "../../operations/schemas.ts";
import { AmsError } from "../../platform/errors.ts";
import { Decision, decisionChoices, describeActor, isApproval } from "../../store/proposals/candidate.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import type { WriteContext } from "../../transactions/write-context.ts";
import { undo } from "../../undo/operations.ts";
import { AnnotatedCandidate } from "../schemas.ts";

const load = async () => ({
  ...(await import("../../transactions/write-context.ts")),
  ...(await import("../approve.ts")),
  ...(await import("../propose.ts")),
});

export const review = defineOperation({
  name: "review_proposals",
  summary: "Show what awaits a decision; on a terminal, decide each with a key",
  command: "review [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({
    limit: count(1000).default(50).describe("how many candidates"),
    offset: z.int().min(0).optional().describe("how many to pass over first"),
    except: oneOrMany(text(200), 10_000).optional().describe("a candidate to leave out; may be repeated"),
    all_projects: flag("include other projects' candidates"),
  }),
  output: z.object({
    candidates: z.array(AnnotatedCandidate),
    pending: z.int(),
    in_other_projects: z.int(),
    silenced: z.int(),
    unreadable: FileProblems,
  }),
  async run(input, context) {
    const [{ openStore }, { readQueue }] = await Promise.all([
      import("../../transactions/write-context.ts"),
      import("../queue.ts"),
    ]);
    const store = await openStore(context, context.scope);
    return withReadContext(context, (readContext) => readQueue({ store, readContext }, input));
  },
});

export const approve = defineOperation({
  name: "confirm_candidate",
  summary: "Decide on a candidate or a proposal",
  command: "approve <id> [decision]",
  piped: "content",
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: z.strictObject({
    id: text(200).describe("the candidate's id"),
    decision: z
      .enum(decisionChoices, `must be one of ${decisionChoices.join(", ")}`)
      .optional()
      .describe("approve (the default), edit, skip or never"),
    content: statementText.optional().describe("for edit: the text to keep instead"),
    supersedes: text(1000).optional().describe("the id or path of an item that it replaces"),
    hash: text(100).optional().describe("refuse unless it still has this hash, from `ams review`"),
    agent,
  }),
  output: Decision.omit({ content: true }).extend({
    path: z.string().nullable(),
    repeated: z.boolean(),
    /** Of a promotion or a write. */
    commit: z.string().nullable().optional(),
  }),
  async run(input, context) {
    const {
      openStore,
      withWriteContext,
      decide,
      findActionCandidate,
      needsLookup,
      requireTeamReachable,
      targetsToApprove,
    } = await load();
    const store = await openStore(context, context.scope);
    const { channel, accepted } = context.caller;
    const ruling = { ...store.sanitize({ ...input, decision: verdictOf(input, channel === "cli") }), accepted };
    if (isApproval(ruling)) requireTeamReachable(context, targetsToApprove(store, ruling.id));
    // Its commit is in the shared note's log too, so it names no path of the user's own.
    const undoable = isApproval(ruling) ? findActionCandidate(store, ruling.id) : undefined;
    const work = async (writeContext: WriteContext) => {
      const {
        decision: { content, ...decision },
        repeated,
      } = await decide(writeContext, ruling);
      const path = decision.target_paths[0] ?? null;
      const verb = isApproval(decision) ? "Approve" : decision.decision === "skip" ? "Skip" : "Silence";
      return {
        result: { ...decision, path, repeated },
        message: `${verb} ${decision.id}${path && !undoable?.moves ? ` into ${path}` : ""}`,
      };
    };
    const { agent } = ruling;
    if (undoable) {
      const action = undoable.moves ? "promote" : "write";
      return (await import("../../undo/undoable-write.ts")).withUndoableWrite(context, { action, agent }, work);
    }
    return withWriteContext(context, { agent, needsFreshIndex: needsLookup(store, ruling) }, async (writeContext) => {
      const { result, message } = await work(writeContext);
      return { result, message: `${message} (${describeActor(result)})` };
    });
  },
});

export const reopen = defineOperation({
  name: "reopen_candidate",
  summary: "Take back a decision, and put its candidate in the queue again",
  command: "reopen <id>",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    id: text(200).describe("the candidate's id"),
    at: text(100).optional().describe("take back only the decision with this time, from `ams approve`"),
    agent,
  }),
  output: z.object({ id: z.string(), undone: Decision.shape.decision.nullable() }),
  async run({ id, at, agent }, context) {
    const { openStore, withWriteContext, decisionToReopen, filesHolding, findActionCandidate, reopenCandidate } =
      await load();
    const store = await openStore(context, context.scope);
    const undoable = findActionCandidate(store, id);
    const actions = undoable ? await (await import("../../store/git/actions.ts")).listActions(store) : [];
    const approval = actions.find(({ message, undone }) => !undone && message.startsWith(`Approve ${undoable?.id} `));
    const standing = approval && decisionToReopen(store, { id, at });
    if (undoable && approval && standing) {
      await undo.run({ rev: approval.rev, agent }, context);
      return { id: undoable.id, undone: standing.decision };
    }
    const replaces = filesHolding(store, id);
    return withWriteContext(context, { agent, replaces }, async (writeContext) => {
      const result = await reopenCandidate(writeContext, { id, at });
      return { result, message: `Reopen ${result.id} (${describeActor(writeContext.actor)})` };
    });
  },
});

/** Typing `ams approve ID` says approve. A tool call must say what the user chose. */
function verdictOf(
  {
    decision,
    content,
    supersedes,
  }: { decision?: (typeof decisionChoices)[number]; content?: string; supersedes?: string },
  isTyped: boolean,
) {
  const invalid = (message: string) => new AmsError("INVALID_INPUT", message, "See `ams help approve`.");
  if (decision === undefined && !isTyped) throw invalid("decision: must be the one that the user chose");
  if (decision === "edit" && content === undefined) throw invalid("content: edit needs the text to keep");
  if ((decision === "skip" || decision === "never") && (content ?? supersedes) !== undefined)
    throw invalid(`${decision} takes no content, and supersedes nothing`);
  return content === undefined ? (decision ?? "approve") : "edit";
}
