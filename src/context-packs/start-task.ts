// `ams begin` returns a context pack together with a task id, any waiting hand-off, and the memory's health.

import { loginName } from "../config/scope.ts";
import { countPending } from "../indexing/db/embedding-queue.ts";
import { storeOf } from "../operations/context.ts";
import type { Context } from "../operations/operation.ts";
import { messageOf } from "../platform/errors.ts";
import { randomId } from "../platform/hash.ts";
import { withSnapshot } from "../search/reader/snapshot.ts";
import { logRecall } from "../search/recall-log.ts";
import { summarizeNews, unreadNews } from "../skills/store/news.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { refreshProjectRecord } from "../store/projects.ts";
import type { Notice, ReadContext } from "../transactions/read-context.ts";
import { countUsage, takeUsageNotice } from "../usage/metering.ts";
import { packContext } from "./build.ts";
import type { BeginResponse, ContextInput, TaskHealth } from "./schemas.ts";

type CallContext = Partial<Pick<Context, "caller" | "monitor">>;

/** A hand-off leaves at least a quarter of the budget to the task's own context. */
const maxHandoffShare = 0.75;

export async function startTask(
  readContext: ReadContext,
  input: ContextInput,
  { caller, monitor }: CallContext = {},
): Promise<BeginResponse> {
  const { scope, settings } = readContext;
  const store = storeOf(readContext);
  const { handoff, pack } = await packWithHandoff(readContext, input, { caller, monitor });
  const task_id = `task-${randomId()}`;
  const wantsUsageNotice = settings.config.usageStats?.dailyReport?.autoOnFirstUse !== false;
  const usage_report_notice = wantsUsageNotice ? takeUsageNotice(readContext) : undefined;

  const call = { operation: "begin", task: input.task, task_id };
  countUsage({ scope, settings, caller, monitor }, call, pack.memory_prompt_overhead);
  logRecall(readContext, { operation: "begin", agent: caller?.agent, task_id }, pack.context_pack.sections);
  await refreshProjectRecord(store, settings.checkout);

  const skills_notice = readSkillsNotice(readContext);
  return {
    task_id,
    health: await checkHealth(readContext, store, pack.notices),
    ...pack,
    handoff: handoff ?? null,
    ...(usage_report_notice && { usage_report_notice }),
    ...(skills_notice && { skills_notice }),
  };
}

/**
 * Only an agent claims the hand-off, and only once its pack is ready. A person, the web page or a script just sees it.
 */
async function packWithHandoff(readContext: ReadContext, input: ContextInput, call: CallContext) {
  const waiting = await findWaitingHandoff(readContext, input, call);
  if (waiting) {
    const { handoff, isForAgent, take } = waiting;
    const pack = await packContext(readContext, { ...input, otherFields: { handoff } }, call.monitor);
    if (!isForAgent || take()) return { handoff, pack };
  }
  return { handoff: undefined, pack: await packContext(readContext, input, call.monitor) };
}

/** A failure is only reported, because the task should still get its context. */
async function findWaitingHandoff(
  readContext: ReadContext,
  { max_tokens }: ContextInput,
  { caller, monitor }: CallContext,
) {
  if (!readContext.scope.project?.id || readContext.settings.config.handoff?.auto === false) return undefined;
  const { prepareHandoff } = await import("../handoffs/delivery.ts");
  try {
    return await prepareHandoff(readContext, caller, { tokens: maxHandoffShare * max_tokens, unlessBriefed: true });
  } catch (error) {
    monitor?.say?.(`No hand-off could be looked for: ${messageOf(error)}`);
    return undefined;
  }
}

/** Skills are installed on this machine, so a teammate who calls from another machine gets no news of them. */
function readSkillsNotice({ settings, scope }: ReadContext): string | undefined {
  const isOwner = !settings.namedProject && scope.user === (settings.user ?? loginName());
  return isOwner ? summarizeNews(unreadNews(settings.home)) : undefined;
}

async function checkHealth(
  { db, scope, settings }: ReadContext,
  store: MemoryStore,
  notices: readonly Notice[] = [],
): Promise<TaskHealth> {
  const { Proposals } = await import("../store/proposals/proposals.ts");
  const { lastAttempt } = await import("../sync/status.ts");
  const proposals = new Proposals(store);
  const pending_candidates = proposals.candidateIds().filter((id) => !proposals.isDecided(id)).length;
  const syncError = lastAttempt(store)?.error;
  const hasFault = notices.some(({ code }) => code !== "model_off" && code !== "procedure_omitted");
  return {
    status: syncError || hasFault ? "degraded" : "ok",
    repository: scope.repository.name,
    user: scope.user,
    items: withSnapshot(db, ({ itemCount }) => itemCount),
    pending_vectors: countPending(db, settings),
    ...(scope.project && { project: scope.project.name }),
    ...(pending_candidates > 0 && { pending_candidates }),
    ...(syncError && { sync: syncError.code === "SYNC_CONFLICT" ? "conflict" : "failed" }),
  };
}
