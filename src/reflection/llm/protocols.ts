import { sum } from "es-toolkit";
import * as z from "zod";
import type { Provider } from "../../config/files/llm-config.ts";
import { openDispatcher } from "../../platform/http.ts";
import type { LanguageModel, ModelLimits } from "./model.ts";

export interface ModelPrompt {
  readonly system: string;
  readonly user: string;
  /** Of both, by AMS's tokenizer. */
  readonly tokens: number;
}

export interface ModelReply {
  readonly text: string;
  /** Why it ended before the answer was whole. */
  readonly stop?: "length" | "refusal" | "context";
  /** How much of the prompt the server says that it read. */
  readonly promptTokens?: number;
}

/** Undefined if what came back is not the protocol's. */
export type Complete = (prompt: ModelPrompt, signal: AbortSignal) => Promise<ModelReply | undefined>;

type Protocol = (model: LanguageModel, transport: ModelTransport, limits: ModelLimits) => Promise<Complete>;

/** With no key of its own, a library looks for the user's. Its retries are off: they wait as long as a server asks. */
const clientOptions = ({ baseUrl }: LanguageModel, { fetch }: ModelTransport, { timeoutSeconds }: ModelLimits) =>
  ({
    baseURL: baseUrl,
    apiKey: "added by the transport",
    fetch,
    maxRetries: 0,
    timeout: Math.ceil(2000 * timeoutSeconds),
    logLevel: "off",
  }) as const;

const stopReasons = new Map<unknown, ModelReply["stop"]>([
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
const tokenCount = z.number().optional().catch(undefined);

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
  usage: z.object({ prompt_tokens: tokenCount }).nullish(),
});

/** Gateways send an error that comes after their headers with the status 200. */
const LateError = z.object({ error: z.looseObject({ message: z.string(), code: z.unknown().optional() }) });

function parseCompletion(completion: unknown): ModelReply | undefined {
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
  return { text: textOf(parts), stop: stopReasons.get(choice.finish_reason), promptTokens: usage?.prompt_tokens };
}

const openai: Protocol = async (model, transport, limits) => {
  const { OpenAI, BadRequestError } = await import("openai");
  const client = new OpenAI(clientOptions(model, transport, limits));
  // Compatible servers know the older name, and OpenAI's newer models refuse it.
  let limitName = "max_tokens";
  const complete: Complete = async (prompt, signal) => {
    const messages = [
      { role: "system" as const, content: prompt.system },
      { role: "user" as const, content: prompt.user },
    ];
    try {
      const body = { model: model.name, messages, [limitName]: limits.replyTokens };
      return parseCompletion(await client.chat.completions.create(body, { signal }));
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
    .object({ input_tokens: tokenCount, cache_read_input_tokens: tokenCount, cache_creation_input_tokens: tokenCount })
    .nullish(),
});

const anthropic: Protocol = async (model, transport, limits) => {
  const { Anthropic } = await import("@anthropic-ai/sdk");
  const client = new Anthropic({ ...clientOptions(model, transport, limits), openTelemetry: false });
  return async ({ system, user }, signal) => {
    const messages = [{ role: "user" as const, content: user }];
    const body = { model: model.name, system, messages, max_tokens: limits.replyTokens };
    const { data } = Message.safeParse(await client.messages.create(body, { signal }));
    const promptTokens = sum(Object.values(data?.usage ?? {}).map((tokens) => tokens ?? 0));
    return data && { text: textOf(data.content), stop: stopReasons.get(data.stop_reason), promptTokens };
  };
};

export const protocols: Record<Provider, Protocol> = { openai, anthropic };

export interface ModelTransport {
  readonly fetch: typeof globalThis.fetch;
  close(): Promise<void>;
}

const maxReplyBytes = 4 * 1024 * 1024;
/** The libraries would add facts about this machine, and whatever headers the environment has for other programs. */
const forwardedHeaders = ["accept", "content-type", "user-agent", "anthropic-version"];

/** The key is added here, so no library ever holds it, and it follows no redirect. */
export async function openTransport({ provider }: LanguageModel, key: string): Promise<ModelTransport> {
  const { fetch } = await import("undici");
  const dispatcher = await openDispatcher({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: maxReplyBytes });
  const credential = provider === "openai" ? { authorization: `Bearer ${key}` } : { "x-api-key": key };
  return {
    async fetch(url, { method, body, signal, headers: given } = {}) {
      const kept = [...new Headers(given)].filter(([name]) => forwardedHeaders.includes(name));
      const headers = [...kept, ...(key ? Object.entries(credential) : [])];
      const init = { method, body: String(body), signal, headers, dispatcher };
      const response = await fetch(String(url), { ...init, redirect: "manual" });
      // Read whole, so that a body that stalls or breaks off fails as a connection does.
      const text = await response.text();
      return new Response(text || null, { status: response.status, headers: [...response.headers] });
    },
    close: () => dispatcher.destroy(),
  };
}
