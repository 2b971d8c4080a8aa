import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { CallerIdentity, HttpReply } from "../daemon-client/request.ts";
import { isRecord } from "../platform/collections.ts";
import { type AmsError, toAmsError } from "../platform/errors.ts";
import { declaresElicitation, Elicitations, findQuestion } from "./elicitation.ts";

const serverErrorCode = -32_000;

/** A server that speaks MCP over HTTP. */
export interface McpUpstream {
  post(body: string, identity: CallerIdentity): Promise<HttpReply>;
  /** Explains an HTTP reply that is not a JSON-RPC response. */
  toError(reply: HttpReply): AmsError;
  /** Resolves once any daemon that the upstream is starting has started. */
  settled(): Promise<unknown>;
}

/** Posts each line of `input` upstream and writes each response to `output`, until the input ends. */
export async function bridgeStdio(
  upstream: McpUpstream,
  identity: CallerIdentity,
  { input, output, signal }: { input: Readable; output: Writable; signal?: AbortSignal },
): Promise<void> {
  let { agent } = identity;
  let canElicit = false;
  const elicitations = new Elicitations();
  const send = (json: string) => void (json && output.write(`${json}\n`));

  async function forward(line: string): Promise<void> {
    const message = parseMessage(line);
    const { id, method, params } = message;
    if (isRecord(params) && isRecord(params.clientInfo)) agent = String(params.clientInfo.name).slice(0, 100);
    if (method === "initialize") canElicit = declaresElicitation(params);
    elicitations.handleMessage("", message);
    // Only the bridge sends requests to the client, so the client's responses go no further.
    if (method === undefined && ("result" in message || "error" in message)) return;
    const response = await post(line, id);
    const question = canElicit ? findQuestion(response) : undefined;
    if (question === undefined) return send(response);
    const repeat = (call: object) => post(JSON.stringify(call), id);
    send(await elicitations.ask({ session: "", call: message, question, send, repeat }));
  }

  function post(line: string, id: unknown): Promise<string> {
    return upstream.post(line, { ...identity, agent }).then(
      // An HTTP error, such as for size, has no id to tell the client which request failed.
      (reply) => (isJsonRpcReply(reply) ? reply.text : errorResponse(id, upstream.toError(reply))),
      (error) => errorResponse(id, toAmsError(error)),
    );
  }

  const inFlight = new Set<Promise<void>>();
  for await (const line of createInterface({ input, signal })) {
    if (line.trim() === "") continue;
    const forwarding = forward(line).finally(() => inFlight.delete(forwarding));
    inFlight.add(forwarding);
  }
  elicitations.close();
  await Promise.allSettled([...inFlight, upstream.settled()]);
}

/** A notification has no id, and gets no response. */
function errorResponse(id: unknown, { code, message, fix }: AmsError): string {
  if (id === undefined) return "";
  const error = { code: serverErrorCode, message: `${code}: ${message} ${fix}` };
  return JSON.stringify({ jsonrpc: "2.0", id, error });
}

/** An HTTP proxy may answer with a page of its own, under any status. */
function isJsonRpcReply({ status, text }: HttpReply): boolean {
  return status < 300 ? /^([[{]|$)/.test(text) : text.startsWith("{") && "id" in parseMessage(text);
}

/** JSON-RPC answers text that does not parse with the id null. */
function parseMessage(json: string): Record<string, unknown> {
  try {
    const value = JSON.parse(json);
    return isRecord(value) ? value : {};
  } catch {
    return { id: null };
  }
}
