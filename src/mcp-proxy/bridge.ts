import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { DaemonAddress } from "../daemon-client/discovery.ts";
import { startDaemon } from "../daemon-client/lifecycle.ts";
import {
  type CallerIdentity,
  type HttpReply,
  parseErrorReply,
  requestDaemon,
  toIdentityHeaders,
} from "../daemon-client/request.ts";
import { isRecord } from "../platform/collections.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import { declaresElicitation, Elicitations, findQuestion } from "./elicitation.ts";

const serverError = -32_000;

/** Where MCP is served. */
export interface McpUpstream {
  post(body: string, identity: CallerIdentity): Promise<HttpReply>;
  /** Why an answer by HTTP is a refusal. */
  toError(reply: HttpReply): AmsError;
  /** Resolves once whatever it has started is done. */
  settled(): Promise<unknown>;
}

/** This home's daemon, which is started whenever it is not running. */
export function daemonUpstream(address: DaemonAddress, signal?: AbortSignal): McpUpstream {
  let daemon = startDaemon(address);
  daemon.catch(() => {}); // the first request reports it
  return {
    async post(body, identity) {
      const send = async () =>
        requestDaemon((await daemon).port, {
          path: "/mcp",
          body,
          headers: toIdentityHeaders(identity),
          home: address.home,
          signal,
        });
      const tried = daemon;
      try {
        return await send();
      } catch {
        // Every call is safe to repeat, and whatever kept the daemon from starting may have passed.
        signal?.throwIfAborted();
        if (daemon === tried) daemon = startDaemon(address);
        return send();
      }
    },
    toError: ({ status, text }) =>
      parseErrorReply(text) ??
      new AmsError(
        "DAEMON_UNAVAILABLE",
        `The daemon's port answered with status ${status}, and not as AMS does.`,
        "See `ams daemon status`.",
      ),
    settled: () => daemon,
  };
}

/** Passes each line of `input` to `/mcp`, and each answer back, until the input ends. */
export async function bridgeStdio(
  upstream: McpUpstream,
  identity: CallerIdentity,
  { input, output, signal }: { input: Readable; output: Writable; signal?: AbortSignal },
): Promise<void> {
  let { agent } = identity;
  let canAsk = false;
  const elicitations = new Elicitations();
  const send = (json: string) => void (json && output.write(`${json}\n`));

  async function relay(line: string): Promise<void> {
    const message = fieldsIn(line);
    const { id, method, params } = message;
    if (isRecord(params) && isRecord(params.clientInfo)) agent = String(params.clientInfo.name).slice(0, 100);
    if (method === "initialize") canAsk = declaresElicitation(params);
    elicitations.handleMessage("", message);
    // Only the bridge itself asks the client anything.
    if (method === undefined && ("result" in message || "error" in message)) return;
    const answer = await post(line, id);
    const question = canAsk ? findQuestion(answer) : undefined;
    if (question === undefined) return send(answer);
    const repeat = (call: object) => post(JSON.stringify(call), id);
    send(await elicitations.ask({ session: "", call: message, question, send, repeat }));
  }

  function post(line: string, id: unknown): Promise<string> {
    const fail = ({ code, message, fix }: AmsError) =>
      id === undefined
        ? ""
        : JSON.stringify({ jsonrpc: "2.0", id, error: { code: serverError, message: `${code}: ${message} ${fix}` } });
    return upstream.post(line, { ...identity, agent }).then(
      (reply) => {
        // A refusal by HTTP, such as for size, has no id to tell the client which request it is about.
        return isAnswer(reply) ? reply.text : fail(upstream.toError(reply));
      },
      (error) => fail(toAmsError(error)),
    );
  }

  const inHand = new Set<Promise<void>>();
  for await (const line of createInterface({ input, signal })) {
    if (line.trim() === "") continue;
    const relayed = relay(line).finally(() => inHand.delete(relayed));
    inHand.add(relayed);
  }
  elicitations.close();
  await Promise.allSettled([...inHand, upstream.settled()]);
}

/** A proxy's page is none, whatever its status. */
function isAnswer({ status, text }: HttpReply): boolean {
  return status < 300 ? /^([[{]|$)/.test(text) : text.startsWith("{") && "id" in fieldsIn(text);
}

function fieldsIn(json: string): Record<string, unknown> {
  try {
    const value = JSON.parse(json);
    return isRecord(value) ? value : {};
  } catch {
    return { id: null };
  }
}
