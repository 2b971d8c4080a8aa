import { basename, dirname, join } from "node:path";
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
import type { ReadRequest, TranscriptChat } from "../../transcripts/reader.ts";
import { indexEntry, sideDocument } from "../../transcripts/side-files.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

const passedOver =
  /^(metadata|forked|interruptionReminder|context|turn|agent|config|tools|usage|permission|plan|plan_mode|llm|goal|profile|full_compaction|micro_compaction|runtime|prompt|interaction|plugin|subagent|token_counting|task|cron|file_history|swarm_mode|tower|tower_mode|mcp)(\.|$)/;
const refusal =
  /^(?:Tool "[^"]+" was not run because the user rejected the approval request\.|Plan rejected by user\..*|User rejected the plan\.)(?: (?:Reason|Feedback):(.*?))?(?: Try a different approach — .*)?$/s;
const cancellation = /^Tool "[^"]+" was not run because the approval request was cancelled/;

/** Kimi Code's `sessions/<workspace>/<session>/agents/<agent>/wire.jsonl`. */
export function readWire(path: string, rows: Iterable<JsonObject>, reading: ReadRequest): TranscriptChat | undefined {
  const [agent, home] = [basename(dirname(path)), join(path, "..", "..", "..")];
  const [session, state] = [basename(home), sideDocument(join(home, "state.json"))];
  const listed = indexEntry(join(home, "..", "..", "..", "session_index.jsonl"), "sessionId", session);
  const folder = asString(listed.workDir) ?? asString(state.workDir) ?? asString(state.cwd);
  if (!reading.wants(folder)) return undefined;

  const [list, origin, started] = [new TurnList(), asString(state.forkedFrom), asTimestamp(state.createdAt)];
  /** The ids of the prompts that still stand. An undo counts them from the end. */
  const prompts: unknown[] = [];
  for (const row of rows) {
    const [at, message] = [asTimestamp(row.time), asObject(row.message)];
    // A fork starts as a copy, with the old times.
    if (origin && at && started && at < started) continue;
    const isPrompt = row.type === "context.append_message" && isPersons(message);
    const id = isPrompt ? (message.id ?? Symbol()) : undefined;
    if (!list.beginRecord(id, at)) continue;
    if (isPrompt && !asObject(message.origin).inTurn) prompts.push(id);
    if (row.type === "context.append_message") readMessage(message, list, at);
    else if (row.type === "context.append_loop_event") readEvent(asObject(row.event), list, at);
    else if (row.type === "context.undo" && asNumber(row.count) >= 1)
      list.rewindTo(prompts.splice(-asNumber(row.count))[0]);
    else if (!passedOver.test(asTypeName(row.type))) reading.onUnknownType(asTypeName(row.type));
  }
  const common = { folder, started, turns: list.turns, times: list.times };
  if (agent !== "main") return { ...common, id: `${session}-${agent}`, parent: { id: session, kind: "subagent" } };
  const title = state.title === "New Session" ? undefined : asString(state.title);
  return { ...common, id: session, title, parent: origin ? { id: origin, kind: "fork" } : undefined };
}

function isPersons({ role, origin }: JsonObject): boolean {
  const { kind = "user", trigger } = asObject(origin);
  return role === "user" && (kind === "user" || trigger === "user-slash");
}

/** The message holds the text of each skill or command, and only its origin has what was typed. */
function typedIn({ content, origin }: JsonObject): string {
  const { trigger, skillName, skillArgs, pluginId, commandName, commandArgs, skillActivations } = asObject(origin);
  const name = asString(skillName) ?? [pluginId, commandName].flatMap((part) => asString(part) ?? []).join(":");
  const parts = asObjects(content).slice(trigger === "user-slash" ? 1 : asObjects(skillActivations).length);
  const text = asString(content) ?? asProse(parts.filter((part) => !asText(part.text).startsWith("<system>")));
  return trigger === "user-slash" ? `/${name} ${asText(skillArgs ?? commandArgs)}\n${asProse(parts)}` : text;
}

/** Answers and results are whole messages only in a chat that was brought over from the older client. */
function readMessage(message: JsonObject, list: TurnList, at?: string): void {
  const [text, { kind, name, phase, inTurn }] = [asProse(message.content), asObject(message.origin)];
  if (isPersons(message)) list[inTurn ? "addInterjection" : "addPrompt"](typedIn(message), at);
  else if (message.role === "user" && name === "subagent") list.addPrompt(text, at);
  else if (kind === "shell_command" && phase === "input")
    list.addUserCommand(unescaped(text.replace(/<\/?bash-input>/g, "")), at);
  else if (message.role === "tool") readResult(message.toolCallId, text, message.isError, list, at);
  else if (message.role === "assistant" && kind !== "compaction_summary" && kind !== "hook_result") {
    list.addAnswer(text, at);
    for (const call of asObjects(message.toolCalls)) {
      const called = asObject(call.function ?? call);
      list.addToolCall(call.id, asText(called.name), called.arguments, at);
    }
  }
}

const entities: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const unescaped = (xml: string) => xml.replace(/&\w+;/g, (entity) => entities[entity] ?? entity);

function readEvent(
  { type, part, toolCallId, name, args, display, result }: JsonObject,
  list: TurnList,
  at?: string,
): void {
  const { isError, output } = asObject(result);
  if (type === "content.part") list.addAnswer(asProse([part]), at);
  // A plan is written to a file, and is here only as it was shown.
  else if (type === "tool.call")
    list.addToolCall(toolCallId, asText(name), { plan: asObject(display).plan, ...parseObject(args) }, at);
  else if (type === "tool.result") readResult(toolCallId, asText(output), isError, list, at);
}

function readResult(id: unknown, output: string, isError: unknown, list: TurnList, at?: string): void {
  const refused = refusal.exec(output);
  if (refused) list.addRejection(id, refused[1] ?? "", at);
  else if (!isError && list.isQuestion(id)) list.addReplies(id, output, at);
  else list.addToolResult(id, isError && !cancellation.test(output) ? output : undefined, at);
}
