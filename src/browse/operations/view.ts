// The reads that a person makes, mostly through the web page. None counts as usage, because no agent pays for it.

import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { count, filters, flag, Hunks, notePath, target, text } from "../../operations/schemas.ts";
import { search } from "../../search/operations.ts";
import { SearchResult } from "../../search/schemas.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { ExportInput, ExportResponse, FileView, ItemGraph } from "../schemas.ts";

const common = { surfaces: ["cli", "rest"], effect: "read" } as const;

const peek = defineOperation({
  ...common,
  name: "peek",
  summary: "Search without recording usage, as the web page does",
  command: "peek <query...>",
  flags: search.flags,
  input: search.input.omit({ task_id: true, allow_repeat: true }).extend({
    complete: flag("complete the last word, for search as you type"),
  }),
  output: search.output,
  async run({ complete, ...input }, context) {
    const { searchMemory } = await import("../../search/pipeline.ts");
    const { completeLastWord } = await import("../../search/query/spelling.ts");
    return withReadContext(context, (readContext) => {
      const query = complete ? completeLastWord(readContext, input.query) : input.query;
      return searchMemory(readContext, { ...input, query }, context.monitor);
    });
  },
});

const tree = defineOperation({
  ...common,
  name: "tree",
  summary: "List a folder of notes",
  command: "tree [folder]",
  input: z.strictObject({
    folder: text(1000).optional().describe("the folder, as search results show it (default: the top)"),
    limit: count(100_000).default(200).describe("how many files"),
  }),
  output: z.object({
    folder: z.string(),
    folders: z.array(z.object({ path: z.string(), files: z.int() })),
    files: z.array(z.object({ id: z.string(), path: z.string(), title: z.string(), items: z.int() })),
    more_files: z.int(),
  }),
  async run(input, context) {
    const { listNoteFolder } = await import("../folder-tree.ts");
    return withReadContext(context, (readContext) => listNoteFolder(readContext, input));
  },
});

const view = defineOperation({
  ...common,
  name: "view",
  summary: "Show a whole note with its backlinks, or a chat's turns",
  command: "view <target>",
  input: z.strictObject({
    target,
    from: target.optional().describe("resolve the target as a link written in this item"),
  }),
  output: FileView,
  async run(input, context) {
    const { viewFile } = await import("../view.ts");
    return withReadContext(context, (readContext) => viewFile(readContext, input));
  },
});

const diff = defineOperation({
  ...common,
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
  async run({ path, rev }, context) {
    const { openStore } = await import("../../transactions/write-context.ts");
    const { diffVersion } = await import("../../store/git/versions.ts");
    return diffVersion(await openStore(context, context.scope), path, rev);
  },
});

const timeline = defineOperation({
  ...common,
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
    const { listTimeline } = await import("../recent.ts");
    return withReadContext(context, (readContext) => listTimeline(readContext, input));
  },
});

const linkMap = defineOperation({
  ...common,
  name: "links",
  summary: "List the links between notes",
  command: "links [limit]",
  input: z.strictObject({ limit: count(1000).default(200).describe("how many items") }),
  output: ItemGraph,
  async run({ limit }, context) {
    const { buildLinkMap } = await import("../graph.ts");
    return withReadContext(context, (readContext) => buildLinkMap(readContext, limit));
  },
});

export const viewOperations = { peek, tree, view, diff, timeline, linkMap };

export const exportMemory = defineOperation({
  name: "export",
  summary: "Write the memory out as one Markdown or JSON document",
  command: "export [file]",
  surfaces: ["cli"],
  effect: "read",
  input: ExportInput,
  output: ExportResponse,
  async run(input, context) {
    const { exportDocument } = await import("../export.ts");
    return exportDocument(context, input);
  },
});
