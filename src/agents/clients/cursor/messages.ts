import {
  asObject,
  asObjects,
  asProse,
  asText,
  asTimestamp,
  asTypeName,
  type JsonObject,
  parseObject,
} from "../../json-values.ts";
import type { ReadRequest } from "../../transcripts/reader.ts";
import type { Reply } from "../../transcripts/tool-calls.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

/** Messages as the model gets them, which is how the CLI's store and the agent transcripts keep them. */
export class Messages {
  readonly list = new TurnList();
  /** The input of each call that asks the person something. */
  readonly #asked = new Map<unknown, unknown>();

  constructor(private readonly reading: ReadRequest) {}

  read(row: JsonObject): void {
    const [{ list }, { content }] = [this, asObject(row.message ?? row)];
    const text = asProse(content);
    const at = asTimestamp(row.createdAt) ?? (row.role === "user" ? timeIn(text) : undefined);
    list.beginRecord(undefined, at);
    if (row.role === "user") {
      if (!asObject(asObject(row.providerOptions).cursor).isSummary) list.addPrompt(typedIn(queryIn(text)), at);
    } else if (row.role === "assistant") list.addAnswer(text.replaceAll("[REDACTED]", ""), at);
    else if (row.role !== "tool" && row.role !== "system" && row.type !== "turn_ended")
      this.reading.onUnknownType(asTypeName(row.role ?? row.type));

    for (const block of asObjects(content)) {
      if (block.type === "tool-call") this.#readCall(block, at);
      else if (block.type === "tool_use") list.addToolCall(block.id, asText(block.name), block.input, at);
      else if (block.type === "tool-result") this.#readResult(block, at);
    }
  }

  #readCall({ toolCallId, toolName, input, args = input }: JsonObject, at?: string): void {
    this.list.addToolCall(toolCallId, asText(toolName), args, at);
    if (this.list.isQuestion(toolCallId)) this.#asked.set(toolCallId, args);
  }

  #readResult({ toolCallId, result, isError }: JsonObject, at?: string): void {
    const output = asText(result);
    const hasFailed = isError ?? /^(Error\b|Exit code: -?[1-9])/.test(output);
    if (hasFailed || !this.#asked.has(toolCallId))
      this.list.addToolResult(toolCallId, hasFailed ? output : undefined, at);
    else this.list.addReplies(toolCallId, repliesTo(this.#asked.get(toolCallId), answersIn(output)), at);
  }
}

/** From lines such as `Question db: Selected option(s) pg, freeform: version 16`, in the form that the editor stores. */
function answersIn(output: string): JsonObject[] {
  return output
    .split(/^Question (?=\S+: )/m)
    .slice(1)
    .map((line) => {
      const form = /^(\S+): (?:No answer provided|Selected option\(s\) (.*?)(?:, freeform: |$))?(.*)/s;
      const [, questionId, selected, freeformText] = form.exec(line.trim()) ?? [];
      return { questionId, selectedOptionIds: selected?.split(", "), freeformText };
    });
}

/** An answer names its question and its options by their ids. */
export function repliesTo(input: unknown, answers: readonly JsonObject[]): Reply[] {
  return answers.map(({ questionId, selectedOptionIds, freeformText }) => {
    const { prompt, options } = asObjects(parseObject(input).questions).find(({ id }) => id === questionId) ?? {};
    const chosen = asObjects(options).filter(({ id }) => [selectedOptionIds].flat().includes(id));
    const labels = chosen.map(({ label }) => asText(label)).join(", ");
    return [asText(prompt), `${labels}\n${asText(freeformText)}`];
  });
}

/** Rules, open files and the like stand round the person's words. */
function queryIn(text: string): string {
  const [start, end] = [text.indexOf("<user_query>"), text.lastIndexOf("</user_query>")];
  if (start >= 0) return text.slice(start + "<user_query>".length, end > start ? end : undefined);
  return /<user_info>|<system_notification>|^\[Previous conversation summary\]/.test(text) ? "" : text;
}

/** What Cursor sends in the person's name when a background task ends, or a plan is started with its button. */
const clientsOwn =
  /^\s*(Briefly inform the user about the task result|Perform any necessary follow-up actions in response to|(.*\n\n)?Implement the plan as specified, it is attached for your reference)/;

export const typedIn = (query: string) => (clientsOwn.test(query) ? "" : query);

/** Such as `Thursday, Apr 2, 2026, 9:15 PM (UTC+8)`. */
function timeIn(text: string): string | undefined {
  return asTimestamp(/<timestamp>([^<]{1,80})<\/timestamp>/.exec(text)?.[1]?.replace(/[()]/g, ""));
}
