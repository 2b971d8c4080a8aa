import { text } from "node:stream/consumers";
import { serve } from "../support/server.ts";

/** Of one of AMS's tools, or of the client's own shell. */
export type ToolCall = { readonly tool: string; readonly input: object } | { readonly shell: string };

/** A `Spelled` call is of any other tool of the client's. At `hang`, the model never answers. */
export type Step = ToolCall | Spelled | { readonly say: string } | "hang";

interface Spelled {
  readonly name: string;
  readonly input: object;
  readonly namespace?: string;
}

/** A vendor's streaming API, as far as its own client needs it. */
export interface Dialect {
  readonly path: RegExp;
  /** The name and the arguments that the client expects for a call. */
  spell(call: ToolCall, request: string): Spelled;
  /** The events of a reply that makes the call or, without one, ends the turn with `lastWords`. */
  reply(call: Spelled | undefined, id: string, lastWords: string): (object | string)[];
}

export const anthropicMessages: Dialect = {
  path: /^\/v1\/messages(\?|$)/,
  spell: (call) =>
    "shell" in call ? { name: "Bash", input: { command: call.shell } } : { ...call, name: `mcp__ams__${call.tool}` },
  reply(call, id, lastWords) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: lastWords },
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

export const openAiResponses: Dialect = {
  path: /^\/v1\/responses$/,
  spell: (call, request) =>
    "shell" in call
      ? { name: "exec_command", input: { cmd: call.shell } }
      : { ...call, name: call.tool, namespace: /"name":"(mcp__ams\w*)"/.exec(request)?.[1] },
  reply(call, id, lastWords) {
    const item = call
      ? {
          type: "function_call",
          call_id: id,
          namespace: call.namespace,
          name: call.name,
          arguments: JSON.stringify(call.input),
        }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: lastWords }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } },
    ];
  },
};

export const openAiChat: Dialect = {
  path: /^\/v1\/chat\/completions$/,
  spell: (call) =>
    "shell" in call
      ? { name: "bash", input: { command: call.shell, description: "Run it" } }
      : { ...call, name: `ams_${call.tool}` },
  reply(call, id, lastWords) {
    const invocation = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const delta = call
      ? { tool_calls: [{ index: 0, id, type: "function", function: invocation }] }
      : { content: lastWords };
    return [
      { id, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { id, choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
      "[DONE]",
    ];
  },
};

/** opencode 2 offers the tools of MCP servers only to the code that the model writes. */
export const openAiChatWithCode: Dialect = {
  ...openAiChat,
  spell: (call) =>
    "shell" in call
      ? { name: "shell", input: { command: call.shell } }
      : { name: "execute", input: { code: `return await tools.ams.${call.tool}(${JSON.stringify(call.input)})` } },
};

export const geminiContent: Dialect = {
  path: /:streamGenerateContent/,
  spell: (call) =>
    "shell" in call
      ? { name: "run_shell_command", input: { command: call.shell } }
      : { ...call, name: `mcp_ams_${call.tool}` },
  reply(call, _id, lastWords) {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: lastWords };
    // Gemini CLI compacts only a chat that would get shorter.
    const usageMetadata = { promptTokenCount: 30_000, candidatesTokenCount: 1, totalTokenCount: 30_001 };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },
};

function serverSentEvent(event: object | string): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

/** A model that takes the steps in order, one a reply, and then stops. `prompts` is all that it was sent before each reply. */
export async function scriptedModel(
  dialect: Dialect,
  script: readonly Step[] | ((request: string) => Step | undefined),
) {
  const hung = new AbortController();
  const prompts: string[] = [];
  const { url } = await serve(async (request, response) => {
    const body = await text(request);
    // Gemini CLI asks for a summary without streaming.
    if (request.url.endsWith(":generateContent"))
      return response.end(JSON.stringify(geminiContent.reply(undefined, "", "A summary of the chat.")[0]));
    if (!dialect.path.test(request.url)) return response.writeHead(404).end();
    // A request that offers no tools is for something on the side, such as a title.
    const isTurn = JSON.parse(body).tools?.length > 0;
    if (isTurn) prompts.push(body);
    const step = (isTurn && (typeof script === "function" ? script(body) : script[prompts.length - 1])) || {
      say: "Done.",
    };
    if (step === "hang") return hung.abort();
    const call = "say" in step ? undefined : "name" in step ? step : dialect.spell(step, body);
    const events = dialect.reply(call, `reply_${prompts.length}`, "say" in step ? step.say : "");
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(serverSentEvent).join(""));
  });
  return { url, prompts, hung: hung.signal };
}
