import * as z from "zod";
import { loginName } from "../config/scope.ts";
import { DeliveredHandoff } from "../handoffs/schemas.ts";
import { countPending } from "../indexing/db/embedding-queue.ts";
import { storeOf } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { count, inclusions, query, queryOptions } from "../operations/schemas.ts";
import { messageOf } from "../platform/errors.ts";
import { randomId } from "../platform/hash.ts";
import { withSnapshot } from "../search/reader/snapshot.ts";
import { logRecall } from "../search/recall-log.ts";
import { Overhead, ResultList, SearchResult } from "../search/schemas.ts";
import { summarizeNews, unreadNews } from "../skills/store/news.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { refreshProjectRecord } from "../store/projects.ts";
import { type Notice, type ReadContext, withReadContext } from "../transactions/read-context.ts";
import { countUsage, takeUsageNotice, UsageNotice } from "../usage/metering.ts";
import { packContext } from "./build.ts";

const Input = z.strictObject({
  task: query.describe("what you are about to do"),
  max_tokens: count(200_000).default(2000).describe("the most tokens of memory to return"),
  ...queryOptions,
  ...inclusions,
});

const Pack = ResultList.omit({ results: true }).extend({
  context_pack: z.object({
    notice: z.string(),
    sections: z.array(
      SearchResult.omit({ score: true, snippet: true }).extend({
        scope: z.literal("shared").optional(),
        text: z.string(),
      }),
    ),
    omitted: z.int(),
  }),
  recent_sessions: z.array(SearchResult.pick({ path: true, title: true, date: true }).extend({ summary: z.string() })),
  sources: z.array(z.string()),
  memory_prompt_overhead: Overhead,
});

const Health = z.object({
  /** `degraded` when the answer had to do without something, which `notices` names, or sync is stuck. */
  status: z.enum(["ok", "degraded"]),
  repository: z.string(),
  user: z.string(),
  items: z.int(),
  pending_vectors: z.int(),
  project: z.string().optional(),
  /** In any project. */
  pending_candidates: z.int().optional(),
  /** Only if the last one did not succeed. */
  sync: z.enum(["conflict", "failed"]).optional(),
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
  async run(input, context) {
    const pack = await withReadContext(context, async (readContext) => {
      const packed = await packContext(readContext, input, context.monitor);
      logRecall(readContext, { operation: "context", agent: context.caller.agent }, packed.context_pack.sections);
      return packed;
    });
    countUsage(context, { operation: "context", task: input.task }, pack.memory_prompt_overhead);
    return pack;
  },
});

export const beginTask = defineOperation({
  name: "begin_task",
  summary: "Start a task: get its context, and an id for its searches",
  command: "begin <task...>",
  flags: { alt_queries: "also" },
  surfaces: ["cli", "mcp", "rest"],
  effect: "read",
  input: Input,
  output: Pack.extend({
    task_id: z.string(),
    health: Health,
    handoff: DeliveredHandoff.nullable(),
    usage_report_notice: UsageNotice.optional(),
    /** One line to pass on to the user, until `ams skills notify --ack`. */
    skills_notice: z.string().optional(),
  }),
  run: (input, context) => withReadContext(context, (readContext) => startTask(readContext, input, context)),
});

export async function startTask(
  readContext: ReadContext,
  input: z.output<typeof Input>,
  { caller, monitor }: Partial<Pick<Context, "caller" | "monitor">> = {},
) {
  const { scope, settings } = readContext;
  const store = storeOf(readContext);
  const { handoff, pack } = await packWithHandoff(readContext, input, { caller, monitor });
  const task_id = `task-${randomId()}`;
  const usage_report_notice =
    settings.config.usageStats?.dailyReport?.autoOnFirstUse === false ? undefined : takeUsageNotice(readContext);
  countUsage(
    { scope, settings, caller, monitor },
    { operation: "begin", task: input.task, task_id },
    pack.memory_prompt_overhead,
  );
  logRecall(readContext, { operation: "begin", agent: caller?.agent, task_id }, pack.context_pack.sections);
  await refreshProjectRecord(store, settings.checkout);
  const skills_notice = skillsNotice(readContext);
  return {
    task_id,
    health: await healthOf(readContext, store, pack.notices),
    ...pack,
    handoff: handoff ?? null,
    ...(usage_report_notice && { usage_report_notice }),
    ...(skills_notice && { skills_notice }),
  };
}

/** The skills are this machine's, which is nothing to a teammate who calls from another. */
function skillsNotice({ settings, scope }: ReadContext): string | undefined {
  const isOwner = !settings.namedProject && scope.user === (settings.user ?? loginName());
  return isOwner ? summarizeNews(unreadNews(settings.home)) : undefined;
}

/** Only an agent claims the hand-off, and only once its answer is ready. A person, the page or a script just sees it. */
async function packWithHandoff(
  readContext: ReadContext,
  input: z.output<typeof Input>,
  { caller, monitor }: Partial<Pick<Context, "caller" | "monitor">>,
) {
  const waiting = await handoffFor(readContext, input, { caller, monitor });
  if (waiting) {
    const { handoff, isForAgent, take } = waiting;
    const pack = await packContext(readContext, { ...input, beside: { handoff } }, monitor);
    if (!isForAgent || take()) return { handoff, pack };
  }
  return { handoff: undefined, pack: await packContext(readContext, input, monitor) };
}

/** Of the budget, it leaves at least a quarter to the task's own context. That is not withheld for a fault here. */
async function handoffFor(
  readContext: ReadContext,
  { max_tokens }: z.output<typeof Input>,
  { caller, monitor }: Partial<Pick<Context, "caller" | "monitor">>,
) {
  if (!readContext.scope.project?.id || readContext.settings.config.handoff?.auto === false) return undefined;
  const { prepareHandoff } = await import("../handoffs/delivery.ts");
  return prepareHandoff(readContext, caller, { tokens: 0.75 * max_tokens, unlessBriefed: true }).catch(
    (error) => void monitor?.say?.(`No hand-off could be looked for: ${messageOf(error)}`),
  );
}

async function healthOf(
  { db, scope, settings }: ReadContext,
  store: MemoryStore,
  notices: readonly Notice[] = [],
): Promise<z.output<typeof Health>> {
  const [{ Proposals }, { lastAttempt }] = await Promise.all([
    import("../store/proposals/proposals.ts"),
    import("../sync/status.ts"),
  ]);
  const proposals = new Proposals(store);
  const pending_candidates = proposals.candidateIds().filter((id) => !proposals.isDecided(id)).length;
  const failure = lastAttempt(store)?.error;
  return {
    status:
      failure || notices.some(({ code }) => code !== "model_off" && code !== "procedure_omitted") ? "degraded" : "ok",
    repository: scope.repository.name,
    user: scope.user,
    items: withSnapshot(db, ({ itemCount }) => itemCount),
    pending_vectors: countPending(db, settings),
    ...(scope.project && { project: scope.project.name }),
    ...(pending_candidates > 0 && { pending_candidates }),
    ...(failure && { sync: failure.code === "SYNC_CONFLICT" ? "conflict" : "failed" }),
  };
}
