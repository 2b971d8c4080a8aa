import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  GetPromptRequestSchema,
  type JSONRPCMessage,
  type JSONRPCRequest,
  LATEST_PROTOCOL_VERSION,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { acceptedKey } from "../../mcp-proxy/elicitation.ts";
import { toFailure } from "../../operations/failure.ts";
import { isRecord } from "../../platform/collections.ts";
import { packageInfo } from "../../platform/fs/paths.ts";
import { tools } from "../../registry/tools.ts";
import { type CallTool, getPrompt, prompts } from "./prompts.ts";
import { instructions, listTools } from "./tool-list.ts";

export const findTool = (name: unknown) => tools.find((tool) => tool.name === name);

const [info, listed] = [{ name: "ams", version: packageInfo().version }, listTools()];
// Making a validator costs more than the rest of a request.
const options = {
  capabilities: { tools: {}, prompts: {} },
  instructions,
  jsonSchemaValidator: new AjvJsonSchemaValidator(),
};

/** The answer, as JSON. Each request gets a server of its own, so a restart leaves no session to lose. */
export async function answerMcpRequest(request: JSONRPCRequest, call: CallTool): Promise<string> {
  let output: string | undefined;
  const completed = withDefaults(request);
  // The SDK would call this an internal error, and answer with its validator's dump.
  if (request.method === "tools/call" && !isToolCall(completed)) {
    const error = {
      code: ErrorCode.InvalidParams,
      message: "Give params a tool's name, and its arguments as an object.",
    };
    return JSON.stringify({ jsonrpc: "2.0", id: request.id, error });
  }
  const server = new Server(info, options);
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listed }));
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(params, call));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const tool = findTool(params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, "There is no such tool. tools/list names them.");
    try {
      const accepted = tool.approves && params._meta?.[acceptedKey];
      output = await call(tool, params.arguments, typeof accepted === "string" ? accepted : undefined);
      return { content: [{ type: "text", text: output }] };
    } catch (thrown) {
      return { content: [{ type: "text", text: JSON.stringify({ error: toFailure(thrown) }) }], isError: true };
    }
  });
  const exchange = new SingleRequestTransport();
  await server.connect(exchange);
  const answer = await exchange.ask(completed);
  if (output === undefined || !("result" in answer)) return JSON.stringify(answer);
  // Some clients show a model only the text and some only the structure, so both are whole. It is JSON already.
  const result = `{"content":${JSON.stringify(answer.result.content)},"structuredContent":${output}}`;
  return `{"jsonrpc":"2.0","id":${JSON.stringify(answer.id)},"result":${result}}`;
}

const isToolCall = ({ params }: JSONRPCRequest) => typeof params?.name === "string" && isRecord(params.arguments);

/** A person who types `initialize` leaves its parameters empty, and a program may send null for no arguments. */
function withDefaults(request: JSONRPCRequest): JSONRPCRequest {
  if (request.method === "tools/call")
    return { ...request, params: { ...request.params, arguments: request.params?.arguments ?? {} } };
  if (request.method !== "initialize") return request;
  const usual = {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities: {},
    clientInfo: { name: "unknown", version: "0" },
  };
  return { ...request, params: { ...usual, ...request.params } };
}

/**
 * The transport for one message and its answer. The SDK's own needs a web Request and Response for each,
 * which cost more than the rest of a call, and an Accept header that a bare curl does not send.
 */
export class SingleRequestTransport implements Transport {
  onmessage?: Transport["onmessage"];
  #answer: ((message: JSONRPCMessage) => void) | undefined;

  ask(request: JSONRPCMessage): Promise<JSONRPCMessage> {
    return new Promise((resolve) => {
      this.#answer = resolve;
      this.onmessage?.(request);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!("method" in message)) this.#answer?.(message);
  }

  async start(): Promise<void> {}

  async close(): Promise<void> {}
}
