import { defineOperation } from "../operations/operation.ts";
import { logRecall } from "../search/recall-log.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { countUsage } from "../usage/metering.ts";
import { BeginResponse, ContextInput, ContextResponse } from "./schemas.ts";

export const contextPack = defineOperation({
  name: "context_pack",
  summary: "Get the memory that is relevant to a task, within a token budget",
  command: "context <task...>",
  flags: { alt_queries: "also" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: ContextInput,
  output: ContextResponse,
  async run(input, context) {
    const { packContext } = await import("./build.ts");
    const response = await withReadContext(context, async (readContext) => {
      const packed = await packContext(readContext, input, context.monitor);
      logRecall(readContext, { operation: "context", agent: context.caller.agent }, packed.context_pack.sections);
      return packed;
    });
    countUsage(context, { operation: "context", task: input.task }, response.memory_prompt_overhead);
    return response;
  },
});

export const beginTask = defineOperation({
  name: "begin_task",
  summary: "Start a task: get its context, and an id for its searches",
  command: "begin <task...>",
  flags: { alt_queries: "also" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: ContextInput,
  output: BeginResponse,
  async run(input, context) {
    const { startTask } = await import("./start-task.ts");
    return withReadContext(context, (readContext) => startTask(readContext, input, context));
  },
});
