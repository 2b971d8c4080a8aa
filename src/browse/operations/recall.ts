import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { count, filters, inclusions, limit, NamedItem, target, text } from "../../operations/schemas.ts";
import { ItemMarks, Overhead, ResultList, SearchResult } from "../../search/schemas.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { countUsage } from "../../usage/metering.ts";
import { graph as graphAround } from "../graph.ts";
import { recent as newestItems } from "../recent.ts";
import { related as relatedItems } from "../related.ts";

export const recent = defineOperation({
  name: "recent",
  summary: "List the newest items",
  command: "recent [type] [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({ ...filters, limit }),
  output: ResultList,
  run: (input, context) => withReadContext(context, (readContext) => newestItems(readContext, input)),
});

export const related = defineOperation({
  name: "related",
  summary: "List the items that link with, or resemble, one item",
  command: "related <target> [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({ target, limit, ...inclusions }),
  output: ResultList,
  run: (input, context) => withReadContext(context, (readContext) => relatedItems(readContext, input)),
});

export const graph = defineOperation({
  name: "graph",
  summary: "Show the links around one item",
  command: "graph <target> [depth]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({
    target,
    depth: count(10).default(1).describe("how many links to follow"),
    entities: z.boolean().default(true).describe("follow only links, and not shared entities"),
    all_projects: filters.all_projects,
  }),
  output: z.object({
    nodes: z.array(NamedItem),
    edges: z.array(
      z.object({
        from: z.string(),
        to: z.string(),
        kind: z.enum(["link", "related", "supersedes", "entity"]),
        entity: z.string().optional(),
      }),
    ),
    truncated: z.literal(true).optional(),
  }),
  run: (input, context) => withReadContext(context, (readContext) => graphAround(readContext, input)),
});

const lines = z
  .string()
  .trim()
  .regex(/^[1-9]\d{0,8}(-([1-9]\d{0,8})?)?$/, "must be a line or a range, such as 12, 12-40 or 12-");

export const read = defineOperation({
  name: "read",
  summary: "Read an item, or the turns of a chat around a hit",
  command: "read <target>",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({
    target: text(1000)
      .regex(/^\P{Cc}*$/u, "must be one line")
      .describe("an item's id or path, or a chat's session id"),
    lines: lines
      .optional()
      .describe("only these lines of its file, such as 12-40; in a chat, the turns that hold them"),
    max_tokens: count(200_000).default(2000).describe("the most tokens to return"),
    offset: z.int().min(0).optional().describe("characters of the first line to pass over, as `next` gives it"),
  }),
  output: SearchResult.omit({ score: true, snippet: true, heading: true, found_by: true }).extend({
    notice: z.string(),
    text: z.string(),
    total_lines: z.int(),
    doubtful_items: z.array(ItemMarks.extend({ id: z.string(), line: z.int() })).optional(),
    next: z.object({ target: z.string(), lines: z.string().optional(), offset: z.int().optional() }).optional(),
    memory_prompt_overhead: Overhead,
  }),
  async run(input, context) {
    const { readItem } = await import("../read.ts");
    const reading = await withReadContext(context, (readContext) => readItem(readContext, input));
    countUsage(context, { operation: "read", task: reading.path }, reading.memory_prompt_overhead);
    return reading;
  },
});
