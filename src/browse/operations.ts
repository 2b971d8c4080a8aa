import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { Answer, count, filters, inclusions, limit, NamedItem, target } from "../operations/schemas.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { graph as graphAround } from "./graph.ts";
import { recent as newestItems } from "./recent.ts";
import { related as relatedItems } from "./related.ts";

export const recent = defineOperation({
  name: "recent",
  summary: "List the newest items",
  command: "recent [type] [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({ ...filters, limit }),
  output: Answer,
  run: (input, context) => withReadContext(context, (readContext) => newestItems(readContext, input)),
});

export const related = defineOperation({
  name: "related",
  summary: "List the items that link with, or resemble, one item",
  command: "related <target> [limit]",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({ target, limit, ...inclusions }),
  output: Answer,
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
