// Turns the records of a `wire.jsonl` into turns: first for Kimi Code, then for the older Python client.
import {
  asNumber,
  asObject,
  asObjects,
  asProse,
  asString,
  asText,
  asTimestamp,
  asTypeName,
  type JsonObject,
  parseObject,
} from "../../json-values.ts";
import type { ReadRequest } from "../../transcripts/reader.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

const ignoredType =
  /^(metadata|forked|interruptionReminder|context|turn|agent|config|tools|usage|permission|plan|plan_mode|llm|goal|profile|full_compaction|micro_compaction|runtime|prompt|interaction|plugin|subagent|token_counting|task|cron|file_history|swarm_mode|tower|tower_mode|mcp)(\.|$)/;
const rejectionNotice =
  /^(?:Tool "[^"]+" was not run because the user rejected the approval request\.|Plan rejected by user\..*|User rejected the plan\.)(?: (?:Reason|Feedback):(.*?))?(?: Try a different approach — .*)?$/s;
const cancellationNotice = /^Tool "[^"]+" was not run because the approval request was cancelled/;

/** A fork starts with a copy of its parent's records, with their old times, so those before `forkedAt` are skipped. */
export function readKimiTurns(
  rows: Iterable<JsonObject>,
  forkedAt: string | undefined,
  request: ReadRequest,
): TurnList {
  const list = new TurnList();
  /** The prompts that have not been undone. An undo counts them from the end. */
  const promptIds: unknown[] = [];
  for (const row of rows) {
    const at = asTimestamp(row.time);
    if (forkedAt && at && at < forkedAt) continue;
    const message = asObject(row.message);
    const isPrompt = row.type === "context.append_message" && isFromUser(message);
    const id = isPrompt ? (message.id ?? Symbol()) : undefined;
    if (!list.beginRecord(id, at)) continue;
    if (isPrompt && !asObject(message.origin).inTurn) promptIds.push(id);
    if (row.type === "context.append_message") readMessage(message, list, at);
    else if (row.type === "context.append_loop_event") readLoopEvent(asObject(row.event), list, at);
    else if (row.type === "context.undo" && asNumber(row.count) >= 1)
      list.rewindTo(promptIds.splice(-asNumber(row.count))[0]);
    else if (!ignoredType.test(asTypeName(row.type))) request.onUnknownType(asTypeName(row.type));
  }
  return list;
}

function isFromUser({ role, origin }: JsonObject): boolean {
  const { kind = "user", trigger } = asObject(origin);
  return role === "user" && (kind === "user" || trigger === "user-slash");
}

/** Answers and results are whole messages only in a chat that was taken over from the Python client. */
function readMessage(message: JsonObject, list: TurnList, at?: string): void {
  const text = asProse(message.content);
  const { kind, name, phase, inTurn } = asObject(message.origin);
  if (isFromUser(message)) {
    if (inTurn) list.addInterjection(findTypedText(message), at);
    else list.addPrompt(findTypedText(message), at);
  } else if (message.role === "user" && name === "subagent") list.addPrompt(text, at);
  else if (kind === "shell_command" && phase === "input")
    list.addUserCommand(unescapeXml(text.replace(/<\/?bash-input>/g, "")), at);
  else if (message.role === "tool") readResult(message.toolCallId, text, message.isError, list, at);
  else if (message.role === "assistant" && kind !== "compaction_summary" && kind !== "hook_result") {
    list.addAnswer(text, at);
    for (const call of asObjects(message.toolCalls)) {
      const tool = asObject(call.function ?? call);
      list.addToolCall(call.id, asText(tool.name), tool.arguments, at);
    }
  }
}

/** A message starts with the full text of each skill or command that it uses. Only its origin has what was typed. */
function findTypedText({ content, origin }: JsonObject): string {
  const { trigger, skillName, skillArgs, pluginId, commandName, commandArgs, skillActivations } = asObject(origin);
  if (trigger === "user-slash") {
    const name = asString(skillName) ?? [pluginId, commandName].flatMap((part) => asString(part) ?? []).join(":");
    return `/${name} ${asText(skillArgs ?? commandArgs)}\n${asProse(asObjects(content).slice(1))}`;
  }
  const parts = asObjects(content).slice(asObjects(skillActivations).length);
  return asString(content) ?? asProse(parts.filter((part) => !asText(part.text).startsWith("<system>")));
}

const xmlEntities: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const unescapeXml = (xml: string) => xml.replace(/&\w+;/g, (entity) => xmlEntities[entity] ?? entity);

function readLoopEvent(event: JsonObject, list: TurnList, at?: string): void {
  const { type, toolCallId } = event;
  if (type === "content.part") list.addAnswer(asProse([event.part]), at);
  else if (type === "tool.call") {
    // A plan is written to a file, so the transcript has it only in the call's display.
    const input = { plan: asObject(event.display).plan, ...parseObject(event.args) };
    list.addToolCall(toolCallId, asText(event.name), input, at);
  } else if (type === "tool.result") {
    const { isError, output } = asObject(event.result);
    readResult(toolCallId, asText(output), isError, list, at);
  }
}

function readResult(callId: unknown, output: string, isError: unknown, list: TurnList, at?: string): void {
  const rejection = rejectionNotice.exec(output);
  if (rejection) list.addRejection(callId, rejection[1] ?? "", at);
  else if (!isError && list.isQuestion(callId)) list.addReplies(callId, output, at);
  else list.addToolResult(callId, isError && !cancellationNotice.test(output) ? output : undefined, at);
}

const ignoredPythonType =
  /^(metadata$|TurnEnd$|Step|Status|Compaction|Approval|Question|Subagent|MCP|Hook|Notification)/;

export function readPythonKimiTurns(rows: Iterable<JsonObject>, request: ReadRequest): TurnList {
  const list = new TurnList();
  /** An answer, or a call's arguments, whose pieces are still arriving. */
  let partial: { call?: JsonObject; text: string; at?: string } | undefined;
  function flush(): void {
    if (!partial) return;
    const { call, text, at } = partial;
    if (call) list.addToolCall(call.id, asText(asObject(call.function).name), text, at);
    else list.addAnswer(text, at);
    partial = undefined;
  }

  for (const row of rows) {
    const message = asObject(row.message ?? row);
    const { type } = message;
    const payload = asObject(message.payload);
    const at = asTimestamp(row.timestamp);
    list.beginRecord(undefined, at);
    if (type === "ToolCallPart") {
      if (partial?.call) partial.text += asText(payload.arguments_part);
    } else if (type === "ContentPart") {
      if (partial?.call) flush();
      partial ??= { text: "", at };
      partial.text += asProse([payload]);
    } else if (type !== "StatusUpdate") {
      flush();
      if (type === "TurnBegin") list.addPrompt(asProse(payload.user_input), at);
      else if (type === "SteerInput") list.addInterjection(asProse(payload.user_input), at);
      else if (type === "PlanDisplay") list.addAnswer(asText(payload.content), at);
      else if (type === "ToolCall") partial = { call: payload, text: asText(asObject(payload.function).arguments), at };
      else if (type === "ToolResult") readPythonResult(payload, list, at);
      else if (!ignoredPythonType.test(asTypeName(type))) request.onUnknownType(asTypeName(type));
    }
  }
  flush();
  return list;
}

function readPythonResult({ tool_call_id: callId, return_value }: JsonObject, list: TurnList, at?: string): void {
  const { is_error, output, message } = asObject(return_value);
  if (!is_error && list.isQuestion(callId)) list.addReplies(callId, asText(output), at);
  else list.addToolResult(callId, is_error ? `${asText(output)}\n${asText(message)}` : undefined, at);
}
