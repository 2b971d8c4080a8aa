import * as z from "zod";
import { countPending } from "../indexing/index-file.ts";
import type { Monitor } from "../platform/progress.ts";
import { packContext } from "../retrieval/context.ts";
import type { Memory } from "../retrieval/memory.ts";
import type { Notice } from "../retrieval/notices.ts";
import { withSnapshot } from "../retrieval/snapshot.ts";
import { withMemory } from "./open-memory.ts";
import { defineOperation } from "./operation.ts";
import { Answer, count, filters, Overhead, query, Result, wordings } from "./schemas.ts";

const Input = z.strictObject({
  task: query.describe("what you are about to do"),
  max_tokens: count(200_000).default(2000).describe("the most tokens of memory to return"),
  ...wordings,
  all_projects: filters.all_projects,
});

const Pack = Answer.omit({ results: true }).extend({
  context_pack: z.object({
    notice: z.string(),
    sections: z.array(
      Result.omit({ score: true, snippet: true }).extend({ scope: z.literal("shared").optional(), text: z.string() }),
    ),
    omitted: z.int(),
  }),
  recent_sessions: z.array(Result.pick({ path: true, title: true, date: true }).extend({ summary: z.string() })),
  sources: z.array(z.string()),
  memory_prompt_overhead: Overhead,
});

const Health = z.object({
  /** `degraded` when the answer had to do without something, which `notices` names. */
  status: z.enum(["ok", "degraded"]),
  repository: z.string(),
  user: z.string(),
  items: z.int(),
  pending_vectors: z.int(),
});

export const contextPack = defineOperation({
  name: "context_pack",
  summary: "Pack what the memory knows about a task into a token budget",
  command: "context <task...>",
  flags: { alt_queries: "also" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: Input,
  output: Pack,
  run: (input, context) => withMemory(context, (memory) => packContext(memory, input, context.monitor)),
});

export const beginTask = defineOperation({
  name: "begin_task",
  summary: "Start a task: its context, and an id that its searches share a budget under",
  command: "begin <task...>",
  flags: { alt_queries: "also" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: Input,
  output: Pack.extend({ task_id: z.string(), health: Health, handoff: z.null() }),
  run: (input, context) => withMemory(context, (memory) => begin(memory, input, context.monitor)),
});

export async function begin(memory: Memory, input: z.output<typeof Input>, monitor?: Monitor) {
  const pack = await packContext(memory, input, monitor);
  const task_id = `task-${crypto.randomUUID().replaceAll("-", "").slice(0, 12)}`;
  return { task_id, health: healthOf(memory, pack.notices), ...pack, handoff: null };
}

function healthOf({ db, scope }: Memory, notices: readonly Notice[] = []): z.output<typeof Health> {
  return {
    status: notices.some(({ code }) => code !== "model_off") ? "degraded" : "ok",
    repository: scope.repository.name,
    user: scope.user,
    items: withSnapshot(db, ({ itemCount }) => itemCount),
    pending_vectors: countPending(db),
  };
}
