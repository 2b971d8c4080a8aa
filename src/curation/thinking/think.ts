import { join } from "node:path";
import type { ThinkingAction } from "../../config/llm-config.ts";
import { memoryKeyOf } from "../../importing/chats/cursors.ts";
import { storeOf } from "../../operations/context.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { fingerprint } from "../../platform/hash.ts";
import { withLock } from "../../platform/lock.ts";
import { type Draft, propose } from "../../review/propose.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { tokenCounter } from "../../text/tokens.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { withWriteContext } from "../../transactions/write-context.ts";
import { admit, placesInQueue } from "../distilling/admission.ts";
import { concludeByRule } from "../distilling/by-rule.ts";
import { checkClaim, claimsIn } from "../distilling/claims.ts";
import { draftOf } from "../distilling/drafts.ts";
import { instructionsFor } from "../distilling/instructions.ts";
import { materialFor, revisableFor } from "../distilling/material.ts";
import { markRead, refusalOf, wasReadBy } from "../distilling/read-marks.ts";
import { RequestQueue } from "../distilling/request-queue.ts";
import type { Request } from "../distilling/requests.ts";
import { Sources } from "../distilling/sources.ts";
import { ask, type Rejection } from "../llm/ask.ts";
import { chooseModel, limitsOf, type Model } from "../llm/choice.ts";
import { keyIn, requireKey } from "../llm/key.ts";
import type { ThinkingInput, ThinkingReport } from "../reflection-operations.ts";

const [defaultMostCandidates, claimsARequest, maxUnread] = [10, 5, 2000];

export function withSources<T>(
  context: Context,
  work: (all: Sources, store: MemoryStore) => T | Promise<T>,
): Promise<T> {
  return withReadContext(context, (readContext) => work(new Sources(readContext), storeOf(context)));
}

export function listMaterial(action: ThinkingAction, input: ThinkingInput, context: Context) {
  return withSources(context, (all, store) => {
    const wasRead = wasReadBy(store, action);
    const items = materialFor(action, all, input);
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

export async function think(action: ThinkingAction, input: ThinkingInput, context: Context): Promise<ThinkingReport> {
  const { settings, caller, monitor } = context;
  const occasion = { action, preset: input.preset, host: input.host, agent: caller.agent };
  const model = input.llm ? chooseModel(settings.config.llm, occasion, process.env) : undefined;
  const run = new Run(action, input, context);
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

class Run {
  readonly store: MemoryStore;
  readonly #most: number;
  readonly #report: ThinkingReport = {
    model: null,
    read: 0,
    unread: 0,
    requests: 0,
    input_tokens: 0,
    candidates: [],
    dropped: {},
  };

  constructor(
    private readonly action: ThinkingAction,
    private readonly input: ThinkingInput,
    private readonly context: Context,
  ) {
    this.store = storeOf(context);
    this.#most = context.settings.config.reflection?.maxCandidates ?? defaultMostCandidates;
  }

  async byRule(): Promise<ThinkingReport> {
    const { action, input, store } = this;
    const report = this.#report;
    const drafts = await withSources(this.context, async (all) => {
      const chosen = materialFor(action, all, input);
      const concluded = concludeByRule(action, all, chosen).map((conclusion) => draftOf(action, conclusion));
      // Sifted before the repository is locked, since there may be thousands.
      const { admitted, refused } = await admit(store, all.readContext, concluded, this.#most);
      report.read = chosen.length;
      this.#drop(refused);
      return admitted;
    });
    if (report.dropped.no_room) report.stopped_by = drafts.length < this.#most ? "queue" : "candidates";
    if (input.dry_run) return { ...report, would_propose: drafts };
    await this.#offer(drafts);
    return report;
  }

  async byModel(model: Model): Promise<ThinkingReport> {
    const { action, input, context, store } = this;
    const report = this.#report;
    const limits = limitsOf(context.settings.config.llm);
    const key = input.dry_run ? keyIn(process.env, model) : requireKey(process.env, model);
    const wanted = Math.min(claimsARequest, this.#most);
    const { sources, revisable } = await withSources(context, (all) => {
      const wasRead = wasReadBy(store, action);
      const wasRefused = wasReadBy(store, refusalOf(action, model.name));
      const unread = materialFor(action, all, input).filter(
        (item) => input.session || !(wasRead(item) || wasRefused(item)),
      );
      report.unread = unread.length;
      return { sources: unread.slice(0, maxUnread).map(all.read), revisable: revisableFor(action, all) };
    });
    report.model = { name: model.name, provider: model.provider, base_url: model.baseUrl, preset: model.preset };
    if (input.dry_run) report.would_send = [];
    if (sources.length === 0) return report;

    const system = instructionsFor(action, wanted, "json");
    const count = tokenCounter(context.settings.tokenizer);
    const summaries = revisable.filter(({ type }) => type === "entity_summary");
    const queue = new RequestQueue(sources, { ...limits, action, system, revisable, count, key }, limits.runTokens);
    for (let request = queue.next(); request; request = queue.next()) {
      // No answer is paid for that would find no place.
      if (placesInQueue(store) < wanted) return { ...report, stopped_by: "queue" };
      if (this.#most - report.candidates.length < wanted) return { ...report, stopped_by: "candidates" };
      report.would_send?.push({ system, user: request.user, tokens: request.tokens });
      if (!input.dry_run) {
        const outcome = await ask({ model, key, limits, prompt: request, read: claimsIn }, context.monitor).catch(
          this.#fail,
        );
        if (!("answer" in outcome)) {
          this.#recover(queue, request, outcome, model);
          continue;
        }
        const checked = outcome.answer.map((claim) =>
          checkClaim(claim, { action, request, summaries, model: model.name, key }),
        );
        this.#drop(checked.filter((one) => typeof one === "string"));
        await this.#offer(checked.flatMap((one) => (typeof one === "string" ? [] : draftOf(action, one))));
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
  #recover(queue: RequestQueue, request: Request, { blames, fitted, error }: Rejection, model: Model): void {
    const report = this.#report;
    report.requests++;
    report.input_tokens += request.tokens;
    if (blames === "size") {
      if (!queue.shrink(Math.min(request.tokens, fitted ?? request.tokens))) this.#fail(error);
      this.context.monitor.say?.(`${error.message} Sending less at a time. ${error.fix}`);
    } else if (!queue.split(request)) {
      markRead(this.store, refusalOf(this.action, model.name), request.sources);
      queue.finish(request);
      report.unread -= request.sources.length;
      report.refused = [...(report.refused ?? []), ...request.sources.map(({ id }) => ({ id, reason: error.message }))];
    }
  }

  async #offer(drafts: readonly Draft[]): Promise<void> {
    if (drafts.length === 0) return;
    const { candidates } = this.#report;
    await withWriteContext(this.context, {}, async (writeContext) => {
      const { admitted, refused } = await admit(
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

  #drop(causes: readonly (keyof ThinkingReport["dropped"])[]): void {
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
