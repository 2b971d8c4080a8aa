import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { FileProblems, Hunks, statementText, text } from "../operations/schemas.ts";
import { Decision } from "../store/proposals/candidate.ts";
import { kinds } from "../text/notes/kinds.ts";
import { withReadContext } from "../transactions/read-context.ts";
import {
  AddSessionInput,
  AnnotatedCandidate,
  ApproveInput,
  PromoteInput,
  ProposalResponse,
  ProposeUpdateInput,
  RememberInput,
  ReopenInput,
  ReviewInput,
  SimilarItem,
} from "./schemas.ts";

export const review = defineOperation({
  name: "review_proposals",
  summary: "Review proposed notes, and approve or skip each with one key",
  command: "review [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: ReviewInput,
  output: z.object({
    candidates: z.array(AnnotatedCandidate),
    pending: z.int(),
    in_other_projects: z.int(),
    silenced: z.int(),
    unreadable: FileProblems,
  }),
  run: async (input, context) => (await import("./queue.ts")).listReviewQueue(context, input),
});

export const approve = defineOperation({
  name: "confirm_candidate",
  summary: "Approve, edit, skip or reject one candidate",
  command: "approve <id> [decision]",
  piped: "content",
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: ApproveInput,
  output: Decision.omit({ content: true }).extend({
    path: z.string().nullable(),
    repeated: z.boolean(),
    /** The undoable commit, if the candidate moved an item or rewrote a note. */
    commit: z.string().nullable().optional(),
  }),
  run: async (input, context) => (await import("./approve.ts")).decideCandidate(context, input),
});

export const reopen = defineOperation({
  name: "reopen_candidate",
  summary: "Take back a decision, and put its candidate in the queue again",
  command: "reopen <id>",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: ReopenInput,
  output: z.object({ id: z.string(), undone: Decision.shape.decision.nullable() }),
  run: async (input, context) => (await import("./reopen.ts")).reopenCandidate(context, input),
});

export const addSession = defineOperation({
  name: "add_session",
  summary: "Record what a task did, and propose what is worth keeping",
  command: "session add",
  document: true,
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: AddSessionInput,
  output: ProposalResponse.extend({ id: z.string(), path: z.string(), duplicate: z.boolean() }),
  run: async (input, context) => (await import("./submit.ts")).submitSession(context, input),
});

export const proposeUpdate = defineOperation({
  name: "propose_update",
  summary: "Propose a change to long-term memory, for a person to approve",
  command: "propose",
  document: true,
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: ProposeUpdateInput,
  output: ProposalResponse.extend({ id: z.string().nullable() }),
  run: async (input, context) => (await import("./submit.ts")).submitUpdate(context, input),
});

export const remember = defineOperation({
  name: "remember",
  summary: "Propose something to remember; AMS chooses its type and its note",
  command: "remember <text...>",
  suggests: { type: kinds, outcome: ["success", "failure"] },
  piped: "text",
  flags: { expires_at: "expires", entities: "entity", files: "file", sources: "source", target_path: "path" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: RememberInput,
  output: ProposalResponse.extend({
    id: z.string().nullable(),
    type: z.string(),
    duplicate_of: SimilarItem.optional(),
  }),
  run: async (input, context) => (await import("./remember.ts")).rememberStatement(context, input),
});

export const promote = defineOperation({
  name: "promote",
  summary: "Propose moving an item between a project, all your projects and the team",
  command: "promote <target>",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: PromoteInput,
  output: ProposalResponse.extend({ id: z.string().nullable() }),
  run: async (input, context) => (await import("./promote.ts")).proposePromotion(context, input),
});

export const preview = defineOperation({
  name: "preview",
  summary: "Show the change that approving a candidate would make",
  command: "preview <id>",
  piped: "content",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({
    id: text(200).describe("the candidate's id"),
    content: statementText.optional().describe("the text to keep instead"),
  }),
  output: z.object({
    id: z.string(),
    changes: z.array(z.object({ path: z.string(), is_new: z.boolean(), hunks: Hunks })),
  }),
  async run(input, context) {
    const { openStore } = await import("../transactions/write-context.ts");
    const { previewApproval } = await import("./confirmation.ts");
    const store = await openStore(context, context.scope);
    return withReadContext(context, (readContext) => previewApproval({ store, readContext }, input));
  },
});
