import * as z from "zod";
import { hookMoments } from "../agents/hooks/dialect.ts";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import { storeOf } from "../operations/context.ts";
import { defineOperation } from "../operations/operation.ts";
import { flag, limit, text } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";

/** Declared for the help. The binary runs a hook before it loads any of this. */
export const hook = defineOperation({
  name: "hook",
  summary: "Take an agent's event on standard input; the clients call this",
  command: "hook <agent> <event>",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    agent: text(100).describe("claude, codex, cursor, opencode or gemini"),
    event: text(100).describe("the client's own name for it"),
  }),
  output: z.object({}),
  async run() {
    throw new AmsError("INVALID_INPUT", "`hook` takes no flags, and must come first.", "Run `ams hook AGENT EVENT`.");
  },
});

export const recalls = defineOperation({
  name: "recalls",
  summary: "Show exactly what the hooks have injected lately, and why",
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
  async run({ limit, all_projects, on, off }, { scope, settings }) {
    if (on && off) throw new AmsError("INVALID_INPUT", "Give --on or --off, not both.", "See `ams help recalls`.");
    const [{ withStoreState }, { listInjections }] = await Promise.all([
      import("../transactions/project-context.ts"),
      import("../handoffs/state/injections.ts"),
    ]);
    if (on || off)
      await updateGlobalConfig(settings.home, (config) => Object.assign(config, { recall: { auto: on === true } }));
    const projects = all_projects ? undefined : scope.project?.keys;
    const injections = withStoreState(storeOf({ scope, settings }), (state) => listInjections(state, projects, limit));
    return {
      enabled:
        settings.checkout?.config?.recall?.auto ?? (on || off ? on === true : settings.config.recall?.auto !== false),
      recalls: injections.map(({ project: _project, items, ...injection }) => ({ ...injection, items: [...items] })),
    };
  },
});
