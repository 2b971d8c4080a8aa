import * as z from "zod";
import { modes } from "../retrieval/candidates.ts";
import { streamNames } from "../retrieval/fusion.ts";
import { search as searchMemory } from "../retrieval/search.ts";
import { withMemory } from "./open-memory.ts";
import { defineOperation } from "./operation.ts";
import { Answer, filters, limit, text } from "./schemas.ts";

const Diagnostics = z.object({
  terms: z.array(z.object({ term: z.string(), importance: z.number(), chunks: z.int() })),
  streams: z.array(z.object({ name: z.enum(streamNames), weight: z.number(), hits: z.int(), best: z.number() })),
  results: z.array(
    z.object({
      id: z.string(),
      path: z.string(),
      streams: z.partialRecord(z.enum(streamNames), z.object({ rank: z.int(), score: z.number(), share: z.number() })),
      lifts: z.record(z.string(), z.number()),
    }),
  ),
});

export const search = defineOperation({
  name: "search",
  summary: "Find notes by keyword and by meaning",
  command: "search <query...>",
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({
    query: text(8000).describe("a question, some words, an identifier or an error message"),
    limit,
    mode: z.enum(modes).default("hybrid").describe("which streams to use"),
    ...filters,
    explain: z.boolean().optional().describe("show each result's rank in each stream"),
  }),
  output: Answer.extend({
    corrections: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
    diagnostics: Diagnostics.optional(),
  }),
  run: (input, context) => withMemory(context, (memory) => searchMemory(memory, input)),
});
