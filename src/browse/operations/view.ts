import * as z from "zod";
import { type Context, defineOperation } from "../../operations/operation.ts";
import { count, filters, flag, Hunks, notePath, statementText, target, text } from "../../operations/schemas.ts";
import { search } from "../../search/operations.ts";
import { ItemMarks, SearchResult } from "../../search/schemas.ts";
import { turnKinds } from "../../text/chat/turn.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { usageTotalsFields } from "../../usage/metering.ts";
import { graph } from "./recall.ts";

// Reads for a person, which the page is made of. None counts as usage, since no agent pays for it.

const declared = { surfaces: ["cli", "rest"], effect: "read" } as const;
const opened = async (context: Context) =>
  (await import("../../transactions/write-context.ts")).openStore(context, context.scope);

const Item = SearchResult.omit({ score: true, snippet: true, lines: true, heading: true, found_by: true });
const Reference = Item.pick({ id: true, path: true, title: true, tier: true });
const Shares = z.array(z.object({ name: z.string().nullable(), ...usageTotalsFields }));

const peek = defineOperation({
  ...declared,
  name: "peek",
  summary: "Search, without counting it as usage or as what an agent was given",
  command: "peek <query...>",
  flags: search.flags,
  input: search.input.omit({ task_id: true, allow_repeat: true }).extend({
    complete: flag("take the last word as perhaps unfinished"),
  }),
  output: search.output,
  async run({ complete, ...input }, context) {
    const [{ search: searchMemory }, { completeLastWord }] = await Promise.all([
      import("../../search/pipeline.ts"),
      import("../../search/completion.ts"),
    ]);
    return withReadContext(context, (readContext) => {
      const query = complete ? completeLastWord(readContext, input.query) : input.query;
      return searchMemory(readContext, { ...input, query }, context.monitor);
    });
  },
});

const tree = defineOperation({
  ...declared,
  name: "tree",
  summary: "List a folder of notes",
  command: "tree [folder]",
  input: z.strictObject({
    folder: text(1000).optional().describe("as paths in results have it (default: the top)"),
    limit: count(100_000).default(200).describe("how many files"),
  }),
  output: z.object({
    folder: z.string(),
    folders: z.array(z.object({ path: z.string(), files: z.int() })),
    files: z.array(z.object({ id: z.string(), path: z.string(), title: z.string(), items: z.int() })),
    more_files: z.int(),
  }),
  async run(input, context) {
    const { listFolder } = await import("../folder-tree.ts");
    return withReadContext(context, (readContext) => listFolder(readContext, input));
  },
});

const view = defineOperation({
  ...declared,
  name: "view",
  summary: "Show a whole note with its backlinks, or a chat's turns",
  command: "view <target>",
  input: z.strictObject({
    target,
    from: target.optional().describe("take the target as a link in this item"),
  }),
  output: Item.extend({
    /** All that its file holds. */
    items: z.array(Item),
    /** A note's Markdown, in order. One with an id is a marked item. */
    passages: z.array(ItemMarks.extend({ id: z.string().optional(), line: z.int(), text: z.string() })),
    turns: z.array(
      z.object({
        kind: z.enum(turnKinds),
        at: z.string().optional(),
        line: z.int(),
        text: z.string(),
        rewound: z.literal(true).optional(),
      }),
    ),
    /** Of a subagent's chat: the session of the agent that wrote its prompts. */
    subagent_of: z.string().optional(),
    /** Of a chat or its summary: every file of that conversation. */
    conversation: z.array(Reference),
    backlinks: z.array(Reference.extend({ kind: z.enum(["link", "related", "supersedes"]) })),
  }),
  async run(input, context) {
    const { viewFile } = await import("../view.ts");
    return withReadContext(context, (readContext) => viewFile(readContext, input));
  },
});

const diff = defineOperation({
  ...declared,
  name: "diff",
  summary: "Show what one version of a note changed",
  command: "diff <path> [rev]",
  input: z.strictObject({
    path: notePath.describe("a note in your memory folder, or a shared one"),
    rev: text(64)
      .regex(/^[\da-f]{4,}$/, "must be a revision from `ams log`")
      .optional()
      .describe("a revision from `ams log` (default: the newest)"),
  }),
  output: z.object({ path: z.string(), rev: z.string(), hunks: Hunks }),
  run: async ({ path, rev }, context) =>
    (await import("../../store/git/versions.ts")).diffVersion(await opened(context), path, rev),
});

const timeline = defineOperation({
  ...declared,
  name: "timeline",
  summary: "List chats and sessions, the newest first",
  command: "timeline [limit]",
  input: z.strictObject({
    limit: count(5000).default(50).describe("how many"),
    agent: text(100).optional().describe("only this agent's chats"),
    since: filters.since,
    until: filters.until,
    all_projects: filters.all_projects,
  }),
  output: z.object({ results: z.array(SearchResult), has_more: z.boolean(), agents: z.array(z.string()) }),
  async run(input, context) {
    const { timeline: listSessions } = await import("../timeline.ts");
    return withReadContext(context, (readContext) => listSessions(readContext, input));
  },
});

const linkMap = defineOperation({
  ...declared,
  name: "links",
  summary: "List the links between notes",
  command: "links [limit]",
  input: z.strictObject({ limit: count(1000).default(200).describe("how many items") }),
  output: graph.output,
  async run({ limit }, context) {
    const { linkMap: mapLinks } = await import("../link-map.ts");
    return withReadContext(context, (readContext) => mapLinks(readContext, limit));
  },
});

const preview = defineOperation({
  ...declared,
  name: "preview",
  summary: "Show the change that approving a candidate would make",
  command: "preview <id>",
  piped: "content",
  input: z.strictObject({
    id: text(200).describe("the candidate's id"),
    content: statementText.optional().describe("the text to keep instead"),
  }),
  output: z.object({
    id: z.string(),
    changes: z.array(z.object({ path: z.string(), is_new: z.boolean(), hunks: Hunks })),
  }),
  async run(input, context) {
    const [{ previewApproval }, store] = await Promise.all([import("../../review/confirmation.ts"), opened(context)]);
    return withReadContext(context, (readContext) => previewApproval({ store, readContext }, input));
  },
});

const usageBreakdown = defineOperation({
  ...declared,
  name: "usage_breakdown",
  summary: "Split the tokens that memory has cost by day, project and agent",
  command: "usage breakdown [days]",
  input: z.strictObject({ days: count(366).default(30).describe("how many days, up to today") }),
  output: z.object({
    from: z.string(),
    to: z.string(),
    ...usageTotalsFields,
    days: z.array(z.object({ date: z.string(), ...usageTotalsFields })),
    projects: Shares,
    agents: Shares,
  }),
  run: async ({ days }, context) => (await import("../../usage/report.ts")).breakDownUsage(await opened(context), days),
});

export const viewOperations = { peek, tree, view, diff, timeline, linkMap, preview, usageBreakdown };
