import { text } from "node:stream/consumers";
import { serve } from "../support/server.ts";

/** A call to one of AMS's tools, or to the client's shell, in terms that are the same for every client. */
type PortableCall = { readonly tool: string; readonly input: object } | { readonly shell: string };

/** What the model does next. A `NativeCall` uses any tool of the client by its own name. At `hang`, it never answers. */
export type Step = PortableCall | NativeCall | { readonly say: string } | "hang";

interface NativeCall {
  readonly name: string;
  readonly input: object;
  readonly namespace?: string;
}

/** A vendor's streaming API, as far as its own client needs it. */
export interface ModelApi {
  readonly path: RegExp;
  /** The name and the arguments that the client expects for a call. */
  toNativeCall(call: PortableCall, request: string): NativeCall;
  /** The events of a reply that makes the call or, without one, ends the turn with `finalText`. */
  reply(call: NativeCall | undefined, id: string, finalText: string): (object | string)[];
}

export const anthropicMessages: ModelApi = {
  path: /^\/v1\/messages(\?|$)/,
  toNativeCall: (call) =>
    "shell" in call ? { name: "Bash", input: { command: call.shell } } : { ...call, name: `mcp__ams__${call.tool}` },
  reply(call, id, finalText) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: finalText },
        ];
    return [
      {
        type: "message_start",
        message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

export const openAiResponses: ModelApi = {
  path: /^\/v1\/responses$/,
  toNativeCall: (call, request) =>
    "shell" in call
      ? { name: "exec_command", input: { cmd: call.shell } }
      : { ...call, name: call.tool, namespace: /"name":"(mcp__ams\w*)"/.exec(request)?.[1] },
  reply(call, id, finalText) {
    const item = call
      ? {
          type: "function_call",
          call_id: id,
          namespace: call.namespace,
          name: call.name,
          arguments: JSON.stringify(call.input),
        }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: finalText }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } },
    ];
  },
};

export const openAiChat: ModelApi = {
  path: /^\/v1\/chat\/completions$/,
  toNativeCall: (call) =>
    "shell" in call
      ? { name: "bash", input: { command: call.shell, description: "Run it" } }
      : { ...call, name: `ams_${call.tool}` },
  reply(call, id, finalText) {
    const invocation = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const delta = call
      ? { tool_calls: [{ index: 0, id, type: "function", function: invocation }] }
      : { content: finalText };
    return [
      { id, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { id, choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
      "[DONE]",
    ];
  },
};

/** opencode 2 offers the tools of MCP servers only to the code that the model writes. */
export const openAiChatWithCode: ModelApi = {
  ...openAiChat,
  toNativeCall: (call) =>
    "shell" in call
      ? { name: "shell", input: { command: call.shell } }
      : { name: "execute", input: { code: `return await tools.ams.${call.tool}(${JSON.stringify(call.input)})` } },
};

export const geminiContent: ModelApi = {
  path: /:streamGenerateContent/,
  toNativeCall: (call) =>
    "shell" in call
      ? { name: "run_shell_command", input: { command: call.shell } }
      : { ...call, name: `mcp_ams_${call.tool}` },
  reply(call, _id, finalText) {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: finalText };
    // Gemini CLI compacts only a chat that would get shorter.
    const usageMetadata = { promptTokenCount: 30_000, candidatesTokenCount: 1, totalTokenCount: 30_001 };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },
};

function serverSentEvent(event: object | string): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

/** A model that takes one step for each reply, and then stops. `prompts` collects its requests. */
export async function scriptedModel(api: ModelApi, script: readonly Step[] | ((request: string) => Step | undefined)) {
  const hung = new AbortController();
  const prompts: string[] = [];
  const { url } = await serve(async (request, response) => {
    const body = await text(request);
    // Gemini CLI asks for a summary without streaming.
    if (request.url.endsWith(":generateContent"))
      return response.end(JSON.stringify(geminiContent.reply(undefined, "", "A summary of the chat.")[0]));
    if (!api.path.test(request.url)) return response.writeHead(404).end();
    // A request that offers no tools is not a turn, but a side task such as a title.
    const isTurn = JSON.parse(body).tools?.length > 0;
    if (isTurn) prompts.push(body);
    const nextStep = () => (typeof script === "function" ? script(body) : script[prompts.length - 1]);
    const step = (isTurn && nextStep()) || { say: "Done." };
    if (step === "hang") return hung.abort();
    let call: NativeCall | undefined;
    if (!("say" in step)) call = "name" in step ? step : api.toNativeCall(step, body);
    const events = api.reply(call, `reply_${prompts.length}`, "say" in step ? step.say : "");
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(serverSentEvent).join(""));
  });
  return { url, prompts, hung: hung.signal };
}
