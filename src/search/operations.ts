// A search is the commonest command, so its logic is imported with its declaration and not lazily.

import * as z from "zod";
import { phaseIds, resolvePhase } from "../config/phases.ts";
import { defineOperation } from "../operations/operation.ts";
import { count, filters, flag, query, queryOptions, text } from "../operations/schemas.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { countUsage } from "../usage/metering.ts";
import { searchMemory } from "./pipeline.ts";
import { searchModes } from "./query/parse.ts";
import { logRecall } from "./recall-log.ts";
import { SearchResponse } from "./schemas.ts";

export const search = defineOperation({
  name: "search",
  summary: "Find notes and chats, by keyword and by meaning",
  command: "search <query...>",
  flags: { alt_queries: "also" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: z.strictObject({
    query: query.describe("a question, some words, an identifier or an error message"),
    limit: count(1000)
      .optional()
      .describe("how many results (default: 10); with --phase, never more than the phase allows"),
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
  output: SearchResponse,
  async run(input, context) {
    const { task_id } = input;
    const response = await withReadContext(context, async (readContext) => {
      const found = await searchMemory(readContext, input, context.monitor);
      logRecall(readContext, { operation: "search", agent: context.caller.agent, task_id }, found.results);
      return found;
    });
    const overhead = response.memory_prompt_overhead;
    if (overhead) countUsage(context, { operation: "search", task: input.query, task_id }, overhead);
    return response;
  },
});

export const phases = defineOperation({
  name: "phases",
  summary: "List the task phases P0 to P6, with the item types and the budget of each",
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
