import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { count, ItemMarks, Overhead, Result, text } from "../operations/schemas.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { countUsage } from "../usage/metering.ts";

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
  output: Result.omit({ score: true, snippet: true, heading: true, found_by: true }).extend({
    notice: z.string(),
    text: z.string(),
    total_lines: z.int(),
    doubtful_items: z.array(ItemMarks.extend({ id: z.string(), line: z.int() })).optional(),
    next: z.object({ target: z.string(), lines: z.string().optional(), offset: z.int().optional() }).optional(),
    memory_prompt_overhead: Overhead,
  }),
  async run(input, context) {
    const { readItem } = await import("./read.ts");
    const reading = await withReadContext(context, (readContext) => readItem(readContext, input));
    countUsage(context, { operation: "read", task: reading.path }, reading.memory_prompt_overhead);
    return reading;
  },
});
