import { createRequire } from "node:module";
import * as z from "zod";
import { type Context, defineOperation } from "../operations/operation.ts";
import { count, NamedItem, text } from "../operations/schemas.ts";
import { packagePath } from "../platform/fs/paths.ts";

/** The task-level benchmark runs an agent with memory, without it, and with the top items removed. */
export const arms = ["on", "off", "ablated"] as const;
/** Where a forbidden pattern is looked for: what the agent printed, the lines it added, and the files it changed. */
export const evidenceKinds = ["output", "lines", "paths"] as const;
export const timeoutSeconds = z
  .number("must be a number of seconds")
  .positive("must be above 0")
  .max(86_400, "must be at most 86400");

const Input = z.strictObject({
  suite: z.array(text(4000)).optional().describe("measure ranking on a folder in BEIR layout; may be repeated"),
  chats: z
    .array(text(4000))
    .optional()
    .describe("import a BEIR folder of turns as chats, and measure finding the right one"),
  among: count(100_000).optional().describe("hide those chats among this many generated ones"),
  within: text(100).optional().describe("search only the documents whose metadata has the query's value for this key"),
  tasks: text(4000).optional().describe("a file of queries to rank in your own memory, or of tasks for --task-level"),
  rerank: z.boolean().optional().describe("measure ranking with the reranker too"),
  scale: z
    .enum(["small", "full", "large"])
    .optional()
    .describe("measure speed and memory; full is 100,000 chunks, and large 1,000,000"),
  chart: text(4000).optional().describe("draw the speed figures beside their baselines, in this SVG file"),
  only: z
    .array(text(100))
    .optional()
    .describe("run only this speed benchmark, such as search or import; may be repeated"),
  gate: text(4000).optional().describe("a JSON file of minimums and maximums; exit 1 if a figure misses one"),
  task_level: z
    .boolean()
    .optional()
    .describe("run an agent over the tasks with memory, without it, and with its top items hidden"),
  agent_command: text(8000)
    .optional()
    .describe("the shell command of that agent; it gets the prompt on standard input"),
  agent: text(8000).optional().describe("the same as --agent-command"),
  ablate: z
    .int("must be a whole number")
    .min(0, "must be at least 0")
    .optional()
    .describe("how many top items the third (ablated) run hides; 0 skips that run (default: 1)"),
  repeat: count(100).optional().describe("how often to repeat each task's runs (default: 1)"),
  attempts: count(20).optional().describe("the most tries in a run; a failed check starts the next (default: 2)"),
  timeout: timeoutSeconds
    .optional()
    .describe("the seconds that the agent, or a task's command, may take (default: 600)"),
  max_tokens: count(20_000).optional().describe("the budget of a task's context pack (default: 2000)"),
});

const AgentRun = z.object({
  task: z.string(),
  arm: z.enum(arms),
  /** The repetition, from 1 to `repeat`. */
  round: z.int(),
  outcome: z.enum(["passed", "failed", "timed_out", "setup_failed"]),
  attempts: z.int(),
  /** The agent's own running time, over all attempts. */
  time_ms: z.int(),
  /** The total over all attempts, since each is given the memory again. */
  memory_tokens: z.int(),
  /** This is null unless the agent reported its tokens in every attempt. */
  agent_tokens: z.object({ input: z.int(), output: z.int(), total: z.int() }).nullable(),
  /** The agent's exit status in the last attempt. */
  agent_status: z.int().nullable(),
  /** The memory in the prompt, best first. */
  items: z.array(NamedItem),
  /** This is null if the task has no regression check, or if that check fails before any agent has run. */
  regressed: z.boolean().nullable(),
  forbidden: z.array(z.object({ pattern: z.string(), in: z.enum(evidenceKinds), found: z.string() })),
  /** `helped` and `misled` compare this run with the same round's run without memory. */
  helped: z.boolean(),
  misled: z.boolean(),
  /** The end of the output of each step that failed. */
  output: z.partialRecord(z.enum(["setup", "agent", "check", "regression"]), z.string()),
});

const Report = z.object({
  passed: z.boolean(),
  machine: z.string(),
  elapsed_ms: z.int(),
  /** Each figure has a dotted name, by which gates refer to it. */
  figures: z.record(z.string(), z.number()),
  notes: z.array(z.string()),
  gates: z.array(z.object({ figure: z.string(), rule: z.string(), value: z.number().nullable(), passed: z.boolean() })),
  /** This is present only with `task_level`. */
  runs: z.array(AgentRun).optional(),
});

export type AgentRun = z.output<typeof AgentRun>;
export type BenchInput = z.output<typeof Input>;
export type BenchReport = z.output<typeof Report>;
export type RunBench = (input: BenchInput, context: Context) => Promise<BenchReport>;

export const bench = defineOperation({
  name: "bench",
  summary: "Benchmark search quality, speed or an agent's work against baselines",
  command: "bench",
  surfaces: ["cli"],
  effect: "index",
  input: Input,
  output: Report,
  async run(input, context) {
    // The top-level bench/ imports from every layer, so it is built separately and loaded by its path.
    const { runBench }: { runBench: RunBench } = createRequire(import.meta.url)(packagePath("dist", "bench", "run.js"));
    return runBench(input, context);
  },
});
