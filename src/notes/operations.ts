import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, count, flag, inclusions, NamedItem, notePath, text } from "../operations/schemas.ts";
import { AnnotatedCandidate, futureDate } from "../review/schemas.ts";
import { SearchResult } from "../search/schemas.ts";
import { withReadContext } from "../transactions/read-context.ts";

const noteText = z.string().max(1_000_000, "must be at most 1000000 characters").regex(/\S/, "must not be empty");
const path = notePath.describe("a note in your memory folder, or under shared/memory/");

const list = defineOperation({
  name: "list",
  summary: "List your notes, with their ids",
  command: "list",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({
    type: text(100).optional().describe("only this type, such as decision or pitfall"),
    pinned: flag("only pinned notes"),
    retired: flag("the retired notes, instead of those in use"),
    limit: count(1_000_000).optional().describe("at most this many notes (default: all)"),
    all_projects: inclusions.all_projects,
  }),
  output: z.object({
    results: z.array(SearchResult.extend({ retired_at: z.string().optional(), retired_reason: z.string().optional() })),
    /** The number of notes that match, before `limit`. */
    total: z.int(),
  }),
  async run(input, context) {
    const { listItems } = await import("./list.ts");
    return withReadContext(context, (readContext) => listItems(readContext, input));
  },
});

const edit = defineOperation({
  name: "edit",
  summary: "Change the text of a note",
  command: "edit <id>",
  piped: "content",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    id: text(1000).describe("the note's id from `ams list`, or its path or title"),
    content: noteText.optional().describe("the new text, or - for standard input; without it, your editor opens"),
    show: flag("change nothing, and print the present text"),
    hash: text(100).optional().describe("refuse unless the text still has this hash, from --show"),
    agent,
  }),
  output: NamedItem.extend({
    /** The item's text after the command. */
    text: z.string(),
    hash: z.string(),
    changed: z.boolean(),
    commit: z.string().nullable(),
  }),
  run: async (input, context) => (await import("./correct.ts")).editItem(input, context),
});

const retire = defineOperation({
  name: "retire",
  summary: "Stop giving a note to anyone",
  command: "retire <id>",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    id: text(1000).describe("the note's id from `ams list`, or its path or title"),
    reason: text(1000).optional().describe("why it no longer holds"),
    restore: flag("bring a retired note back instead"),
    agent,
  }),
  output: NamedItem.extend({ changed: z.boolean(), commit: z.string().nullable() }),
  run: async (input, context) => (await import("./correct.ts")).retireItem(input, context),
});

const write = defineOperation({
  name: "write",
  summary: "Save a note of your own, with no review",
  command: "write <path>",
  piped: "body",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    path,
    body: noteText.describe("its Markdown, or - for standard input"),
    global: flag("for every project, not only this one"),
    pinned: flag("rank it higher; --no-pinned undoes that"),
    expires: z
      .union([futureDate, z.literal("never").transform(() => false as const)])
      .optional()
      .describe("hide it after this date, or after a span such as 14d; never undoes that"),
    agent,
  }),
  output: z.object({
    path: z.string(),
    status: z.enum(["created", "updated", "unchanged", "pending_review"]),
    relayed: z.boolean(),
    /** The candidate that was proposed instead, if the note needs a review. */
    candidates: z.array(AnnotatedCandidate).optional(),
  }),
  run: async (input, context) => (await import("./write.ts")).writeOrPropose(input, context),
});

const log = defineOperation({
  name: "log",
  summary: "List the versions of a note",
  command: "log <path> [limit]",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({ path, limit: count(1000).default(20).describe("how many versions") }),
  output: z.object({
    path: z.string(),
    versions: z.array(
      z.object({
        rev: z.string(),
        date: z.string(),
        author: z.string(),
        message: z.string(),
        change: z.enum(["added", "edited", "renamed", "deleted"]),
      }),
    ),
    /** Whether the file has changes that are not yet committed. */
    uncommitted: z.boolean(),
  }),
  run: async (input, context) => (await import("./versions.ts")).listNoteVersions(input, context),
});

const restore = defineOperation({
  name: "restore",
  summary: "Bring back an earlier version of a note",
  command: "restore <path>",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({ path, at: text(200).describe("a revision from `ams log`, a date or an age"), agent }),
  output: z.object({ path: z.string(), rev: z.string(), changed: z.boolean() }),
  run: async (input, context) => (await import("./versions.ts")).restoreVersion(input, context),
});

export const noteOperations = { list, edit, retire, write, log, restore };
