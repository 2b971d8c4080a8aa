import { parseErrorReply, parseJsonObject } from "../daemon-client/request.ts";
import { isRecord } from "../platform/collections.ts";
import { randomId, sha256 } from "../platform/hash.ts";

// MCP elicitation, for the daemon's HTTP route and the stdio bridge alike. A call that needs a person is first refused,
// with the question to ask. If the person accepts, the call is made again, so nothing is locked while they think.

type Message = Record<string, unknown>;
type Outcome = "accepted" | "declined" | "unanswered";

/** In a call's `_meta`, which a client writes and its model cannot: the hash of the question that was accepted. */
export const acceptedKey = "ams/accepted";

/** Under the five minutes after which proxies and HTTP clients drop a silent answer. */
const defaultTimeoutMs = 4 * 60_000;

/** It has a field because a client that skips its prompts may accept an empty form without showing it. */
const requestedSchema = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "This is my decision", default: true } },
};

/** Whether the parameters of an `initialize` declare that the client can show a form. */
export function declaresElicitation(params: unknown): boolean {
  const { elicitation } = Object(Object(params).capabilities);
  return isRecord(elicitation) && ("form" in elicitation || !("url" in elicitation));
}

/** The question in the answer to a call, if the call was refused for want of a person. */
export function findQuestion(answer: string): string | undefined {
  if (!answer.includes('"isError":true')) return undefined;
  const { isError, content } = Object(parseJsonObject(answer)?.result);
  const error = isError ? parseErrorReply(content?.[0]?.text) : undefined;
  const question = error?.code === "PERSON_REQUIRED" && error.details?.question;
  return typeof question === "string" ? question : undefined;
}

export interface ElicitationRequest {
  /** Tells clients apart, since each numbers its calls by itself. */
  readonly session: string;
  readonly call: Message;
  readonly question: string;
  /** Sends a message to the client. */
  send(json: string): void;
  /** Makes a call, and gives its answer. */
  repeat(call: Message): Promise<string>;
  /** The client has gone. */
  readonly signal?: AbortSignal;
}

/** The questions that await a person's answer. */
export class Elicitations {
  readonly #open = new Map<string, Pick<ElicitationRequest, "session" | "call"> & { end(outcome: Outcome): void }>();
  #isClosed = false;

  constructor(private readonly timeoutMs = defaultTimeoutMs) {}

  /** Asks the person, and gives the call's final answer. */
  async ask(asking: ElicitationRequest): Promise<string> {
    const { call, question, repeat } = asking;
    const outcome = this.#isClosed || asking.signal?.aborted ? "unanswered" : await this.#outcomeOf(asking);
    if (outcome !== "accepted") return refusalOf(call, outcome);
    return repeat({ ...call, params: { ...Object(call.params), _meta: { [acceptedKey]: sha256(question) } } });
  }

  /** Hears a client's message, which may answer a question or cancel the call that asked it. */
  handleMessage(session: string, { id, method, params, result }: Message): void {
    for (const [questionId, open] of this.#open) {
      if (open.session !== session) continue;
      if (method === undefined && id === questionId) open.end(outcomeIn(result));
      if (method === "notifications/cancelled" && Object(params).requestId === open.call.id) open.end("unanswered");
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const { end } of this.#open.values()) end("unanswered");
  }

  async #outcomeOf({ session, call, question, send, signal }: ElicitationRequest): Promise<Outcome> {
    const id = `ams-${randomId(24)}`;
    const tell = (message: Message) => send(JSON.stringify({ jsonrpc: "2.0", ...message }));
    let timer: NodeJS.Timeout | undefined;
    const outcome = await new Promise<Outcome>((end) => {
      this.#open.set(id, { session, call, end });
      timer = setTimeout(end, this.timeoutMs, "unanswered");
      signal?.addEventListener("abort", () => end("unanswered"), { once: true });
      tell({ id, method: "elicitation/create", params: { message: question, requestedSchema } });
    });
    clearTimeout(timer);
    this.#open.delete(id);
    // A form that stayed open would seem to take an answer that no longer counts.
    if (outcome === "unanswered") tell({ method: "notifications/cancelled", params: { requestId: id } });
    return outcome;
  }
}

function outcomeIn(result: unknown): Outcome {
  const { action, content } = Object(result);
  if (action === "accept") return Object(content).confirm === false ? "declined" : "accepted";
  return action === "decline" ? "declined" : "unanswered";
}

function refusalOf({ id }: Message, outcome: Outcome): string {
  const error = {
    code: "PERSON_REQUIRED",
    message: `The user ${outcome === "declined" ? "declined" : "gave no answer"} when asked, so nothing was changed.`,
    fix: "Do not ask again unless they say so. They can decide it with `ams review` in their own terminal, or on the page that `ams web` opens.",
  };
  const result = { content: [{ type: "text", text: JSON.stringify({ error }) }], isError: true };
  return JSON.stringify({ jsonrpc: "2.0", id, result });
}
