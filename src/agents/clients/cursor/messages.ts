// Turns messages, in the form that the model receives, into turns. Cursor's CLI and its agent transcripts keep that form.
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
import type { QuestionReply } from "../../transcripts/tool-calls.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

export class CursorMessages {
  readonly list = new TurnList();
  /** The input of each call that asks the user a question, by the call's id. */
  readonly #questionInputs = new Map<unknown, unknown>();

  constructor(private readonly request: ReadRequest) {}

  read(row: JsonObject): void {
    const { list } = this;
    const { content } = asObject(row.message ?? row);
    const text = asProse(content);
    const at = asTimestamp(row.createdAt) ?? (row.role === "user" ? findTimestampTag(text) : undefined);
    list.beginRecord(undefined, at);
    if (row.role === "user") {
      const { isSummary } = asObject(asObject(row.providerOptions).cursor);
      if (!isSummary) list.addPrompt(dropAutomaticPrompt(findUserQuery(text)), at);
    } else if (row.role === "assistant") list.addAnswer(text.replaceAll("[REDACTED]", ""), at);
    else if (row.role !== "tool" && row.role !== "system" && row.type !== "turn_ended")
      this.request.onUnknownType(asTypeName(row.role ?? row.type));

    for (const block of asObjects(content)) {
      if (block.type === "tool-call") this.#readCall(block, at);
      else if (block.type === "tool_use") list.addToolCall(block.id, asText(block.name), block.input, at);
      else if (block.type === "tool-result") this.#readResult(block, at);
    }
  }

  #readCall({ toolCallId, toolName, input, args = input }: JsonObject, at?: string): void {
    this.list.addToolCall(toolCallId, asText(toolName), args, at);
    if (this.list.isQuestion(toolCallId)) this.#questionInputs.set(toolCallId, args);
  }

  #readResult({ toolCallId, result, isError }: JsonObject, at?: string): void {
    const output = asText(result);
    const hasFailed = isError ?? /^(Error\b|Exit code: -?[1-9])/.test(output);
    if (!hasFailed && this.#questionInputs.has(toolCallId)) {
      const replies = resolveAnswers(this.#questionInputs.get(toolCallId), parseAnswers(output));
      this.list.addReplies(toolCallId, replies, at);
    } else this.list.addToolResult(toolCallId, hasFailed ? output : undefined, at);
  }
}

const answerLine = /^(\S+): (?:No answer provided|Selected option\(s\) (.*?)(?:, freeform: |$))?(.*)/s;

/** Parses lines such as `Question db: Selected option(s) pg, freeform: version 16` into the form that the editor stores. */
function parseAnswers(output: string): JsonObject[] {
  const [, ...lines] = output.split(/^Question (?=\S+: )/m);
  return lines.map((line) => {
    const [, questionId, optionIds, freeformText] = answerLine.exec(line.trim()) ?? [];
    return { questionId, selectedOptionIds: optionIds?.split(", "), freeformText };
  });
}

/** An answer names its question and its options by their ids, so their texts are looked up in the call's `input`. */
export function resolveAnswers(input: unknown, answers: readonly JsonObject[]): QuestionReply[] {
  return answers.map(({ questionId, selectedOptionIds, freeformText }) => {
    const { prompt, options } = asObjects(parseObject(input).questions).find(({ id }) => id === questionId) ?? {};
    const selectedOptions = asObjects(options).filter(({ id }) => [selectedOptionIds].flat().includes(id));
    const labels = selectedOptions.map(({ label }) => asText(label)).join(", ");
    return [asText(prompt), `${labels}\n${asText(freeformText)}`];
  });
}

/** Cursor surrounds the user's words with rules, open files and the like. */
function findUserQuery(text: string): string {
  const start = text.indexOf("<user_query>");
  const end = text.lastIndexOf("</user_query>");
  if (start >= 0) return text.slice(start + "<user_query>".length, end > start ? end : undefined);
  return /<user_info>|<system_notification>|^\[Previous conversation summary\]/.test(text) ? "" : text;
}

/** Cursor sends these in the user's name when a background task ends, or when a plan is started with its button. */
const automaticPrompt =
  /^\s*(Briefly inform the user about the task result|Perform any necessary follow-up actions in response to|(.*\n\n)?Implement the plan as specified, it is attached for your reference)/;

export const dropAutomaticPrompt = (text: string) => (automaticPrompt.test(text) ? "" : text);

/** The tag holds a time such as `Thursday, Apr 2, 2026, 9:15 PM (UTC+8)`. */
function findTimestampTag(text: string): string | undefined {
  return asTimestamp(/<timestamp>([^<]{1,80})<\/timestamp>/.exec(text)?.[1]?.replace(/[()]/g, ""));
}
