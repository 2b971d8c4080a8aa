import {
  ErrorCode,
  type GetPromptRequest,
  type GetPromptResult,
  McpError,
  type Prompt,
} from "@modelcontextprotocol/sdk/types.js";
import { llmActions } from "../../config/files/llm-config.ts";
import { toFailure } from "../../operations/failure.ts";
import { reflectionOperations } from "../../reflection/operations.ts";
import type { Tool } from "../../registry/tools.ts";
import { httpStatuses } from "../http/statuses.ts";

/** Returns the operation's output as JSON. */
export type CallTool = (
  tool: Pick<Tool, "operation" | "preset" | "does">,
  args: unknown,
  accepted?: string,
) => Promise<string>;

export const prompts: Prompt[] = llmActions.map((name) => ({
  name,
  description: reflectionOperations[name].summary,
  arguments: [
    { name: "since", description: "only from this date or age (30d)" },
    { name: "session", description: "only this session" },
  ],
}));

export async function getPrompt(
  { name, arguments: values }: GetPromptRequest["params"],
  callTool: CallTool,
): Promise<GetPromptResult> {
  const prompt = prompts.find((candidate) => candidate.name === name);
  if (!prompt) throw new McpError(ErrorCode.InvalidParams, "There is no such prompt. prompts/list names them.");
  // A client sends an empty string for a field that its user left blank.
  const args = { action: name, since: values?.since || undefined, session: values?.session || undefined };
  try {
    const { text } = JSON.parse(
      await callTool({ operation: reflectionOperations.reflectionPrompt, does: "reads" }, args),
    );
    return { description: prompt.description, messages: [{ role: "user", content: { type: "text", text } }] };
  } catch (thrown) {
    const { code, message, fix } = toFailure(thrown);
    throw new McpError(
      httpStatuses[code] < 500 ? ErrorCode.InvalidParams : ErrorCode.InternalError,
      `${code}: ${message} ${fix}`,
    );
  }
}
