import type { IncomingHttpHeaders } from "node:http";
import { PassThrough } from "node:stream";
import {
  ErrorCode,
  isJSONRPCRequest,
  JSONRPCMessageSchema,
  type JSONRPCRequest,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import type { FastifyInstance, FastifyReply } from "fastify";
import {
  declaresElicitation,
  type ElicitationRequest,
  Elicitations,
  findQuestion,
} from "../../mcp-proxy/elicitation.ts";
import { coerceArguments } from "../../operations/coerce.ts";
import { toFailure } from "../../operations/failure.ts";
import { isRecord } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import { randomId } from "../../platform/hash.ts";
import type { Dispatch } from "../dispatch.ts";
import { httpStatuses } from "../http/statuses.ts";
import { answerMcpRequest, findTool } from "./answer.ts";
import type { CallTool } from "./prompts.ts";

const maxBatchSize = 50;
const serverErrorCode = -32_000;
const sessionHeader = "mcp-session-id";
/**
 * A session id with this prefix says that the client can ask a person. So the server stores no session, and a restart
 * loses none.
 */
const elicitingPrefix = "elicit-";

/**
 * Serves MCP's Streamable HTTP. A POST is answered with JSON, or with an event stream if a person must be asked first.
 * A tool call goes from here through `answerMcpRequest` to `dispatch`, which runs the operation on a worker thread.
 */
export function addMcpRoutes(app: FastifyInstance, dispatch: Dispatch): void {
  const elicitations = new Elicitations();
  app.addHook("preClose", async () => elicitations.close());

  app.post("/mcp", { errorHandler: handleParseError }, async ({ body, headers }, reply) => {
    reply.type("application/json");
    const callTool = createToolCaller(dispatch, headers);
    if (isRecord(body) && "tool" in body && !("method" in body)) return answerShorthand(body, callTool, reply);

    const messages: unknown[] = Array.isArray(body) ? body : [body];
    const requests = messages.filter(isJSONRPCRequest);
    const problem = findProtocolProblem(messages, requests, headers);
    if (problem) return sendRpcError(reply, problem.code, problem.message);

    const session = String(headers[sessionHeader] ?? "");
    for (const message of messages.filter(isRecord)) elicitations.handleMessage(session, message);
    const [first] = requests;
    if (!first) return reply.code(202).removeHeader("content-type").send();
    if (first.method === "initialize" && declaresElicitation(first.params))
      reply.header(sessionHeader, elicitingPrefix + randomId(24));

    const responses = await Promise.all(requests.map((request) => answerMcpRequest(request, callTool)));
    const json = responses.join();
    if (Array.isArray(body)) return `[${json}]`;
    const question = session.startsWith(elicitingPrefix) ? findQuestion(json) : undefined;
    if (question === undefined) return json;
    const repeat = (call: object) => answerMcpRequest(call as JSONRPCRequest, callTool);
    return elicitOnStream(elicitations, { session, call: first, question, repeat }, reply);
  });

  app.route({
    method: ["GET", "DELETE"],
    url: "/mcp",
    handler(_request, reply) {
      const message = "This server has no event stream to open and no session to end. Use POST.";
      return sendRpcError(reply.header("allow", "POST"), serverErrorCode, message, 405);
    },
  });
}

function createToolCaller(dispatch: Dispatch, headers: IncomingHttpHeaders): CallTool {
  return ({ operation, preset, does }, args, accepted) =>
    dispatch({
      operation,
      preset,
      args: coerceArguments(operation.input, args),
      accepted,
      headers,
      channel: "mcp",
      isRead: does === "reads",
    });
}

function findProtocolProblem(messages: unknown[], requests: JSONRPCRequest[], headers: IncomingHttpHeaders) {
  const isValid =
    requests.length === messages.length || messages.every((message) => JSONRPCMessageSchema.safeParse(message).success);
  if (!isValid || messages.length === 0 || messages.length > maxBatchSize)
    return {
      code: ErrorCode.InvalidRequest,
      message: `Send a JSON-RPC 2.0 message, or a batch of up to ${maxBatchSize}.`,
    };
  const version = headers["mcp-protocol-version"];
  if (version === undefined || requests[0]?.method === "initialize") return undefined;
  if (SUPPORTED_PROTOCOL_VERSIONS.includes(String(version))) return undefined;
  // A client that asks for a later revision falls back when it gets this error.
  return {
    code: serverErrorCode,
    message: `Unsupported protocol version (supported versions: ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")})`,
  };
}

/** Sends the question and then the call's response as events. The person's answer arrives in a separate POST. */
async function elicitOnStream(
  elicitations: Elicitations,
  request: Omit<ElicitationRequest, "send" | "signal">,
  reply: FastifyReply,
) {
  const events = new PassThrough();
  const disconnected = new AbortController();
  reply.raw.once("close", () => disconnected.abort());
  // Without the header, nginx would hold the question back until the stream ends.
  reply.type("text/event-stream").header("x-accel-buffering", "no").send(events);
  const send = (json: string) => void events.write(`event: message\ndata: ${json}\n\n`);
  send(await elicitations.ask({ ...request, send, signal: disconnected.signal }));
  events.end();
  return reply;
}

/** The body `{"id","tool","params"}` is not JSON-RPC, and is answered with the operation's own output. */
async function answerShorthand(
  { id = null, tool: name, params }: Record<string, unknown>,
  callTool: CallTool,
  reply: FastifyReply,
) {
  try {
    const tool = findTool(name);
    if (!tool) throw new AmsError("NOT_FOUND", "There is no such tool.", "The method tools/list names them.");
    return `{"id":${JSON.stringify(id)},"result":${await callTool(tool, params ?? {})}}`;
  } catch (thrown) {
    const error = toFailure(thrown);
    return reply.code(httpStatuses[error.code]).send({ id, error });
  }
}

function sendRpcError(reply: FastifyReply, code: number, message: string, status = 400): FastifyReply {
  return reply.code(status).send({ jsonrpc: "2.0", id: null, error: { code, message } });
}

/** JSON-RPC has its own error for a body that does not parse. Other errors go to the server's handler. */
function handleParseError(error: Error, _request: unknown, reply: FastifyReply): void {
  if (!(error.cause instanceof SyntaxError)) throw error;
  sendRpcError(reply, ErrorCode.ParseError, error.message);
}
