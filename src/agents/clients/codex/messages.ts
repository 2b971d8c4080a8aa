// Turns the rows of a Codex transcript, which Codex calls a rollout, into turns.
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  asText,
  asTimestamp,
  asTypeName,
  type JsonObject,
  parseObject,
} from "../../json-values.ts";
import type { TranscriptChat, TranscriptTurn } from "../../transcripts/reader.ts";
import type { FilePass } from "../../transcripts/tail.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

/** This is stored in import cursors. */
export interface RolloutHeader {
  readonly identity: Omit<TranscriptChat, "turns">;
  /** The rows before this ordinal are copied from the parent. */
  readonly firstOwnOrdinal: number;
}

interface PromptRecord {
  readonly id: unknown;
  readonly ordinal: number;
}

const ignoredTypes = new Set<unknown>([
  "session_meta",
  "turn_context",
  "world_state",
  "token_usage_record",
  "inter_agent_communication_metadata",
  "reasoning",
  "additional_tools",
  "web_search_call",
  "ghost_snapshot",
  "compaction",
  "tool_search_call",
  "tool_search_output",
  "image_generation_call",
]);
/** A UUID of version 7, whose first 13 characters are a time. */
const timeOrderedId = /^[\da-f]{8}-[\da-f]{4}-7/;
/** The app and the editors put attached files, open tabs and the like before the request. */
const requestPreamble = /^\s*[#<][\s\S]*?\n## My request(?: for Codex)?:/;
/** Codex records the template of `/init` in place of what was typed. */
const initTemplate = /^Generate a file named AGENTS\.md that serves as a contributor guide[\s\S]*/;
const maxRecentCalls = 20;

/**
 * Reads all three generations of the format. The newer two write each message twice: as an event, and as an item for
 * the model. Only the event tells a prompt from injected context, so prompts come from events, and answers from items.
 */
export class CodexMessages {
  readonly list = new TurnList();
  /** The turns that Codex marks as copied from another client's chat. */
  readonly importedTurns = new Set<TranscriptTurn>();
  title: string | undefined;
  /** The prompts that have not been rewound. */
  readonly #prompts: PromptRecord[] = [];
  /** The time of a user's item whose event has not come yet. */
  #pendingPromptTime: string | undefined;
  /** Where the current task's rows come from. */
  #taskSource: "own" | "parent" | "imported" = "own";

  /** `recentCallIds` are the last few calls that were items, since an event may repeat a call after its result. */
  constructor(
    private readonly header: RolloutHeader,
    private readonly pass: Pick<FilePass<unknown>, "trackTime" | "requireWholeFile">,
    private readonly onUnknownType: (type: string) => void,
    public recentCallIds: readonly unknown[] = [],
  ) {}

  get isSettled(): boolean {
    return this.list.isSettled && !this.#pendingPromptTime && this.#taskSource === "own";
  }

  read(row: JsonObject): void {
    const payload = asObject(row.payload);
    const at = asTimestamp(row.timestamp);
    const ordinal = asNumber(row.ordinal);
    if (ordinal < this.header.firstOwnOrdinal) return;
    if (!row.isSkimmed) this.pass.trackTime(at);
    const id = at && recordIdOf(row, payload);
    if (!this.list.beginRecord(id, at)) return;
    if (payload.type === "task_started") this.#taskSource = this.#findTaskSource(asText(payload.turn_id));
    if (this.#taskSource === "parent" || asObject(row.metadata).compaction_output) return;

    const firstNewTurn = this.list.turns.length;
    if (row.type === "session_meta") this.#readContinuation(asObject(payload.history_base));
    else if (row.type === "event_msg") this.#readEvent(payload, { id, ordinal }, at);
    else if (row.type === "response_item") this.#readItem(payload, at);
    else if (row.type === "compacted") this.#removeSummary(asText(payload.message));
    // The oldest generation has no envelope, so its rows are the items themselves.
    else if (row.type === "message" && row.role === "user") this.list.addPrompt(stripInstructions(row.content));
    else if (row.type || !(row.record_type || row.id)) this.#readItem(row);

    if (this.#taskSource !== "imported") return;
    for (const turn of this.list.turns.slice(firstNewTurn)) this.importedTurns.add(turn);
    if (payload.type === "task_complete") this.#taskSource = "own";
  }

  /** A file that continues a thread says from which ordinal. Any later prompt was edited or taken back. */
  #readContinuation({ end_ordinal_exclusive: end }: JsonObject): void {
    this.#rewind(this.#prompts.filter(({ ordinal }) => ordinal >= asNumber(end)).length);
  }

  #rewind(promptCount: number): void {
    this.pass.requireWholeFile();
    if (promptCount > 0) this.list.rewindTo(this.#prompts.splice(-promptCount)[0]?.id);
  }

  /** Older forks replay their parent without a mark. But ids sort by time, and a fork's own tasks are newer than it is. */
  #findTaskSource(taskId: string) {
    const { id, parent } = this.header.identity;
    const isOlder = timeOrderedId.test(taskId) && timeOrderedId.test(id) && taskId.slice(0, 13) < id.slice(0, 13);
    if (parent && isOlder) return "parent";
    return taskId.startsWith("external-import-turn-") ? "imported" : "own";
  }

  /** Older versions write a compaction's summary as an answer, and only the next row says that it was a summary. */
  #removeSummary(summary: string): void {
    if (summary) this.pass.requireWholeFile();
    const last = this.list.turns.at(-1);
    if (last?.kind === "answer" && summary.trimEnd().endsWith(last.text)) this.list.turns.pop();
  }

  #readEvent(event: JsonObject, record: PromptRecord, at?: string): void {
    const { list } = this;
    const item = event.type === "item_completed" ? asObject(event.item) : {};
    if (event.type === "user_message" || item.type === "UserMessage") {
      this.#prompts.push(record);
      const text = asText(event.message ?? item.content);
      list.addPrompt(text.replace(requestPreamble, "").replace(initTemplate, "/init"), this.#pendingPromptTime ?? at);
    } else if (event.type === "thread_rolled_back") this.#rewind(asNumber(event.num_turns));
    else if (event.type === "thread_name_updated") this.title = asString(event.thread_name);
    else if (item.type === "CommandExecution" && item.source === "user_shell") list.addUserCommand(item.command, at);
    else if (event.type === "exec_command_end" && event.source === "user_shell") list.addUserCommand(event.command, at);
    else if (item.type === "CommandExecution")
      this.#addFinishedCall(item, "shell", item, asText(item.aggregated_output), at);
    else if (item.type === "McpToolCall") {
      const output = asText(asObject(item.error).message ?? asObject(item.result).content);
      this.#addFinishedCall(item, `mcp__${asText(item.server)}__${asText(item.tool)}`, item.arguments, output, at);
    } else if (item.type === "FileChange") {
      const patch = Object.keys(asObject(item.changes)).map((path) => `*** Update File: ${path}`);
      this.#addFinishedCall(item, "apply_patch", patch.join("\n"), asText(item.stderr), at);
    }
    if (event.type !== "item_started" && event.type !== "token_count") this.#pendingPromptTime = undefined;
  }

  /** In Codex's code mode, the event of a finished call is the only record of that call. */
  #addFinishedCall({ id, status, exit_code }: JsonObject, name: string, input: unknown, output: string, at?: string) {
    if (!this.recentCallIds.includes(id)) this.list.addToolCall(id, name, input, at);
    if (status === "declined") this.list.addRejection(id, "", at);
    else this.list.addToolResult(id, status === "failed" || exit_code ? output : undefined, at);
  }

  #readItem(item: JsonObject, at?: string): void {
    switch (item.type) {
      case "message":
        if (item.role === "user") this.#pendingPromptTime = at;
        else if (item.role === "assistant") this.list.addAnswer(asText(item.content), at);
        break;
      case "agent_message":
        this.list.addPrompt(findSubagentTask(item.content), at);
        break;
      case "function_call":
      case "custom_tool_call":
      case "local_shell_call":
        this.#readCall(item, at);
        break;
      case "function_call_output":
      case "custom_tool_call_output":
        this.#readCallOutput(item.call_id, asText(item.output), at);
        break;
      default:
        if (!ignoredTypes.has(item.type)) this.onUnknownType(asTypeName(item.type));
    }
  }

  #readCall(item: JsonObject, at?: string): void {
    // This is the script of code mode. The calls that it makes have their own events.
    if (item.type === "custom_tool_call" && item.name === "exec") return;
    const namespace = asText(item.namespace);
    const prefix = namespace.startsWith("mcp__") ? `${namespace.replace(/_+$/, "")}__` : "";
    const name = prefix + (asString(item.name) ?? "shell");
    this.recentCallIds = [...this.recentCallIds.slice(1 - maxRecentCalls), asString(item.call_id)];
    this.list.addToolCall(item.call_id, name, item.arguments ?? item.input ?? item.action, at);
  }

  #readCallOutput(callId: unknown, output: string, at?: string): void {
    if (this.list.isQuestion(callId)) this.list.addReplies(callId, output, at);
    // Only the event that follows says whether an aborted command had been allowed to run.
    else if (!output.endsWith("\naborted by user")) this.list.addToolResult(callId, findFailure(output), at);
  }
}

