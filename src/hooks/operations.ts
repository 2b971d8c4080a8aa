import * as z from "zod";
import { hookDialects } from "../agents/clients/hook-dialects.ts";
import { formatAlternatives } from "../agents/clients/names.ts";
import { hookMoments } from "../agents/hooks/dialect.ts";
import { defineOperation } from "../operations/operation.ts";
import { flag, limit, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";

/** Declared only for the help: the binary runs a hook from its own bundle, before any operation is loaded. */
export const hook = defineOperation({
  name: "hook",
  summary: "Handle an agent's hook event from standard input; agents call this",
  command: "hook <agent> <event>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    agent: text(100).describe(formatAlternatives(hookDialects.map(({ agent }) => agent))),
    event: text(100).describe("the client's name for the event"),
  }),
  output: z.object({}),
  async run() {
    throw new AmsError("INVALID_INPUT", "`hook` takes no flags, and must come first.", "Run `ams hook AGENT EVENT`.");
  },
});

export const recalls = defineOperation({
  name: "recalls",
  summary: "Show what the hooks recently added to agents' chats, and why",
  command: "recalls [limit]",
  surfaces: ["cli", "rest"],
  effect: "read",
  switches: ["on", "off"],
  input: z.strictObject({
    limit,
    all_projects: flag("include other projects' chats"),
    on: flag("recall on prompts and failures again"),
    off: flag("stop recalling on prompts and failures; hand-offs still arrive"),
  }),
  output: z.object({
    enabled: z.boolean(),
    recalls: z.array(
      z.object({
        id: z.string(),
        at: z.string(),
        agent: z.string(),
        session_id: z.string(),
        moment: z.enum(hookMoments),
        trigger: z.string().optional(),
        text: z.string(),
        tokens: z.int(),
        tokenizer: z.string(),
        items: z.array(z.object({ id: z.string(), path: z.string(), title: z.string(), why: z.string() })),
      }),
    ),
  }),
  run: async (input, context) => (await import("./events.ts")).showRecalls(input, context),
});
