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
import { withReadContext } from "../transactions/read-context.ts";
import { withWriteContext } from "../transactions/write-context.ts";
import { toCandidateDraft } from "./conclusions.ts";
import { askModel, type PromptRejection } from "./llm/client.ts";
import { chooseLanguageModel, type LanguageModel, readApiKey, requireApiKey, resolveLimits } from "./llm/model.ts";
import { filterNewDrafts, freeQueueSlots } from "./new-drafts.ts";
import type { ReflectionInput, ReflectionReport } from "./operations.ts";
import { buildInstructions } from "./prompts/instructions.ts";
import { loadReadMarks, markRead, refusalMark } from "./prompts/read-marks.ts";
import { extractClaims, validateClaim } from "./prompts/replies.ts";
import { type ReflectionRequest, RequestQueue } from "./prompts/requests.ts";
import { concludeByRule } from "./rules/conclude.ts";
import { lastScheduledRun, recordScheduledRun } from "./schedule.ts";
import { SourceItems, selectMaterial, selectRevisable } from "./sources.ts";

const [defaultMaxCandidates, maxClaimsPerRequest, maxUnread] = [10, 5, 2000];

export function withSourceItems<T>(
  context: Context,
  work: (sourceItems: SourceItems, store: MemoryStore) => T | Promise<T>,
): Promise<T> {
  return withReadContext(context, (readContext) => work(new SourceItems(readContext), storeOf(context)));
}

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
  // Two runs at once would pay for the same sessions. Nothing else waits for this lock.
  const lock = join(
    settings.home,
    "state",
    "locks",
    `${fingerprint(memoryKeyOf(run.store)).slice(0, 16)}-thinking.lock`,
  );
  return withLock(
    lock,
    { signal: monitor.signal, onWait: () => monitor.say?.("Waiting for another run to end.") },
    work,
  );
}

class ReflectionRun {
  readonly store: MemoryStore;
  readonly #most: number;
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
    this.#most = context.settings.config.reflection?.maxCandidates ?? defaultMaxCandidates;
  }

  async byRule(): Promise<ReflectionReport> {
    const { action, input, store } = this;
    const report = this.#report;
    const drafts = await withSourceItems(this.context, async (sourceItems) => {
      const chosen = selectMaterial(action, sourceItems, input);
      const concluded = concludeByRule(action, sourceItems, chosen).map((conclusion) =>
        toCandidateDraft(action, conclusion),
      );
      // Sifted before the repository is locked, since there may be thousands.
      const { admitted, refused } = await filterNewDrafts(store, sourceItems.readContext, concluded, this.#most);
      report.read = chosen.length;
      this.#drop(refused);
      return admitted;
    });
    if (report.dropped.no_room) report.stopped_by = drafts.length < this.#most ? "queue" : "candidates";
    if (input.dry_run) return { ...report, would_propose: drafts };
    await this.#offer(drafts);
    return report;
  }

  async byModel(model: LanguageModel): Promise<ReflectionReport> {
    const { action, input, context, store } = this;
    const report = this.#report;
    const limits = resolveLimits(context.settings.config.llm);
    const key = input.dry_run ? readApiKey(process.env, model) : requireApiKey(process.env, model);
    const wanted = Math.min(maxClaimsPerRequest, this.#most);
    const { sources, revisable } = await withSourceItems(context, (sourceItems) => {
      const wasRead = loadReadMarks(store, action);
      const wasRefused = loadReadMarks(store, refusalMark(action, model.name));
      const unread = selectMaterial(action, sourceItems, input).filter(
        (item) => input.session || !(wasRead(item) || wasRefused(item)),
      );
      report.unread = unread.length;
      return {
        sources: unread.slice(0, maxUnread).map(sourceItems.read),
        revisable: selectRevisable(action, sourceItems),
      };
    });
    report.model = { name: model.name, provider: model.provider, base_url: model.baseUrl, preset: model.preset };
    if (input.dry_run) report.would_send = [];
    if (sources.length === 0) return report;

    const system = buildInstructions(action, wanted, "json");
    const count = loadTokenCounter(context.settings.tokenizer);
    const summaries = revisable.filter(({ type }) => type === "entity_summary");
    const queue = new RequestQueue(sources, { ...limits, action, system, revisable, count, key }, limits.runTokens);
    for (let request = queue.next(); request; request = queue.next()) {
      // No answer is paid for that would find no place.
      if (freeQueueSlots(store) < wanted) return { ...report, stopped_by: "queue" };
      if (this.#most - report.candidates.length < wanted) return { ...report, stopped_by: "candidates" };
      report.would_send?.push({ system, user: request.user, tokens: request.tokens });
      if (!input.dry_run) {
        const outcome = await askModel(
          { model, key, limits, prompt: request, read: extractClaims },
          context.monitor,
        ).catch(this.#fail);
        if (!("answer" in outcome)) {
          this.#recover(queue, request, outcome, model);
          continue;
        }
        const checked = outcome.answer.map((claim) =>
          validateClaim(claim, { action, request, summaries, model: model.name, key }),
        );
        this.#drop(checked.filter((one) => typeof one === "string"));
        await this.#offer(checked.flatMap((one) => (typeof one === "string" ? [] : toCandidateDraft(action, one))));
        markRead(store, action, request.sources); // last: a crash before it asks again, and loses nothing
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

  /** Goes on with smaller requests, until they fit or the source that is refused stands alone. */
  #recover(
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

  async #offer(drafts: readonly CandidateDraft[]): Promise<void> {
    if (drafts.length === 0) return;
    const { candidates } = this.#report;
    await withWriteContext(this.context, {}, async (writeContext) => {
      const { admitted, refused } = await filterNewDrafts(
        writeContext.store,
        writeContext.readContext,
        drafts,
        this.#most - candidates.length,
      );
      const proposed = await propose(writeContext, admitted);
      this.#drop([...refused, ...proposed.not_proposed.map(() => "decided" as const)]);
      candidates.push(...proposed.candidates);
      return {
        result: undefined,
        message: `Propose ${proposed.candidates.map(({ id }) => id).join(", ")} by ${this.action}`,
      };
    });
  }

  #drop(causes: readonly (keyof ReflectionReport["dropped"])[]): void {
    const { dropped } = this.#report;
    for (const cause of causes) dropped[cause] = (dropped[cause] ?? 0) + 1;
  }

  readonly #fail = (error: unknown): never => {
    const proposed = this.#report.candidates.length;
    if (proposed === 0 || !(error instanceof AmsError)) throw error;
    throw new AmsError(error.code, error.message, `${error.fix} \`ams review\` has what was proposed before that.`, {
      proposed,
    });
  };
}

/** Both actions, over every project, with the presets of the host `daemon`. Returns how many candidates it added. */
export async function runScheduledReflection(context: Context, _input: object): Promise<number> {
  const { caller } = context;
  const store = storeOf(context);
  const attempt = { at: new Date().toISOString(), failures: (lastScheduledRun(store)?.failures ?? 0) + 1 };
  // A failure until it ends, so that one that is killed is not repeated at once.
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
