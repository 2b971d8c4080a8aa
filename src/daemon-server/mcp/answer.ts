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

const serverInfo = { name: "ams", version: packageInfo().version };
const toolList = listTools();
// The validator is shared, because creating it costs more than the rest of a request.
const options = {
  capabilities: { tools: {}, prompts: {} },
  instructions,
  jsonSchemaValidator: new AjvJsonSchemaValidator(),
};

/** Returns the response as JSON. Each request gets its own SDK server, so a restart has no session to lose. */
export async function answerMcpRequest(request: JSONRPCRequest, callTool: CallTool): Promise<string> {
  let output: string | undefined;
  const fullRequest = withDefaults(request);
  // The SDK would call this an internal error, and answer with its validator's dump.
  if (request.method === "tools/call" && !isToolCall(fullRequest)) {
    const error = {
      code: ErrorCode.InvalidParams,
      message: "Give params a tool's name, and its arguments as an object.",
    };
    return JSON.stringify({ jsonrpc: "2.0", id: request.id, error });
  }
  const server = new Server(serverInfo, options);
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: toolList }));
  server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(params, callTool));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const tool = findTool(params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, "There is no such tool. tools/list names them.");
    try {
      const accepted = tool.approves && params._meta?.[acceptedKey];
      output = await callTool(tool, params.arguments, typeof accepted === "string" ? accepted : undefined);
      return { content: [{ type: "text", text: output }] };
    } catch (thrown) {
      return { content: [{ type: "text", text: JSON.stringify({ error: toFailure(thrown) }) }], isError: true };
    }
  });
  const transport = new SingleRequestTransport();
  await server.connect(transport);
  const response = await transport.exchange(fullRequest);
  if (output === undefined || !("result" in response)) return JSON.stringify(response);
  // Some clients show a model only the text and some only the structure, so both hold the whole output.
  // The output is JSON already, and is spliced in to save parsing it.
  const result = `{"content":${JSON.stringify(response.result.content)},"structuredContent":${output}}`;
  return `{"jsonrpc":"2.0","id":${JSON.stringify(response.id)},"result":${result}}`;
}

const isToolCall = ({ params }: JSONRPCRequest) => typeof params?.name === "string" && isRecord(params.arguments);

/** A person who types `initialize` leaves its parameters empty, and a program may send null for no arguments. */
function withDefaults(request: JSONRPCRequest): JSONRPCRequest {
  if (request.method === "tools/call")
    return { ...request, params: { ...request.params, arguments: request.params?.arguments ?? {} } };
  if (request.method !== "initialize") return request;
  const defaults = {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities: {},
    clientInfo: { name: "unknown", version: "0" },
  };
  return { ...request, params: { ...defaults, ...request.params } };
}

/**
 * Carries one request and its response. The SDK's own transport needs a web Request and Response for each call,
 * which cost more than the rest of the call, and an Accept header that a bare curl does not send.
 */
class SingleRequestTransport implements Transport {
  onmessage?: Transport["onmessage"];
  #resolve: ((message: JSONRPCMessage) => void) | undefined;

  exchange(request: JSONRPCMessage): Promise<JSONRPCMessage> {
    return new Promise((resolve) => {
      this.#resolve = resolve;
      this.onmessage?.(request);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!("method" in message)) this.#resolve?.(message);
  }

  async start(): Promise<void> {}

  async close(): Promise<void> {}
}
