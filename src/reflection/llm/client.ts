import { setTimeout as sleep } from "node:timers/promises";
import { shorten } from "../../importing/chats/excerpts.ts";
import { backOffMs } from "../../platform/async.ts";
import { AmsError } from "../../platform/errors.ts";
import type { Monitor } from "../../platform/progress.ts";
import { screen } from "../../text/secrets/screen.ts";
import {
  checkReply,
  classifyError,
  classifyUnreadableReply,
  type ModelFailure,
  malformedReply,
  timedOut,
} from "./failures.ts";
import { type LanguageModel, type ModelLimits, redactApiKey } from "./model.ts";
import { type CompleteFn, type ModelPrompt, openTransport, protocols } from "./protocols.ts";

interface ModelQuery<Answer> {
  readonly model: LanguageModel;
  readonly key: string;
  readonly limits: ModelLimits;
  readonly prompt: ModelPrompt;
  /** Parses the reply's text, and returns undefined if it holds no answer. */
  readonly read: (text: string) => Answer | undefined;
}

const firstWaitMs = 500;
const maxWaitMs = 60_000;

/** The model would not or could not take this prompt, but may take another. */
export interface PromptRejection extends Pick<ModelFailure, "blames" | "tokensRead"> {
  readonly error: AmsError;
}

/** Sends the prompt, and retries a transient failure at most `limits.retries` times. */
export async function askModel<Answer>(
  query: ModelQuery<Answer>,
  monitor: Monitor,
): Promise<{ answer: Answer } | PromptRejection> {
  const { model, key, limits } = query;
  const transport = await openTransport(model, key);
  try {
    const complete = await protocols[model.provider](model, transport, limits);
    for (let attempts = 1; ; attempts++) {
      const outcome = await attemptOnce(complete, query, monitor.signal);
      monitor.signal?.throwIfAborted();
      if ("answer" in outcome) return outcome;
      const { blames, tokensRead } = outcome;
      if (blames) return { blames, tokensRead, error: toModelError(outcome, query, attempts) };
      const waitMs = outcome.retryAfterMs ?? Math.min(maxWaitMs, backOffMs(firstWaitMs, attempts));
      if (!outcome.isRetryable || attempts > limits.retries || waitMs > maxWaitMs)
        throw toModelError(outcome, query, attempts);
      monitor.say?.(`${model.name} ${outcome.summary}; trying again.`);
      await sleep(waitMs, undefined, { signal: monitor.signal }).catch(() => monitor.signal?.throwIfAborted());
    }
  } finally {
    await transport.close();
  }
}

async function attemptOnce<Answer>(
  complete: CompleteFn,
  { prompt, limits, read }: ModelQuery<Answer>,
  stop: AbortSignal | undefined,
): Promise<{ answer: Answer } | ModelFailure> {
  const deadline = AbortSignal.timeout(Math.ceil(1000 * limits.timeoutSeconds));
  try {
    const reply = await complete(prompt, stop ? AbortSignal.any([stop, deadline]) : deadline);
    if (!reply) return malformedReply;
    const failure = checkReply(reply, prompt);
    if (failure) return failure;
    const answer = read(reply.text);
    return answer === undefined ? classifyUnreadableReply(reply) : { answer };
  } catch (error) {
    return deadline.aborted ? timedOut(limits.timeoutSeconds) : classifyError(error);
  }
}

function toModelError(
  { code, summary, detail, fix }: ModelFailure,
  { model, key }: ModelQuery<unknown>,
  attempts: number,
): AmsError {
  const attemptsNote = attempts > 1 ? `, in ${attempts} attempts` : "";
  const ending = detail ? `: ${shorten(screen(redactApiKey(detail, key)).text, 200)}` : ".";
  return new AmsError(
    code,
    `The model ${model.name} at ${new URL(model.baseUrl).host} ${summary}${attemptsNote}${ending}`,
    fix,
  );
}
