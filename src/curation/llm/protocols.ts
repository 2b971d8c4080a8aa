import * as z from "zod";
import type { Provider } from "../../config/llm-config.ts";
import { sum } from "../../platform/collections.ts";
import type { Limits, Model } from "./choice.ts";
import type { Transport } from "./transport.ts";

export interface Prompt {
  readonly system: string;
  readonly user: string;
  /** Of both, by AMS's tokenizer. */
  readonly tokens: number;
}

export interface Reply {
  readonly text: string;
  /** Why it ended before the answer was whole. */
  readonly stop?: "length" | "refusal" | "context";
  /** How much of the prompt the server says that it read. */
  readonly promptTokens?: number;
}

/** Undefined if what came back is not the protocol's. */
export type Complete = (prompt: Prompt, signal: AbortSignal) => Promise<Reply | undefined>;

type Protocol = (model: Model, transport: Transport, limits: Limits) => Promise<Complete>;

/** With no key of its own, a library looks for the user's. Its retries are off: they wait as long as a server asks. */
const optionsFor = ({ baseUrl }: Model, { fetch }: Transport, { timeoutSeconds }: Limits) =>
  ({
    baseURL: baseUrl,
    apiKey: "added by the transport",
    fetch,
    maxRetries: 0,
    timeout: Math.ceil(2000 * timeoutSeconds),
    logLevel: "off",
  }) as const;

const stops = new Map<unknown, Reply["stop"]>([
  ["length", "length"],
  ["max_tokens", "length"],
  ["content_filter", "refusal"],
  ["sensitive", "refusal"],
  ["refusal", "refusal"],
  ["model_context_window_exceeded", "context"],
]);

const Parts = z.array(
  z.object({ type: z.string().optional(), text: z.unknown().optional(), refusal: z.string().nullish() }),
);
const count = z.number().optional().catch(undefined);

/** Less the parts that hold the model's thoughts. */
function textOf(parts: z.infer<typeof Parts>): string {
  return parts
    .map(({ type = "text", text }) => (/^(output_)?text$/.test(type) && typeof text === "string" ? text : ""))
    .join("");
}

const ChatCompletion = z.object({
  choices: z.array(
    z.object({
      message: z.object({ content: z.union([z.string(), Parts]).nullish(), refusal: z.string().nullish() }).nullish(),
      finish_reason: z.string().nullish(),
    }),
  ),
  usage: z.object({ prompt_tokens: count }).nullish(),
});

/** Gateways send an error that comes after their headers with the status 200. */
const LateError = z.object({ error: z.looseObject({ message: z.string(), code: z.unknown().optional() }) });

function replyIn(completion: unknown): Reply | undefined {
  const { error } = LateError.safeParse(completion).data ?? {};
  if (error) {
    const status = typeof error.code === "number" && error.code >= 400 && error.code < 600 ? error.code : 500;
    throw Object.assign(new Error(error.message), { status, error });
  }
  const { choices: [choice] = [], usage } = ChatCompletion.safeParse(completion).data ?? {};
  if (!choice) return undefined;
  const content = choice.message?.content ?? "";
  const parts: z.infer<typeof Parts> = typeof content === "string" ? [{ text: content }] : content;
  const refusal = choice.message?.refusal || parts.find((part) => part.refusal)?.refusal;
  if (refusal) return { text: refusal, stop: "refusal" };
  return { text: textOf(parts), stop: stops.get(choice.finish_reason), promptTokens: usage?.prompt_tokens };
}

const openai: Protocol = async (model, transport, limits) => {
  const { OpenAI, BadRequestError } = await import("openai");
  const client = new OpenAI(optionsFor(model, transport, limits));
  // Compatible servers know the older name, and OpenAI's newer models refuse it.
  let limitName = "max_tokens";
  const complete: Complete = async (prompt, signal) => {
    const messages = [
      { role: "system" as const, content: prompt.system },
      { role: "user" as const, content: prompt.user },
    ];
    try {
      const body = { model: model.name, messages, [limitName]: limits.replyTokens };
      return replyIn(await client.chat.completions.create(body, { signal }));
    } catch (error) {
      const newerName = "max_completion_tokens";
      if (!(error instanceof BadRequestError && error.message.includes(newerName)) || limitName === newerName)
        throw error;
      limitName = newerName;
      return complete(prompt, signal);
    }
  };
  return complete;
};

const Message = z.object({
  content: Parts,
  stop_reason: z.string().nullish(),
  usage: z
    .object({ input_tokens: count, cache_read_input_tokens: count, cache_creation_input_tokens: count })
    .nullish(),
});

const anthropic: Protocol = async (model, transport, limits) => {
  const { Anthropic } = await import("@anthropic-ai/sdk");
  const client = new Anthropic({ ...optionsFor(model, transport, limits), openTelemetry: false });
  return async ({ system, user }, signal) => {
    const messages = [{ role: "user" as const, content: user }];
    const body = { model: model.name, system, messages, max_tokens: limits.replyTokens };
    const { data } = Message.safeParse(await client.messages.create(body, { signal }));
    const promptTokens = sum(Object.values(data?.usage ?? {}).map((tokens) => tokens ?? 0));
    return data && { text: textOf(data.content), stop: stops.get(data.stop_reason), promptTokens };
  };
};

export const protocols: Record<Provider, Protocol> = { openai, anthropic };
