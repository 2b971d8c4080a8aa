import { type ErrorCode, messageOf, systemCodeOf } from "../../platform/errors.ts";
import type { ModelPrompt, ModelReply } from "./protocols.ts";

/** Why one attempt gave no answer. */
export interface ModelFailure {
  readonly code: ErrorCode;
  /** What the model did, as the end of a sentence. */
  readonly summary: string;
  /** The server's or the system's own words, which may contain secrets. */
  readonly detail?: string;
  readonly fix: string;
  readonly isRetryable: boolean;
  readonly retryAfterMs?: number;
  /** What was wrong with this prompt, if a different prompt may succeed. */
  readonly blames?: "content" | "size";
  /** How many of the prompt's tokens the server read, if it truncated the prompt. */
  readonly tokensRead?: number;
}

const transient = (summary: string, fix: string): ModelFailure => ({
  code: "MODEL_UNAVAILABLE",
  summary,
  fix,
  isRetryable: true,
});
const permanent = (summary: string, fix: string): ModelFailure => ({ ...transient(summary, fix), isRetryable: false });

export const malformedReply = transient(
  "did not answer with the JSON that was asked for",
  "Check llm.baseUrl and llm.provider, or choose a stronger model.",
);
const outOfTokens = permanent("ran out of tokens before its answer was whole", "Raise llm.replyTokens.");
export const timedOut = (seconds: number) =>
  transient(`did not answer within ${seconds} s`, "Raise llm.timeoutSeconds, or lower llm.requestTokens.");

const refused: ModelFailure = { ...permanent("refused to answer", "Choose another model for it."), blames: "content" };
const tooLong: ModelFailure = {
  ...permanent(
    "has too small a context for the prompt",
    "Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower llm.requestTokens and llm.replyTokens.",
  ),
  blames: "size",
};
const outOfQuota = permanent(
  "is out of quota or credit",
  "Check the account's plan and billing; what was not read is still to be read.",
);

// Servers use different statuses and codes for these failures, so they are recognised by their wording.
const quotaWords =
  /insufficient[_ ](quota|balance|credits?|funds)|credit balance|billing_(error|hard_limit)|exceeded_current_quota|specified \w+ usage limits|arrearage|余额不足|欠费/i;
const contentWords =
  /content[_ ](filter|policy|management|exists risk)|data_?inspection_?failed|inappropriate content|invalid_prompt|was flagged|敏感内容/i;
const sizeWords =
  /context[_ ](length|size|window|limit)|(prompt|input) is too long|range of input length|request too large/i;
const refusalWords =
  /\bI(?:['’]m| am)? (?:can['’]?t|cannot|won['’]t|will not|must decline|unable to|not able to)\b|(?:无法|不能)(?:协助|帮助|提供|回答|处理|满足|完成)/i;

/**
 * Ollama truncates a prompt to its context size, or to half of that plus a token or two, and shows this only in its
 * token count. Context sizes are powers of two. At any other count only a wide gap shows truncation, because every
 * model has its own tokenizer.
 */
function wasTruncated({ tokens }: ModelPrompt, tokensRead = 0): boolean {
  const fillsContext = tokensRead >= 1000 && Math.abs(tokensRead - 2 ** Math.round(Math.log2(tokensRead))) <= 4;
  return fillsContext ? tokensRead < 1.3 * tokens : tokensRead >= 256 && tokensRead < 0.6 * tokens;
}

/** Returns the failure that makes a reply unusable even if it can be parsed. */
export function checkReply({ text, stop, promptTokens }: ModelReply, prompt: ModelPrompt): ModelFailure | undefined {
  if (stop === "refusal") return { ...refused, detail: text };
  if (!wasTruncated(prompt, promptTokens)) return stop === "context" ? tooLong : undefined;
  return { ...tooLong, tokensRead: promptTokens, detail: `it cut the prompt to ${promptTokens} tokens` };
}

export function classifyUnreadableReply({ text, stop }: ModelReply): ModelFailure {
  if (stop === "length") return outOfTokens;
  const answer = text.split("</think>").at(-1)?.trim() ?? "";
  return { ...(refusalWords.test(answer.slice(0, 300)) ? refused : malformedReply), detail: answer };
}

/** Classifies an error from the OpenAI or the Anthropic library. */
export function classifyError(error: unknown): ModelFailure {
  if (error instanceof SyntaxError) return malformedReply;
  const { status, headers, error: body } = error as { status?: number; headers?: Headers; error?: unknown };
  if (status === undefined)
    return {
      ...transient("could not be reached", "Check llm.baseUrl, the network and HTTPS_PROXY."),
      detail: rootCauseOf(error),
    };
  const errorText = `${messageOf(error)} ${JSON.stringify(body)}`;
  // An authentication error may quote part of the key, which the secret scan would not recognise.
  const detail = status === 401 || status === 403 ? undefined : messageOf(error).replace(/^\d+ /, "");
  if (status === 402 || quotaWords.test(errorText)) return { ...outOfQuota, detail };
  if (contentWords.test(errorText)) return { ...refused, detail };
  if (status === 413 || sizeWords.test(errorText)) return { ...tooLong, detail };
  if (status === 401 || status === 403)
    return permanent(`refused the key (${status})`, "Check the key, and that llm.apiKeyEnv names its variable.");
  if (status < 400) return permanent(`answered with a redirect (${status})`, "Set llm.baseUrl to the final address.");
  const serverInfo = { detail, retryAfterMs: parseRetryAfterMs(headers) };
  const tryLater = "Try again later; what was not read is still to be read.";
  if (status === 429)
    return { ...transient("is limiting requests (429)", tryLater), ...serverInfo, code: "RATE_LIMITED" };
  if (status === 408 || status >= 500) return { ...transient(`failed (${status})`, tryLater), ...serverInfo };
  return { ...permanent(`refused the request (${status})`, "Check the model's name and llm.baseUrl."), ...serverInfo };
}

function rootCauseOf(error: unknown): string {
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : messageOf(error) || systemCodeOf(error);
}

/** The Retry-After header holds either seconds or a date. */
function parseRetryAfterMs(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after") ?? "";
  const waitMs = /^\d+(\.\d+)?$/.test(value) ? 1000 * Number(value) : Date.parse(value) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}
