import { setTimeout as sleep } from "node:timers/promises";
import { shortened } from "../../importing/chats/gists.ts";
import { backOffMs } from "../../platform/debounce.ts";
import { AmsError } from "../../platform/errors.ts";
import type { Monitor } from "../../platform/progress.ts";
import { screen } from "../../text/screen.ts";
import type { Limits, Model } from "./choice.ts";
import { withoutKey } from "./key.ts";
import { type Complete, type Prompt, protocols } from "./protocols.ts";
import { faultOf, malformed, type Setback, setbackOf, setbackOfUnreadable, tooSlow } from "./setbacks.ts";
import { openTransport } from "./transport.ts";

export interface Question<Answer> {
  readonly model: Model;
  readonly key: string;
  readonly limits: Limits;
  readonly prompt: Prompt;
  /** Undefined if the text is no answer. */
  readonly read: (text: string) => Answer | undefined;
}

const [firstWaitMs, longestWaitMs] = [500, 60_000];

/** The model would not or could not take this prompt, and may take another. */
export interface Rejection extends Pick<Setback, "blames" | "fitted"> {
  readonly error: AmsError;
}

/** Tries again after whatever may pass, at most `limits.retries` times. */
export async function ask<Answer>(
  question: Question<Answer>,
  monitor: Monitor,
): Promise<{ answer: Answer } | Rejection> {
  const { model, key, limits } = question;
  const transport = await openTransport(model, key);
  try {
    const complete = await protocols[model.provider](model, transport, limits);
    for (let attempts = 1; ; attempts++) {
      const outcome = await attempt(complete, question, monitor.signal);
      monitor.signal?.throwIfAborted();
      if ("answer" in outcome) return outcome;
      const { blames, fitted } = outcome;
      if (blames) return { blames, fitted, error: errorOf(outcome, question, attempts) };
      const waitMs = outcome.retryAfterMs ?? Math.min(longestWaitMs, backOffMs(firstWaitMs, attempts));
      if (!outcome.mayPass || attempts > limits.retries || waitMs > longestWaitMs)
        throw errorOf(outcome, question, attempts);
      monitor.say?.(`${model.name} ${outcome.what}; trying again.`);
      await sleep(waitMs, undefined, { signal: monitor.signal }).catch(() => monitor.signal?.throwIfAborted());
    }
  } finally {
    await transport.close();
  }
}

async function attempt<Answer>(
  complete: Complete,
  { prompt, limits, read }: Question<Answer>,
  stop: AbortSignal | undefined,
): Promise<{ answer: Answer } | Setback> {
  const deadline = AbortSignal.timeout(Math.ceil(1000 * limits.timeoutSeconds));
  try {
    const reply = await complete(prompt, stop ? AbortSignal.any([stop, deadline]) : deadline);
    if (!reply) return malformed;
    const fault = faultOf(reply, prompt);
    if (fault) return fault;
    const answer = read(reply.text);
    return answer === undefined ? setbackOfUnreadable(reply) : { answer };
  } catch (error) {
    return deadline.aborted ? tooSlow(limits.timeoutSeconds) : setbackOf(error);
  }
}

function errorOf({ code, what, detail, fix }: Setback, { model, key }: Question<unknown>, attempts: number): AmsError {
  const tried = attempts > 1 ? `, in ${attempts} attempts` : "";
  const said = detail ? `: ${shortened(screen(withoutKey(detail, key)).text, 200)}` : ".";
  return new AmsError(code, `The model ${model.name} at ${new URL(model.baseUrl).host} ${what}${tried}${said}`, fix);
}
