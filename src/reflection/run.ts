import { join } from "node:path";
import { type LlmAction, llmActions } from "../config/files/llm-config.ts";
import { storeOf } from "../operations/context.ts";
import { toFailure } from "../operations/failure.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { withLock } from "../platform/sqlite/lock.ts";
import { type CandidateDraft, propose } from "../review/propose.ts";
import { type MemoryStore, memoryKeyOf } from "../store/memory-store.ts";
import { loadTokenCounter } from "../text/analysis/token-counter.ts";
import { withWriteContext } from "../transactions/write-context.ts";
import { toCandidateDraft } from "./conclusions.ts";
import { askModel, type PromptRejection } from "./llm/client.ts";
import { chooseLanguageModel, type LanguageModel, readApiKey, requireApiKey, resolveLimits } from "./llm/model.ts";
import { filterNewDrafts, freeQueueSlots } from "./new-drafts.ts";
import { buildInstructions } from "./prompts/instructions.ts";
import { loadReadMarks, markRead, refusalMark } from "./prompts/read-marks.ts";
import { type ClaimContext, extractClaims, validateClaim } from "./prompts/replies.ts";
import { type ReflectionRequest, RequestQueue } from "./prompts/requests.ts";
import { concludeByRule } from "./rules/conclude.ts";
import { lastScheduledRun, recordScheduledRun } from "./schedule.ts";
import type { ReflectionInput, ReflectionReport } from "./schemas.ts";
import { selectMaterial, selectRevisable, withSourceItems } from "./sources.ts";

const defaultMaxCandidates = 10;
const maxClaimsPerRequest = 5;
const maxUnread = 2000;

export function listMaterial(action: LlmAction, input: ReflectionInput, context: Context) {
  return withSourceItems(context, (sourceItems, store) => {
    const wasRead = loadReadMarks(store, action);
    const items = selectMaterial(action, sourceItems, input);
    return {
      material: items.map((item) => ({
        id: item.id,
        type: item.type,
        title: item.title,
        date: item.date,
        read: wasRead(item),
      })),
    };
  });
}

/** Runs `ams distill` or `ams reflect`: with the configured model if there is one, and otherwise by rule. */
export async function runReflection(
  action: LlmAction,
  input: ReflectionInput,
  context: Context,
): Promise<ReflectionReport> {
  const { settings, caller, monitor } = context;
  const criteria = { action, preset: input.preset, host: input.host, agent: caller.agent };
  const model = input.llm ? chooseLanguageModel(settings.config.llm, criteria, process.env) : undefined;
  const run = new ReflectionRun(action, input, context);
  const work = () => (model ? run.byModel(model) : run.byRule());
  if (input.dry_run) return work();
  run.store.requireWritable();
  // The lock stops two runs from paying for the same sessions. Nothing else waits for it.
  const lockName = `${fingerprint(memoryKeyOf(run.store)).slice(0, 16)}-thinking.lock`;
  const onWait = () => monitor.say?.("Waiting for another run to end.");
  return withLock(join(settings.home, "state", "locks", lockName), { signal: monitor.signal, onWait }, work);
}

