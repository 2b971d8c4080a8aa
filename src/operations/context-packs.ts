import * as z from "zod";
import { loginName } from "../config/scope.ts";
import { countPending } from "../indexing/pending.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { keepProjectKnown } from "../ledger/projects.ts";
import { messageOf } from "../platform/errors.ts";
import { randomId } from "../platform/hash.ts";
import { packContext } from "../retrieval/context.ts";
import type { Memory } from "../retrieval/memory.ts";
import type { Notice } from "../retrieval/notices.ts";
import { logRecall } from "../retrieval/recall-log.ts";
import { withSnapshot } from "../retrieval/snapshot.ts";
import { briefOf } from "../skills/brief.ts";
import { unreadNews } from "../skills/store/news.ts";
import { ledgerOf } from "./context.ts";
import { DeliveredHandoff } from "./handoffs/schemas.ts";
import { countUsage, takeNotice, UsageNotice } from "./metering.ts";
import { withMemory } from "./open-memory.ts";
import { type Context, defineOperation } from "./operation.ts";
import { Answer, count, inclusions, Overhead, query, Result, wordings } from "./schemas.ts";

const Input = z.strictObject({
  task: query.describe("what you are about to do"),
  max_tokens: count(200_000).default(2000).describe("the most tokens of memory to return"),
  ...wordings,
  ...inclusions,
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
    const pack = await withMemory(context, async (memory) => {
      const packed = await packContext(memory, input, context.monitor);
      logRecall(memory, { operation: "context", agent: context.caller.agent }, packed.context_pack.sections);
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
  run: (input, context) => withMemory(context, (memory) => begin(memory, input, context)),
});

export async function begin(
  memory: Memory,
  input: z.output<typeof Input>,
  { caller, monitor }: Partial<Pick<Context, "caller" | "monitor">> = {},
) {
  const { scope, settings } = memory;
  const ledger = ledgerOf(memory);
  const { handoff, pack } = await packWithHandoff(memory, input, { caller, monitor });
  const task_id = `task-${randomId()}`;
  const usage_report_notice =
    settings.config.usageStats?.dailyReport?.autoOnFirstUse === false ? undefined : takeNotice(memory);
  countUsage(
    { scope, settings, caller, monitor },
    { operation: "begin", task: input.task, task_id },
    pack.memory_prompt_overhead,
  );
  logRecall(memory, { operation: "begin", agent: caller?.agent, task_id }, pack.context_pack.sections);
  await keepProjectKnown(ledger, settings.checkout);
  const skills_notice = skillsNotice(memory);
  return {
    task_id,
    health: await healthOf(memory, ledger, pack.notices),
    ...pack,
    handoff: handoff ?? null,
    ...(usage_report_notice && { usage_report_notice }),
    ...(skills_notice && { skills_notice }),
  };
}

/** The skills are this machine's, which is nothing to a teammate who calls from another. */
function skillsNotice({ settings, scope }: Memory): string | undefined {
  const isOwner = !settings.namedProject && scope.user === (settings.user ?? loginName());
  return isOwner ? briefOf(unreadNews(settings.home)) : undefined;
}

/** Only an agent claims the hand-off, and only once its answer is ready. A person, the page or a script just sees it. */
async function packWithHandoff(
  memory: Memory,
  input: z.output<typeof Input>,
  { caller, monitor }: Partial<Pick<Context, "caller" | "monitor">>,
) {
  const waiting = await handoffFor(memory, input, { caller, monitor });
  if (waiting) {
    const { handoff, isForAgent, take } = waiting;
    const pack = await packContext(memory, { ...input, beside: { handoff } }, monitor);
    if (!isForAgent || take()) return { handoff, pack };
  }
  return { handoff: undefined, pack: await packContext(memory, input, monitor) };
}

/** Of the budget, it leaves at least a quarter to the task's own context. That is not withheld for a fault here. */
async function handoffFor(
  memory: Memory,
  { max_tokens }: z.output<typeof Input>,
  { caller, monitor }: Partial<Pick<Context, "caller" | "monitor">>,
) {
  if (!memory.scope.project?.id || memory.settings.config.handoff?.auto === false) return undefined;
  const { waitingHandoff } = await import("./handoffs/delivery.ts");
  return waitingHandoff(memory, caller, { tokens: 0.75 * max_tokens, unlessGreeted: true }).catch(
    (error) => void monitor?.say?.(`No hand-off could be looked for: ${messageOf(error)}`),
  );
}

async function healthOf(
  { db, scope, settings }: Memory,
  ledger: Ledger,
  notices: readonly Notice[] = [],
): Promise<z.output<typeof Health>> {
  const [{ Proposals }, { lastAttempt }] = await Promise.all([
    import("../ledger/proposals.ts"),
    import("../ledger/git/sync-state.ts"),
  ]);
  const proposals = new Proposals(ledger);
  const pending_candidates = proposals.ids().filter((id) => !proposals.isDecided(id)).length;
  const failure = lastAttempt(ledger)?.error;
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
