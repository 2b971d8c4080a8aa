import {
  ErrorCode,
  isJSONRPCRequest,
  JSONRPCMessageSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import type { FastifyInstance, FastifyReply } from "fastify";
import { failureOf } from "../../operations/failure.ts";
import { isRecord } from "../../platform/collections.ts";
import { AmsError } from "../../platform/errors.ts";
import type { Dispatch } from "../dispatch.ts";
import { httpStatuses } from "../http/statuses.ts";
import { answerRequest, toolNamed } from "./answer.ts";
import type { CallTool } from "./prompts.ts";

const maxBatch = 50;
const serverError = -32_000;

/** Streamable HTTP with no sessions and no streams: a POST is answered with JSON. */
export function addMcp(app: FastifyInstance, dispatch: Dispatch): void {
  app.post("/mcp", { errorHandler }, async ({ body, headers }, reply) => {
    reply.type("application/json");
    const call: CallTool = ({ operation, preset, does }, args) =>
      dispatch({ operation, preset, args, headers, channel: "mcp", isRead: does === "reads" });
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
    if (requests.length === 0) return reply.code(202).removeHeader("content-type").send();
    const answers = (await Promise.all(requests.map((request) => answerRequest(request, call)))).join();
    return Array.isArray(body) ? `[${answers}]` : answers;
  });

  app.route({
    method: ["GET", "DELETE"],
    url: "/mcp",
    handler: (_request, reply) =>
      refuse(reply.header("allow", "POST"), serverError, "There are no sessions or streams. Use POST.", 405),
  });
}

/** `{"id","tool","params"}` is answered with the operation's own object. */
async function answerShorthand(
  { id = null, tool: name, params }: Record<string, unknown>,
  call: CallTool,
  reply: FastifyReply,
) {
  try {
    const tool = toolNamed(name);
    if (!tool) throw new AmsError("NOT_FOUND", "There is no such tool.", "The method tools/list names them.");
    return `{"id":${JSON.stringify(id)},"result":${await call(tool, params ?? {})}}`;
  } catch (thrown) {
    const error = failureOf(thrown);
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