/** Rows have no ids. A replayed row has the same time and content, and in the newest files the same ordinal. */
function recordIdOf({ timestamp, ordinal }: JsonObject, payload: JsonObject): string | undefined {
  const item = asObject(payload.item);
  const content = asText(payload.call_id ?? item.id ?? payload.message ?? payload.content ?? item.content);
  if (!content && payload.type !== "thread_rolled_back") return undefined;
  return `${timestamp} ${asNumber(ordinal)} ${asText(payload.type)} ${content.length} ${content.slice(0, 100)}`;
}

function stripInstructions(content: unknown): string {
  return asText(asObjects(content).filter(({ text }) => !asText(text).startsWith("# AGENTS.md instructions")));
}

/** Returns what a subagent was asked to do, without any part that the provider has encrypted. */
function findSubagentTask(content: unknown): string {
  const [heading, ...payload] = asText(content).split("Payload:\n");
  if (!heading?.startsWith("Message Type: NEW_TASK")) return "";
  const readableParts = asObjects(content)
    .map(({ encrypted_content }) => asText(encrypted_content))
    .filter((text) => !/^[\w+/=-]*$/.test(text));
  return [payload.join("Payload:\n"), ...readableParts].join("\n");
}

const errorNotice =
  /^(apply_patch verification failed|failed |error|execution error|exec_command failed|(exec command |patch )?rejected by user)/i;

