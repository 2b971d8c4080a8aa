import { type ErrorCode, messageOf, systemCodeOf } from "../../platform/errors.ts";
import type { ModelPrompt, ModelReply } from "./protocols.ts";

/** Why one attempt gave no answer. */
export interface ModelFailure {
  readonly code: ErrorCode;
  /** What the model did, as the end of a sentence. */
  readonly summary: string;
  /** In the server's or the system's own words, which may hold anything. */
  readonly detail?: string;
  readonly fix: string;
  /** Another attempt may go better. */
  readonly isRetryable: boolean;
  readonly retryAfterMs?: number;
  /** The fault is in this prompt, so that another may be answered. */
  readonly blames?: "content" | "size";
  /** How many of the prompt's tokens the server read, if it cut the prompt. */
  readonly tokensRead?: number;
}

const transient = (what: string, fix: string): ModelFailure => ({
  code: "MODEL_UNAVAILABLE",
  summary: what,
  fix,
  isRetryable: true,
});
const permanent = (what: string, fix: string): ModelFailure => ({ ...transient(what, fix), isRetryable: false });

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

// Servers agree on no status or code for these, only on their words.
const quotaWords =
  /insufficient[_ ](quota|balance|credits?|funds)|credit balance|billing_(error|hard_limit)|exceeded_current_quota|specified \w+ usage limits|arrearage|余额不足|欠费/i;
const contentWords =
  /content[_ ](filter|policy|management|exists risk)|data_?inspection_?failed|inappropriate content|invalid_prompt|was flagged|敏感内容/i;
const sizeWords =
  /context[_ ](length|size|window|limit)|(prompt|input) is too long|range of input length|request too large/i;
const refusalWords =
  /\bI(?:['’]m| am)? (?:can['’]?t|cannot|won['’]t|will not|must decline|unable to|not able to)\b|(?:无法|不能)(?:协助|帮助|提供|回答|处理|满足|完成)/i;

/**
 * Ollama cuts a prompt to its context, or to half of it and a token or two, and says so only by its count. Contexts
 * are powers of two. Otherwise only a wide gap shows a cut, since every model counts in its own tokens.
 */
function wasTruncated({ tokens }: ModelPrompt, read = 0): boolean {
  const fillsContext = read >= 1000 && Math.abs(read - 2 ** Math.round(Math.log2(read))) <= 4;
  return fillsContext ? read < 1.3 * tokens : read >= 256 && read < 0.6 * tokens;
}

/** What makes a reply unfit even if it can be read. */
export function checkReply({ text, stop, promptTokens }: ModelReply, prompt: ModelPrompt): ModelFailure | undefined {
  if (stop === "refusal") return { ...refused, detail: text };
  if (!wasTruncated(prompt, promptTokens)) return stop === "context" ? tooLong : undefined;
  return { ...tooLong, tokensRead: promptTokens, detail: `it cut the prompt to ${promptTokens} tokens` };
}

/** Why a reply holds no answer. */
export function classifyUnreadableReply({ text, stop }: ModelReply): ModelFailure {
  if (stop === "length") return outOfTokens;
  const said = text.split("</think>").at(-1)?.trim() ?? "";
  return { ...(refusalWords.test(said.slice(0, 300)) ? refused : malformedReply), detail: said };
}

/** Of whatever either library throws. */
export function classifyError(error: unknown): ModelFailure {
  if (error instanceof SyntaxError) return malformedReply;
  const { status, headers, error: body } = error as { status?: number; headers?: Headers; error?: unknown };
  if (status === undefined)
    return {
      ...transient("could not be reached", "Check llm.baseUrl, the network and HTTPS_PROXY."),
      detail: rootCauseOf(error),
    };
  const words = `${messageOf(error)} ${JSON.stringify(body)}`;
  // A refusal may quote part of the key, which no scan would know.
  const detail = status === 401 || status === 403 ? undefined : messageOf(error).replace(/^\d+ /, "");
  if (status === 402 || quotaWords.test(words)) return { ...outOfQuota, detail };
  if (contentWords.test(words)) return { ...refused, detail };
  if (status === 413 || sizeWords.test(words)) return { ...tooLong, detail };
  if (status === 401 || status === 403)
    return permanent(`refused the key (${status})`, "Check the key, and that llm.apiKeyEnv names its variable.");
  if (status < 400) return permanent(`answered with a redirect (${status})`, "Set llm.baseUrl to the final address.");
  const said = { detail, retryAfterMs: parseRetryAfterMs(headers) };
  const later = "Try again later; what was not read is still to be read.";
  if (status === 429) return { ...transient("is limiting requests (429)", later), ...said, code: "RATE_LIMITED" };
  if (status === 408 || status >= 500) return { ...transient(`failed (${status})`, later), ...said };
  return { ...permanent(`refused the request (${status})`, "Check the model's name and llm.baseUrl."), ...said };
}

function rootCauseOf(error: unknown): string {
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : messageOf(error) || systemCodeOf(error);
}

/** In seconds, or as a date. */
function parseRetryAfterMs(headers: Headers | undefined): number | undefined {
  const written = headers?.get("retry-after") ?? "";
  const waitMs = /^\d+(\.\d+)?$/.test(written) ? 1000 * Number(written) : Date.parse(written) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}
