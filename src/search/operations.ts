import * as z from "zod";
import { phaseIds, resolvePhase } from "../config/phases.ts";
import { defineOperation } from "../operations/operation.ts";
import { count, filters, flag, query, queryOptions, text } from "../operations/schemas.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { countUsage } from "../usage/metering.ts";
import { search as searchMemory } from "./pipeline.ts";
import { searchModes } from "./query/parse.ts";
import { logRecall } from "./recall-log.ts";
import { Overhead, ResultList } from "./schemas.ts";

const Diagnostics = z.object({
  terms: z.array(z.object({ term: z.string(), importance: z.number(), chunks: z.int() })),
  streams: z.array(z.object({ name: z.string(), weight: z.number(), hits: z.int(), best: z.number() })),
  results: z.array(
    z.object({
      id: z.string(),
      path: z.string(),
      streams: z.record(z.string(), z.object({ rank: z.int(), score: z.number(), share: z.number() })),
      lifts: z.record(z.string(), z.number()),
      reliability: z.number().optional(),
    }),
  ),
});

const Budget = z.object({
  phase: z.enum(phaseIds).optional(),
  items: z.int(),
  chars: z.int(),
  used_chars: z.int(),
  omitted: z.int(),
  duplicates: z.int(),
  task_chars_left: z.int().optional(),
});

export const search = defineOperation({
  name: "search",
  summary: "Find notes by keyword and by meaning",
  command: "search <query...>",
  flags: { alt_queries: "also" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({
    query: query.describe("a question, some words, an identifier or an error message"),
    limit: count(1000).optional().describe("how many results (default: 10); it can only lower a phase's count"),
    phase: z
      .enum(phaseIds, `must be one of ${phaseIds.join(", ")}`)
      .optional()
      .describe("return only what is relevant, within this phase's budget; see `ams phases`"),
    mode: z.enum(searchModes).default("hybrid").describe("search by keyword, by meaning (vector) or by both"),
    ...queryOptions,
    ...filters,
    task_id: text(200).optional().describe("from `ams begin`: share that task's budget, and skip repeats"),
    allow_repeat: flag("answer even if this task has just made the same search"),
    explain: flag("show how each result was found and ranked"),
  }),
  output: ResultList.extend({
    budget: Budget.optional(),
    memory_prompt_overhead: Overhead.optional(),
    corrections: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
    diagnostics: Diagnostics.optional(),
  }),
  async run(input, context) {
    const answer = await withReadContext(context, async (readContext) => {
      const found = await searchMemory(readContext, input, context.monitor);
      logRecall(
        readContext,
        { operation: "search", agent: context.caller.agent, task_id: input.task_id },
        found.results,
      );
      return found;
    });
    const cost = answer.memory_prompt_overhead;
    if (cost) countUsage(context, { operation: "search", task: input.query, task_id: input.task_id }, cost);
    return answer;
  },
});

export const phases = defineOperation({
  name: "phases",
  summary: "Show the phases P0 to P6: when each is for, what it favours, and its budget",
  command: "phases",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({}),
  output: z.object({
    phases: z.array(
      z.object({
        phase: z.enum(phaseIds),
        name: z.string(),
        when: z.string(),
        favours: z.array(z.string()).readonly(),
        items: z.int(),
        chars: z.int(),
      }),
    ),
    task: z.object({ chars: z.int(), cooldown_minutes: z.number() }),
  }),
  run: async (_input, { settings: { config, task } }) => ({
    phases: phaseIds.map((phase) => resolvePhase(phase, config.phases)),
    task: { chars: task.chars, cooldown_minutes: task.cooldownMinutes },
  }),
});
