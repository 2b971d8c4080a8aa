import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, count, flag, oneOrMany, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { Overhead } from "../search/schemas.ts";
import { DeliveredHandoff, HandoffOutput } from "./schemas.ts";

const entries = (what: string) => oneOrMany(text(2000), 30).optional().describe(`for create: ${what}; may be repeated`);

const ListedHandoff = HandoffOutput.extend({
  path: z.string(),
  /** `open` is what the next agent here gets. `superseded` has a newer one, and `elsewhere` is another branch's or checkout's. */
  status: z.enum(["open", "claimed", "superseded", "elsewhere"]),
  session_id: z.string().optional(),
  claimed: z.object({ at: z.string(), agent: z.string().optional(), session_id: z.string().optional() }).optional(),
});
export type ListedHandoff = z.output<typeof ListedHandoff>;

const Input = z.strictObject({
  action: z.enum(["list", "show", "create", "accept"]).default("list").describe("list, show, create or accept"),
  id: text(100).optional().describe("for show and accept (default: the latest)"),
  goal: text(2000).optional().describe("for create: what the work is for"),
  done: entries("what was done"),
  failed: entries("what was tried and failed"),
  open_questions: entries("what is undecided"),
  next_steps: entries("what to do next"),
  files: entries("a file that was touched"),
  limit: count(1000).default(10).describe("for list: how many"),
  agent,
});
export type HandoffInput = z.output<typeof Input>;

export const handoff = defineOperation({
  name: "handoff",
  summary: "List, show, write or take over where work in this project left off",
  command: "handoff [action] [id]",
  flags: { open_questions: "question", next_steps: "next", files: "file" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "write",
  input: Input,
  output: z.object({
    handoffs: z.array(ListedHandoff).optional(),
    /** Null if there is none to accept. */
    handoff: z.union([ListedHandoff, DeliveredHandoff]).nullable().optional(),
    memory_prompt_overhead: Overhead.optional(),
  }),
  async run(input, context) {
    if (input.action === "create" && input.goal === undefined)
      throw new AmsError("INVALID_INPUT", "goal: must be given", "See `ams help handoff`.");
    const actions = context.settings.namedProject ? import("./server-actions.ts") : import("./actions.ts");
    return (await actions)[input.action](input, context);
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
    session_id: text(200).optional().describe("this very chat (default: the latest in this checkout)"),
    all: flag("every chat of the last day that has not ended"),
  }),
  output: z.object({ handoffs: z.array(ListedHandoff) }),
  async run(input, context) {
    if (input.all && input.session_id)
      throw new AmsError("INVALID_INPUT", "Give --session-id or --all, not both.", "See `ams help finalize-session`.");
    return (await import("./actions.ts")).finalize(input, context);
  },
});
