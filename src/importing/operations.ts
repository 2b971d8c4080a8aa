import * as z from "zod";
import { importableClientNames } from "../agents/clients/names.ts";
import { storeOf } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { count, dry_run, FileProblems, flag, text } from "../operations/schemas.ts";
import { parseInstant } from "../search/filters.ts";
import { Candidate } from "../store/proposals/candidate.ts";

const Agent = z.enum([...importableClientNames, "all"], `must be one of ${importableClientNames.join(", ")}`);
const ChatFilterInput = z.strictObject({
  agent: z
    .union([z.array(Agent), Agent.transform((name) => [name])])
    .optional()
    .describe(`only the chats of ${importableClientNames.join(", ")}; may be repeated`),
  all_projects: flag("every project's chats, not only this one's"),
});
const chatTotals = { conversations: z.int(), turns: z.int(), unknown_records: z.record(z.string(), z.int()) };

/** Outside any project, nothing is filtered by project. */
function toChatFilter(
  { agent, all_projects }: z.output<typeof ChatFilterInput>,
  { scope, settings: { checkout } }: Context,
) {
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
  input: ChatFilterInput.extend({
    since: text(100).optional().describe("only chats that were active after this date, time or age (30d)"),
    dry_run: flag("only count what would be imported"),
    workers: count(256).optional().describe("the most worker threads to use (default: one a core, up to 8)"),
  }),
  output: z.object({
    ...chatTotals,
    imported: z.int(),
    updated: z.int(),
    unchanged: z.int(),
    new_turns: z.int(),
    candidates: z.int(),
    redactions: z.int(),
    other_sources: z.int(),
    skipped: FileProblems,
    dry_run: z.boolean(),
    elapsed_ms: z.int(),
  }),
  async run(input, context) {
    const since = input.since && parseInstant("since", input.since);
    const { importChats } = await import("./chats/import.ts");
    return importChats(context, {
      ...toChatFilter(input, context),
      since,
      isDryRun: input.dry_run,
      workers: input.workers,
    });
  },
});

export const historyStatus = defineOperation({
  name: "history_status",
  summary: "Show what has been imported from each agent, what is waiting, and what could not be read",
  command: "history status",
  surfaces: ["cli"],
  effect: "read",
  input: ChatFilterInput,
  output: z.object({
    ...chatTotals,
    agents: z.array(
      z.object({
        agent: z.string(),
        /** The agent's files and databases on this machine, and how many of them have something unread. */
        sources: z.int(),
        waiting: z.int(),
        conversations: z.int(),
        turns: z.int(),
        folders: z.array(z.string()),
      }),
    ),
    forgotten: z.int(),
    skipped: FileProblems,
  }),
  async run(input, context) {
    const { readImportStatus } = await import("./chats/status.ts");
    return readImportStatus(storeOf(context), context.settings, toChatFilter(input, context));
  },
});

export const historyReset = defineOperation({
  name: "history_reset",
  summary: "Have the next import read the chats again; nothing is removed",
  command: "history reset",
  surfaces: ["cli"],
  effect: "write",
  input: ChatFilterInput.extend({
    before: text(100).optional().describe("only sources last changed before this date, time or age"),
  }),
  output: z.object({ reset: z.int() }),
  async run(input, context) {
    const before = input.before && parseInstant("before", input.before);
    const { resetCursors } = await import("./chats/status.ts");
    const store = storeOf(context);
    const reset = await store.withLock("import", async () => resetCursors(store, toChatFilter(input, context), before));
    return { reset };
  },
});

const documentPaths = z.array(text(4000)).max(1000).optional();

const DocumentImportReport = z.object({
  found: z.int(),
  imported: z.array(z.object({ path: z.string(), title: z.string(), date: z.string(), replaced: z.boolean() })),
  removed: z.array(z.string()),
  remaining: z.int(),
  skipped: FileProblems,
});

export const docsImport = defineOperation({
  name: "docs_import",
  summary: "Make the project's Markdown files searchable, and propose the decisions in them",
  command: "docs import",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    path: documentPaths.describe("only this file or folder; may be repeated"),
    since: text(100).optional().describe("only what changed since a date, or within an age such as 30d"),
    max: count(100_000).default(1000).describe("the most documents to import in this run"),
    dry_run,
  }),
  output: DocumentImportReport.extend({ dry_run: z.boolean(), candidates: z.int() }),
  async run({ path = [], since, max, dry_run = false }, context) {
    const { importDocuments } = await import("./documents/import.ts");
    return importDocuments(context, { paths: path, since, max, isDryRun: dry_run });
  },
});

export const docsStatus = defineOperation({
  name: "docs_status",
  summary: "Show which of the project's documents are imported",
  command: "docs status",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({
    found: z.int(),
    summaries: z.int(),
    pending: z.array(z.string()),
    gone: z.array(z.string()),
    last_import: z.string().nullable(),
    candidates: z.int(),
    skipped: FileProblems,
  }),
  async run(_input, context) {
    const { readDocumentStatus } = await import("./documents/import.ts");
    return readDocumentStatus(context);
  },
});

export const docsReset = defineOperation({
  name: "docs_reset",
  summary: "Have the next import read documents again; nothing in memory is deleted",
  command: "docs reset",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ path: documentPaths.describe("only this file or folder; may be repeated") }),
  output: z.object({ reset: z.int() }),
  async run({ path }, context) {
    const { resetDocuments } = await import("./documents/import.ts");
    return { reset: await resetDocuments(context, path) };
  },
});

export const bootstrap = defineOperation({
  name: "bootstrap",
  summary: "Propose first notes from the project's README, documents, git log and agents' rule files",
  command: "bootstrap",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({ dry_run }),
  output: z.object({
    dry_run: z.boolean(),
    batch: z.array(
      Candidate.pick({ title: true, content: true, target_path: true, reason: true }).extend({
        id: z.string().optional(),
      }),
    ),
    added: z.int(),
    documents: DocumentImportReport,
    agent_files: z.array(z.string()),
    commits: z.int(),
    history: z.string().nullable(),
  }),
  async run({ dry_run = false }, context) {
    const { bootstrapProject } = await import("./bootstrap/bootstrap.ts");
    return bootstrapProject(context, dry_run);
  },
});
