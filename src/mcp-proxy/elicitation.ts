import { parseErrorReply, parseJsonObject } from "../daemon-client/request.ts";
import { isRecord } from "../platform/collections.ts";
import { randomId, sha256 } from "../platform/hash.ts";

// MCP elicitation, shared by the stdio bridge and the daemon's HTTP route. A call that needs a person is first refused,
// with the question to ask. If the person accepts, the call is repeated, so no lock is held while the person thinks.

type Message = Record<string, unknown>;
type Outcome = "accepted" | "declined" | "unanswered";

/**
 * This key of a call's `_meta` holds the hash of the accepted question. A client can write `_meta`, but its model
 * cannot.
 */
export const acceptedKey = "ams/accepted";

/** Proxies and HTTP clients drop a silent response after five minutes. */
const defaultTimeoutMs = 4 * 60_000;

/** The form has a field, because a client that skips its prompts may accept an empty form without showing it. */
const requestedSchema = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "This is my decision", default: true } },
};

/** Whether the parameters of an `initialize` declare that the client can show a form. */
export function declaresElicitation(params: unknown): boolean {
  const { elicitation } = Object(Object(params).capabilities);
  return isRecord(elicitation) && ("form" in elicitation || !("url" in elicitation));
}

/** Returns the question in a tool call's response, if the call was refused because it needs a person. */
export function findQuestion(response: string): string | undefined {
  if (!response.includes('"isError":true')) return undefined;
  const { isError, content } = Object(parseJsonObject(response)?.result);
  const error = isError ? parseErrorReply(content?.[0]?.text) : undefined;
  const question = error?.code === "PERSON_REQUIRED" && error.details?.question;
  return typeof question === "string" ? question : undefined;
}

export interface ElicitationRequest {
  /** Tells clients apart, because each client numbers its own calls. */
  readonly session: string;
  readonly call: Message;
  readonly question: string;
  /** Sends a message to the client. */
  send(json: string): void;
  /** Sends the call again, and returns its response. */
  repeat(call: Message): Promise<string>;
  /** Aborts when the client disconnects. */
  readonly signal?: AbortSignal;
}

/** The questions that await a person's answer. */
export class Elicitations {
  readonly #pending = new Map<string, Pick<ElicitationRequest, "session" | "call"> & { end(outcome: Outcome): void }>();
  #isClosed = false;

  constructor(private readonly timeoutMs = defaultTimeoutMs) {}

  /** Asks the person, and returns the call's final response. */
  async ask(request: ElicitationRequest): Promise<string> {
    const { call, question, repeat } = request;
    const outcome = this.#isClosed || request.signal?.aborted ? "unanswered" : await this.#elicit(request);
    if (outcome !== "accepted") return refusalResponse(call, outcome);
    return repeat({ ...call, params: { ...Object(call.params), _meta: { [acceptedKey]: sha256(question) } } });
  }

  /** A client's message may answer a question, or cancel the call that asked the question. */
  handleMessage(session: string, { id, method, params, result }: Message): void {
    for (const [questionId, pending] of this.#pending) {
      if (pending.session !== session) continue;
      if (method === undefined && id === questionId) pending.end(parseOutcome(result));
      const isCancelled = method === "notifications/cancelled" && Object(params).requestId === pending.call.id;
      if (isCancelled) pending.end("unanswered");
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const { end } of this.#pending.values()) end("unanswered");
  }

  async #elicit({ session, call, question, send, signal }: ElicitationRequest): Promise<Outcome> {
    const id = `ams-${randomId(24)}`;
    const sendMessage = (message: Message) => send(JSON.stringify({ jsonrpc: "2.0", ...message }));
    let timer: NodeJS.Timeout | undefined;
    const outcome = await new Promise<Outcome>((end) => {
      this.#pending.set(id, { session, call, end });
      timer = setTimeout(end, this.timeoutMs, "unanswered");
      signal?.addEventListener("abort", () => end("unanswered"), { once: true });
      sendMessage({ id, method: "elicitation/create", params: { message: question, requestedSchema } });
    });
    clearTimeout(timer);
    this.#pending.delete(id);
    // A form left open would seem to accept an answer that no longer counts.
    if (outcome === "unanswered") sendMessage({ method: "notifications/cancelled", params: { requestId: id } });
    return outcome;
  }
}

function parseOutcome(result: unknown): Outcome {
  const { action, content } = Object(result);
  if (action === "accept") return Object(content).confirm === false ? "declined" : "accepted";
  return action === "decline" ? "declined" : "unanswered";
}

function refusalResponse({ id }: Message, outcome: Outcome): string {
  const error = {
    code: "PERSON_REQUIRED",
    message: `The user ${outcome === "declined" ? "declined" : "gave no answer"} when asked, so nothing was changed.`,
    fix: "Do not ask again unless they say so. They can decide it with `ams review` in their own terminal, or on the page that `ams web` opens.",
  };
  const result = { content: [{ type: "text", text: JSON.stringify({ error }) }], isError: true };
  return JSON.stringify({ jsonrpc: "2.0", id, result });
}