class ReflectionRun {
  readonly store: MemoryStore;
  readonly #maxCandidates: number;
  readonly #report: ReflectionReport = {
    model: null,
    read: 0,
    unread: 0,
    requests: 0,
    input_tokens: 0,
    candidates: [],
    dropped: {},
  };

  constructor(
    private readonly action: LlmAction,
    private readonly input: ReflectionInput,
    private readonly context: Context,
  ) {
    this.store = storeOf(context);
    this.#maxCandidates = context.settings.config.reflection?.maxCandidates ?? defaultMaxCandidates;
  }

  async byRule(): Promise<ReflectionReport> {
    const { action, input, store } = this;
    const report = this.#report;
    const drafts = await withSourceItems(this.context, async (sourceItems) => {
      const material = selectMaterial(action, sourceItems, input);
      const allDrafts = concludeByRule(action, sourceItems, material).map((conclusion) =>
        toCandidateDraft(action, conclusion),
      );
      // There may be thousands of drafts, so they are filtered once before the store is locked.
      const { accepted, dropped } = await filterNewDrafts(
        store,
        sourceItems.readContext,
        allDrafts,
        this.#maxCandidates,
      );
      report.read = material.length;
      this.#countDropped(dropped);
      return accepted;
    });
    if (report.dropped.no_room) report.stopped_by = drafts.length < this.#maxCandidates ? "queue" : "candidates";
    if (input.dry_run) return { ...report, would_propose: drafts };
    await this.#propose(drafts);
    return report;
  }

  async byModel(model: LanguageModel): Promise<ReflectionReport> {
    const { action, input, context, store } = this;
    const report = this.#report;
    const limits = resolveLimits(context.settings.config.llm);
    const key = input.dry_run ? readApiKey(process.env, model) : requireApiKey(process.env, model);
    const claimsPerRequest = Math.min(maxClaimsPerRequest, this.#maxCandidates);
    const { sources, revisable } = await this.#loadUnread(model);
    report.model = { name: model.name, provider: model.provider, base_url: model.baseUrl, preset: model.preset };
    if (input.dry_run) report.would_send = [];
    if (sources.length === 0) return report;

    const system = buildInstructions(action, claimsPerRequest, "json");
    const countTokens = loadTokenCounter(context.settings.tokenizer);
    const summaries = revisable.filter(({ type }) => type === "entity_summary");
    const queue = new RequestQueue(
      sources,
      { ...limits, action, system, revisable, countTokens, key },
      limits.runTokens,
    );
    for (let request = queue.next(); request; request = queue.next()) {
      // Stop before paying for an answer whose claims would not fit in the queue or the run.
      if (freeQueueSlots(store) < claimsPerRequest) return { ...report, stopped_by: "queue" };
      if (this.#maxCandidates - report.candidates.length < claimsPerRequest)
        return { ...report, stopped_by: "candidates" };
      report.would_send?.push({ system, user: request.user, tokens: request.tokens });
      if (!input.dry_run) {
        const query = { model, key, limits, prompt: request, read: extractClaims };
        const outcome = await askModel(query, context.monitor).catch(this.#fail);
        if (!("answer" in outcome)) {
          this.#handleRejection(queue, request, outcome, model);
          continue;
        }
        await this.#proposeClaims(outcome.answer, { action, request, summaries, model: model.name, key });
        // Marking comes last, so that after a crash the sources are sent again and nothing is lost.
        markRead(store, action, request.sources);
      }
      queue.finish(request);
      report.requests++;
      report.input_tokens += request.tokens;
      if (request.shortened.length > 0) report.shortened = [...(report.shortened ?? []), ...request.shortened];
      report.read += request.sources.length;
      report.unread -= request.sources.length;
    }
    return report.unread > 0 ? { ...report, stopped_by: "tokens" } : report;
  }

  #loadUnread(model: LanguageModel) {
    const { action, input, store } = this;
    return withSourceItems(this.context, (sourceItems) => {
      const wasRead = loadReadMarks(store, action);
      const wasRefused = loadReadMarks(store, refusalMark(action, model.name));
      const unread = selectMaterial(action, sourceItems, input).filter(
        (item) => input.session || !(wasRead(item) || wasRefused(item)),
      );
      this.#report.unread = unread.length;
      return {
        sources: unread.slice(0, maxUnread).map(sourceItems.read),
        revisable: selectRevisable(action, sourceItems),
      };
    });
  }

  async #proposeClaims(claims: readonly unknown[], claimContext: ClaimContext): Promise<void> {
    const results = claims.map((claim) => validateClaim(claim, claimContext));
    this.#countDropped(results.filter((result) => typeof result === "string"));
    const conclusions = results.filter((result) => typeof result !== "string");
    await this.#propose(conclusions.map((conclusion) => toCandidateDraft(this.action, conclusion)));
  }

  /** Retries with smaller requests, until they fit or the refused source has been isolated. */
  #handleRejection(
    queue: RequestQueue,
    request: ReflectionRequest,
    { blames, tokensRead, error }: PromptRejection,
    model: LanguageModel,
  ): void {
    const report = this.#report;
    report.requests++;
    report.input_tokens += request.tokens;
    if (blames === "size") {
      if (!queue.shrink(Math.min(request.tokens, tokensRead ?? request.tokens))) this.#fail(error);
      this.context.monitor.say?.(`${error.message} Sending less at a time. ${error.fix}`);
    } else if (!queue.split(request)) {
      markRead(this.store, refusalMark(this.action, model.name), request.sources);
      queue.finish(request);
      report.unread -= request.sources.length;
      report.refused = [...(report.refused ?? []), ...request.sources.map(({ id }) => ({ id, reason: error.message }))];
    }
  }

  async #propose(drafts: readonly CandidateDraft[]): Promise<void> {
    if (drafts.length === 0) return;
    const { candidates } = this.#report;
    await withWriteContext(this.context, {}, async (writeContext) => {
      const { accepted, dropped } = await filterNewDrafts(
        writeContext.store,
        writeContext.readContext,
        drafts,
        this.#maxCandidates - candidates.length,
      );
      const proposed = await propose(writeContext, accepted);
      this.#countDropped([...dropped, ...proposed.not_proposed.map(() => "decided" as const)]);
      candidates.push(...proposed.candidates);
      return {
        result: undefined,
        message: `Propose ${proposed.candidates.map(({ id }) => id).join(", ")} by ${this.action}`,
      };
    });
  }

  #countDropped(reasons: readonly (keyof ReflectionReport["dropped"])[]): void {
    const { dropped } = this.#report;
    for (const reason of reasons) dropped[reason] = (dropped[reason] ?? 0) + 1;
  }

  /** Rethrows an error, and tells the user of any candidates that were proposed before it. */
  readonly #fail = (error: unknown): never => {
    const proposed = this.#report.candidates.length;
    if (proposed === 0 || !(error instanceof AmsError)) throw error;
    throw new AmsError(error.code, error.message, `${error.fix} \`ams review\` has what was proposed before that.`, {
      proposed,
    });
  };
}

/**
 * Runs both actions over every project, with the presets of the host `daemon`. Returns how many candidates it added.
 */
export async function runScheduledReflection(context: Context, _input: object): Promise<number> {
  const { caller } = context;
  const store = storeOf(context);
  const attempt = { at: new Date().toISOString(), failures: (lastScheduledRun(store)?.failures ?? 0) + 1 };
  // The run counts as failed until it ends, so that one that is killed is not repeated at once.
  recordScheduledRun(store, attempt);
  try {
    let added = 0;
    const asDaemon = { ...context, caller: { ...caller, agent: "daemon" } };
    for (const action of llmActions)
      added += (await runReflection(action, { llm: true, all_projects: true }, asDaemon)).candidates.length;
    recordScheduledRun(store, { ...attempt, failures: 0 });
    return added;
  } catch (error) {
    const { message, fix } = toFailure(error);
    recordScheduledRun(store, { ...attempt, problem: { message, fix } });
    throw error;
  }
}
