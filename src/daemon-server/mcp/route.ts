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

const maxBatch = 50;
const serverError = -32_000;

/** A session's id itself says that its client can ask a person. So the server keeps none, and a restart loses none. */
const [sessionHeader, askingPrefix] = ["mcp-session-id", "elicit-"];

/** Streamable HTTP. A POST is answered with JSON, or with a stream if a person must be asked first. */
export function addMcpRoutes(app: FastifyInstance, dispatch: Dispatch): void {
  const elicitations = new Elicitations();
  app.addHook("preClose", async () => elicitations.close());
  app.post("/mcp", { errorHandler }, async ({ body, headers }, reply) => {
    reply.type("application/json");
    const call: CallTool = ({ operation, preset, does }, args, accepted) =>
      dispatch({
        operation,
        preset,
        args: coerceArguments(operation.input, args),
        accepted,
        headers,
        channel: "mcp",
        isRead: does === "reads",
      });
    if (isRecord(body) && "tool" in body && !("method" in body)) return answerShorthand(body, call, reply);

    const messages: unknown[] = Array.isArray(body) ? body : [body];
    const requests = messages.filter(isJSONRPCRequest);
    const isValid =
      requests.length === messages.length || messages.every((one) => JSONRPCMessageSchema.safeParse(one).success);
    if (!isValid || messages.length === 0 || messages.length > maxBatch)
      return refuse(reply, ErrorCode.InvalidRequest, `Send a JSON-RPC 2.0 message, or a batch of up to ${maxBatch}.`);
    // A client that asks for a later revision takes this as its cue to fall back.
    const version = headers["mcp-protocol-version"];
    if (
      version !== undefined &&
      requests[0]?.method !== "initialize" &&
      !SUPPORTED_PROTOCOL_VERSIONS.includes(String(version))
    )
      return refuse(
        reply,
        serverError,
        `Unsupported protocol version (supported versions: ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")})`,
      );
    const session = String(headers[sessionHeader] ?? "");
    for (const message of messages.filter(isRecord)) elicitations.handleMessage(session, message);
    const [first] = requests;
    if (!first) return reply.code(202).removeHeader("content-type").send();
    if (first.method === "initialize" && declaresElicitation(first.params))
      reply.header(sessionHeader, askingPrefix + randomId(24));
    const answers = (await Promise.all(requests.map((request) => answerMcpRequest(request, call)))).join();
    if (Array.isArray(body)) return `[${answers}]`;
    const question = session.startsWith(askingPrefix) ? findQuestion(answers) : undefined;
    if (question === undefined) return answers;
    const repeat = (again: object) => answerMcpRequest(again as JSONRPCRequest, call);
    return askOnStream(elicitations, { session, call: first, question, repeat }, reply);
  });

  app.route({
    method: ["GET", "DELETE"],
    url: "/mcp",
    handler: (_request, reply) =>
      refuse(
        reply.header("allow", "POST"),
        serverError,
        "There is no standing stream, and no session to end. Use POST.",
        405,
      ),
  });
}

/** The question and then the call's answer go out as events. The person's reply comes as a POST of its own. */
async function askOnStream(
  elicitations: Elicitations,
  asking: Omit<ElicitationRequest, "send" | "signal">,
  reply: FastifyReply,
) {
  const [events, gone] = [new PassThrough(), new AbortController()];
  reply.raw.once("close", () => gone.abort());
  // nginx would otherwise hold the question back until the stream ends.
  reply.type("text/event-stream").header("x-accel-buffering", "no").send(events);
  const send = (json: string) => void events.write(`event: message\ndata: ${json}\n\n`);
  send(await elicitations.ask({ ...asking, send, signal: gone.signal }));
  events.end();
  return reply;
}

/** `{"id","tool","params"}` is answered with the operation's own object. */
async function answerShorthand(
  { id = null, tool: name, params }: Record<string, unknown>,
  call: CallTool,
  reply: FastifyReply,
) {
  try {
    const tool = findTool(name);
    if (!tool) throw new AmsError("NOT_FOUND", "There is no such tool.", "The method tools/list names them.");
    return `{"id":${JSON.stringify(id)},"result":${await call(tool, params ?? {})}}`;
  } catch (thrown) {
    const error = toFailure(thrown);
    return reply.code(httpStatuses[error.code]).send({ id, error });
  }
}

function refuse(reply: FastifyReply, code: number, message: string, status = 400): FastifyReply {
  return reply.code(status).send({ jsonrpc: "2.0", id: null, error: { code, message } });
}

/** JSON-RPC has its own answer to a body that does not parse. The rest are left to the server's handler. */
function errorHandler(error: Error, _request: unknown, reply: FastifyReply): void {
  if (!(error.cause instanceof SyntaxError)) throw error;
  refuse(reply, ErrorCode.ParseError, error.message);
}
