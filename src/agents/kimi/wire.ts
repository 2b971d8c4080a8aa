import { basename, dirname, join } from "node:path";
import type { Row } from "../transcripts/json-lines.ts";
import type { Chat, Reading } from "../transcripts/reader.ts";
import { indexEntry, sideDocument } from "../transcripts/side-files.ts";
import { TurnList } from "../transcripts/turn-list.ts";
import {
  instantIn,
  numberOf,
  parsedRow,
  proseOf,
  rowOf,
  rowsOf,
  stringOf,
  textOf,
  typeName,
} from "../transcripts/values.ts";

const passedOver =
  /^(metadata|forked|interruptionReminder|context|turn|agent|config|tools|usage|permission|plan|plan_mode|llm|goal|profile|full_compaction|micro_compaction|runtime|prompt|interaction|plugin|subagent|token_counting|task|cron|file_history|swarm_mode|tower|tower_mode|mcp)(\.|$)/;
const refusal =
  /^(?:Tool "[^"]+" was not run because the user rejected the approval request\.|Plan rejected by user\..*|User rejected the plan\.)(?: (?:Reason|Feedback):(.*?))?(?: Try a different approach — .*)?$/s;
const cancellation = /^Tool "[^"]+" was not run because the approval request was cancelled/;

/** Kimi Code's `sessions/<workspace>/<session>/agents/<agent>/wire.jsonl`. */
export function readWire(path: string, rows: Iterable<Row>, reading: Reading): Chat | undefined {
  const [agent, home] = [basename(dirname(path)), join(path, "..", "..", "..")];
  const [session, state] = [basename(home), sideDocument(join(home, "state.json"))];
  const listed = indexEntry(join(home, "..", "..", "..", "session_index.jsonl"), "sessionId", session);
  const folder = stringOf(listed.workDir) ?? stringOf(state.workDir) ?? stringOf(state.cwd);
  if (!reading.wants(folder)) return undefined;

  const [list, origin, started] = [new TurnList(), stringOf(state.forkedFrom), instantIn(state.createdAt)];
  /** The ids of the prompts that still stand. An undo counts them from the end. */
  const prompts: unknown[] = [];
  for (const row of rows) {
    const [at, message] = [instantIn(row.time), rowOf(row.message)];
    // A fork starts as a copy, with the old times.
    if (origin && at && started && at < started) continue;
    const isPrompt = row.type === "context.append_message" && isPersons(message);
    const id = isPrompt ? (message.id ?? Symbol()) : undefined;
    if (!list.record(id, at)) continue;
    if (isPrompt && !rowOf(message.origin).inTurn) prompts.push(id);
    if (row.type === "context.append_message") readMessage(message, list, at);
    else if (row.type === "context.append_loop_event") readEvent(rowOf(row.event), list, at);
    else if (row.type === "context.undo" && numberOf(row.count) >= 1)
      list.rewind(prompts.splice(-numberOf(row.count))[0]);
    else if (!passedOver.test(typeName(row.type))) reading.unknown(typeName(row.type));
  }
  const common = { folder, started, turns: list.turns, times: list.times };
  if (agent !== "main") return { ...common, id: `${session}-${agent}`, parent: { id: session, kind: "subagent" } };
  const title = state.title === "New Session" ? undefined : stringOf(state.title);
  return { ...common, id: session, title, parent: origin ? { id: origin, kind: "fork" } : undefined };
}

function isPersons({ role, origin }: Row): boolean {
  const { kind = "user", trigger } = rowOf(origin);
  return role === "user" && (kind === "user" || trigger === "user-slash");
}

/** The message holds the text of each skill or command, and only its origin has what was typed. */
function typedIn({ content, origin }: Row): string {
  const { trigger, skillName, skillArgs, pluginId, commandName, commandArgs, skillActivations } = rowOf(origin);
  const name = stringOf(skillName) ?? [pluginId, commandName].flatMap((part) => stringOf(part) ?? []).join(":");
  const parts = rowsOf(content).slice(trigger === "user-slash" ? 1 : rowsOf(skillActivations).length);
  const text = stringOf(content) ?? proseOf(parts.filter((part) => !textOf(part.text).startsWith("<system>")));
  return trigger === "user-slash" ? `/${name} ${textOf(skillArgs ?? commandArgs)}\n${proseOf(parts)}` : text;
}

/** Answers and results are whole messages only in a chat that was brought over from the older client. */
function readMessage(message: Row, list: TurnList, at?: string): void {
  const [text, { kind, name, phase, inTurn }] = [proseOf(message.content), rowOf(message.origin)];
  if (isPersons(message)) list[inTurn ? "interject" : "prompt"](typedIn(message), at);
  else if (message.role === "user" && name === "subagent") list.prompt(text, at);
  else if (kind === "shell_command" && phase === "input")
    list.typed(unescaped(text.replace(/<\/?bash-input>/g, "")), at);
  else if (message.role === "tool") readResult(message.toolCallId, text, message.isError, list, at);
  else if (message.role === "assistant" && kind !== "compaction_summary" && kind !== "hook_result") {
    list.answer(text, at);
    for (const call of rowsOf(message.toolCalls)) {
      const called = rowOf(call.function ?? call);
      list.call(call.id, textOf(called.name), called.arguments, at);
    }
  }
}

const entities: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const unescaped = (xml: string) => xml.replace(/&\w+;/g, (entity) => entities[entity] ?? entity);

function readEvent({ type, part, toolCallId, name, args, display, result }: Row, list: TurnList, at?: string): void {
  const { isError, output } = rowOf(result);
  if (type === "content.part") list.answer(proseOf([part]), at);
  // A plan is written to a file, and is here only as it was shown.
  else if (type === "tool.call")
    list.call(toolCallId, textOf(name), { plan: rowOf(display).plan, ...parsedRow(args) }, at);
  else if (type === "tool.result") readResult(toolCallId, textOf(output), isError, list, at);
}

function readResult(id: unknown, output: string, isError: unknown, list: TurnList, at?: string): void {
  const refused = refusal.exec(output);
  if (refused) list.rejected(id, refused[1] ?? "", at);
  else if (!isError && list.isQuestion(id)) list.answered(id, output, at);
  else list.result(id, isError && !cancellation.test(output) ? output : undefined, at);
}
