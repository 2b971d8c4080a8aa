import * as z from "zod";
import { storeOf } from "../../operations/context.ts";
import { type Context, defineOperation } from "../../operations/operation.ts";
import { count, flag, Problems, text } from "../../operations/schemas.ts";
import { instantOf } from "../../search/filters.ts";

const agents = ["claude", "codex", "cursor", "opencode", "gemini", "kimi", "dsh"] as const;
const Agent = z.enum([...agents, "all"], `must be one of ${agents.join(", ")}`);
const Choice = z.strictObject({
  agent: z
    .union([z.array(Agent), Agent.transform((name) => [name])])
    .optional()
    .describe(`only the chats of ${agents.join(", ")}; may be repeated`),
  all_projects: flag("every project's chats, not only this one's"),
});
const Holdings = { conversations: z.int(), turns: z.int(), unknown_records: z.record(z.string(), z.int()) };

/** Outside any project, nothing is filtered by project. */
function chosenBy({ agent, all_projects }: z.output<typeof Choice>, { scope, settings: { checkout } }: Context) {
  return {
    agents: agent?.includes("all") ? undefined : agent,
    projects: checkout && scope.project && !all_projects ? [checkout] : ("all" as const),
  };
}

export const historyImport = defineOperation({
  name: "history_import",
  summary: "Make your agents' chats searchable, and propose the rules that you stated in them",
  command: "history import",
  surfaces: ["cli"],
  effect: "write",
  input: Choice.extend({
    since: text(100).optional().describe("only chats that went on after this date, time or age (30d)"),
    dry_run: flag("only count what would be imported"),
    workers: count(256).optional().describe("the most worker threads to use (default: one a core, up to 8)"),
  }),
  output: z.object({
    ...Holdings,
    imported: z.int(),
    updated: z.int(),
    unchanged: z.int(),
    new_turns: z.int(),
    candidates: z.int(),
    redactions: z.int(),
    other_sources: z.int(),
    skipped: Problems,
    dry_run: z.boolean(),
    elapsed_ms: z.int(),
  }),
  async run(input, context) {
    const since = input.since && instantOf("since", input.since);
    const { runImport } = await import("./import.ts");
    return runImport(context, { ...chosenBy(input, context), since, isDryRun: input.dry_run, workers: input.workers });
  },
});

export const historyStatus = defineOperation({
  name: "history_status",
  summary: "Show what has been imported from each agent, what is waiting, and what could not be read",
  command: "history status",
  surfaces: ["cli"],
  effect: "read",
  input: Choice,
  output: z.object({
    ...Holdings,
    agents: z.array(
      z.object({
        agent: z.string(),
        /** Files and databases on this machine, and of those the ones with something unread. */
        sources: z.int(),
        waiting: z.int(),
        conversations: z.int(),
        turns: z.int(),
        folders: z.array(z.string()),
      }),
    ),
    forgotten: z.int(),
    skipped: Problems,
  }),
  async run(input, context) {
    const { importStatus } = await import("./status.ts");
    return importStatus(storeOf(context), context.settings, chosenBy(input, context));
  },
});

export const historyReset = defineOperation({
  name: "history_reset",
  summary: "Have the next import read the chats again; nothing is removed",
  command: "history reset",
  surfaces: ["cli"],
  effect: "write",
  input: Choice.extend({
    before: text(100).optional().describe("only sources last changed before this date, time or age"),
  }),
  output: z.object({ reset: z.int() }),
  async run(input, context) {
    const before = input.before && instantOf("before", input.before);
    const { resetCursors } = await import("./status.ts");
    const store = storeOf(context);
    return {
      reset: await store.withLock("import", async () => resetCursors(store, chosenBy(input, context), before)),
    };
  },
});