/** Returns what a call printed if it failed, and undefined if it succeeded. */
function findFailure(output: string): string | undefined {
  if (output.startsWith('{"output":')) {
    const result = parseObject(output);
    return asObject(result.metadata).exit_code ? asText(result.output) : undefined;
  }
  // Some versions repeat the whole command first, so their heading can be long.
  const [heading = ""] = output.slice(0, output.startsWith("Command: ") ? undefined : 300).split(/^Output:$/m, 1);
  const [statusLine, exitCode] = /^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(heading) ?? [];
  if (!statusLine) return errorNotice.test(output) ? output : undefined;
  return exitCode === "0" ? undefined : output.slice(heading.length).replace(/^Output:\n/, "") || statusLine;
}

const itemEnvelope = /^\{"timestamp":"[^"]*",(?:"ordinal":(\d+),)?"type":"response_item","payload":\{"type":"(\w+)",/;
const successfulOutput =
  /"call_id":"([\w-]+)","output":"(?:Chunk ID: \w+\\nWall time: [\d.]+ seconds\\nProcess exited with code|Exit code:) 0\\n/;

/** Recognises reasoning and the output of commands that succeeded, which make up most of a file, without parsing them. */
export function skimCodexRow(line: Buffer): JsonObject | undefined {
  const start = line.toString("latin1", 0, 500);
  const [, ordinal, type] = itemEnvelope.exec(start) ?? [];
  const call_id = type === "function_call_output" ? successfulOutput.exec(start)?.[1] : undefined;
  const endsWithBrace = line.at(-1) === 0x7d;
  if (!endsWithBrace || !(call_id || type === "reasoning")) return undefined;
  return { ordinal: ordinal && Number(ordinal), type: "response_item", isSkimmed: true, payload: { type, call_id } };
}
