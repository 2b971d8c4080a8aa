// The reads that agents call. They are declared apart from those in view.ts, so that a search need not load the others.

import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { count, filters, inclusions, limit, target } from "../../operations/schemas.ts";
import { ResultList } from "../../search/schemas.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { countUsage } from "../../usage/metering.ts";
import { ItemGraph, ReadInput, ReadResponse } from "../schemas.ts";

export const read = defineOperation({
  name: "read",
  summary: "Read an item, or the turns of a chat around a hit",
  command: "read <target>",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: ReadInput,
  output: ReadResponse,
  async run(input, context) {
    const { readItem } = await import("../read.ts");
    const response = await withReadContext(context, (readContext) => readItem(readContext, input));
    countUsage(context, { operation: "read", task: response.path }, response.memory_prompt_overhead);
    return response;
  },
});

export const recent = defineOperation({
  name: "recent",
  summary: "List the newest items",
  command: "recent [type] [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({ ...filters, limit }),
  output: ResultList,
  async run(input, context) {
    const { listRecent } = await import("../recent.ts");
    return withReadContext(context, (readContext) => listRecent(readContext, input));
  },
});

export const related = defineOperation({
  name: "related",
  summary: "List the items that link with, or resemble, one item",
  command: "related <target> [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({ target, limit, ...inclusions }),
  output: ResultList,
  async run(input, context) {
    const { findRelated } = await import("../related.ts");
    return withReadContext(context, (readContext) => findRelated(readContext, input));
  },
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
    entities: z.boolean().default(true).describe("follow only links, and not names that two items share"),
    all_projects: filters.all_projects,
  }),
  output: ItemGraph,
  async run(input, context) {
    const { buildGraphAround } = await import("../graph.ts");
    return withReadContext(context, (readContext) => buildGraphAround(readContext, input));
  },
});
