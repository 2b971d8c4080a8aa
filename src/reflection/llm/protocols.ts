import { sum } from "es-toolkit";
import * as z from "zod";
import type { Provider } from "../../config/files/llm-config.ts";
import { openDispatcher } from "../../platform/http.ts";
import type { LanguageModel, ModelLimits } from "./model.ts";

// Calls the OpenAI and Anthropic APIs through their libraries, over a transport that controls what is sent.

export interface ModelPrompt {
  readonly system: string;
  readonly user: string;
  /** The tokens of both parts, by AMS's tokenizer. */
  readonly tokens: number;
}

export interface ModelReply {
  readonly text: string;
  /** Why the reply ended early, if it did. */
  readonly stop?: "length" | "refusal" | "context";
  /** How much of the prompt the server says that it read. */
  readonly promptTokens?: number;
}

/** Sends one prompt. The result is undefined if the response does not follow the protocol. */
export type CompleteFn = (prompt: ModelPrompt, signal: AbortSignal) => Promise<ModelReply | undefined>;

type Protocol = (model: LanguageModel, transport: ModelTransport, limits: ModelLimits) => Promise<CompleteFn>;

/**
 * The placeholder key stops a library from looking for the user's own. The libraries' retries are off, because they
 * wait as long as a server asks.
 */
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

const ContentParts = z.array(
  z.object({ type: z.string().optional(), text: z.unknown().optional(), refusal: z.string().nullish() }),
);
const tokenCount = z.number().optional().catch(undefined);

/** Leaves out the parts that hold the model's reasoning. */
function joinTextParts(parts: z.infer<typeof ContentParts>): string {
  return parts
    .map(({ type = "text", text }) => (/^(output_)?text$/.test(type) && typeof text === "string" ? text : ""))
    .join("");
}

const ChatCompletion = z.object({
  choices: z.array(
    z.object({
      message: z
        .object({ content: z.union([z.string(), ContentParts]).nullish(), refusal: z.string().nullish() })
        .nullish(),
      finish_reason: z.string().nullish(),
    }),
  ),
  usage: z.object({ prompt_tokens: tokenCount }).nullish(),
});

/** A gateway that fails after sending its headers reports the error in a body with the status 200. */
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
  const parts: z.infer<typeof ContentParts> = typeof content === "string" ? [{ text: content }] : content;
  const refusal = choice.message?.refusal || parts.find((part) => part.refusal)?.refusal;
  if (refusal) return { text: refusal, stop: "refusal" };
  return {
    text: joinTextParts(parts),
    stop: stopReasons.get(choice.finish_reason),
    promptTokens: usage?.prompt_tokens,
  };
}

const openai: Protocol = async (model, transport, limits) => {
  const { OpenAI, BadRequestError } = await import("openai");
  const client = new OpenAI(clientOptions(model, transport, limits));
  // Compatible servers know only the older name of this parameter, while OpenAI's newer models refuse it.
  let limitName = "max_tokens";
  const complete: CompleteFn = async (prompt, signal) => {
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

const AnthropicMessage = z.object({
  content: ContentParts,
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
    const { data } = AnthropicMessage.safeParse(await client.messages.create(body, { signal }));
    const promptTokens = sum(Object.values(data?.usage ?? {}).map((tokens) => tokens ?? 0));
    return data && { text: joinTextParts(data.content), stop: stopReasons.get(data.stop_reason), promptTokens };
  };
};

export const protocols: Record<Provider, Protocol> = { openai, anthropic };

interface ModelTransport {
  readonly fetch: typeof globalThis.fetch;
  close(): Promise<void>;
}

const maxReplyBytes = 4 * 1024 * 1024;
/** Other headers are dropped: the libraries add facts about this machine, and headers meant for other programs. */
const forwardedHeaders = ["accept", "content-type", "user-agent", "anthropic-version"];

/** The transport adds the key, so that no library holds it. Redirects are not followed, so the key cannot leak. */
export async function openTransport({ provider }: LanguageModel, key: string): Promise<ModelTransport> {
  const { fetch } = await import("undici");
  const dispatcher = await openDispatcher({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: maxReplyBytes });
  const credential = provider === "openai" ? { authorization: `Bearer ${key}` } : { "x-api-key": key };
  return {
    async fetch(url, { method, body, signal, headers: libraryHeaders } = {}) {
      const forwarded = [...new Headers(libraryHeaders)].filter(([name]) => forwardedHeaders.includes(name));
      const headers = [...forwarded, ...(key ? Object.entries(credential) : [])];
      const init = { method, body: String(body), signal, headers, dispatcher };
      const response = await fetch(String(url), { ...init, redirect: "manual" });
      // The body is read here, so that one that stalls or breaks off fails like a lost connection.
      const text = await response.text();
      return new Response(text || null, { status: response.status, headers: [...response.headers] });
    },
    close: () => dispatcher.destroy(),
  };
}
