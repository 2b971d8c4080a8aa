import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { flag, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { Overhead } from "../search/schemas.ts";
import { DeliveredHandoff, HandoffInput, ListedHandoff } from "./schemas.ts";

export const handoff = defineOperation({
  name: "handoff",
  summary: "List, show, create or accept hand-offs, which say where work left off",
  command: "handoff [action] [id]",
  flags: { open_questions: "question", next_steps: "next", files: "file" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: HandoffInput,
  output: z.object({
    handoffs: z.array(ListedHandoff).optional(),
    /** Null if there is no hand-off to accept. */
    handoff: z.union([ListedHandoff, DeliveredHandoff]).nullable().optional(),
    memory_prompt_overhead: Overhead.optional(),
  }),
  async run(input, context) {
    if (input.action === "create" && input.goal === undefined)
      throw new AmsError("INVALID_INPUT", "goal: must be given", "See `ams help handoff`.");
    // A project that a request names by its id has no checkout on this machine.
    const actions = context.settings.namedProject
      ? (await import("./server-actions.ts")).serverActions
      : (await import("./actions.ts")).checkoutActions;
    return actions[input.action](input, context);
  },
});

export const finalizeSession = defineOperation({
  name: "finalize_session",
  summary: "Import a chat and write its hand-off now, for a client that does not say when it ends",
  command: "finalize-session",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    agent: text(100).optional().describe("only a chat of this agent"),
    session_id: text(200).optional().describe("the chat's session id (default: the latest in this checkout)"),
    all: flag("every chat of the last day that has not ended"),
  }),
  output: z.object({ handoffs: z.array(ListedHandoff) }),
  async run(input, context) {
    if (input.all && input.session_id)
      throw new AmsError("INVALID_INPUT", "Give --session-id or --all, not both.", "See `ams help finalize-session`.");
    return (await import("./actions.ts")).finalizeChats(input, context);
  },
});
