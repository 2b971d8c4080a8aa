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
import type { Pass } from "../../transcripts/tail.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

export interface Header {
  readonly identity: Omit<TranscriptChat, "turns">;
  /** The rows before it are the parent's. */
  readonly firstOwnOrdinal: number;
}

const passedOver = new Set<unknown>([
  ...["session_meta", "turn_context", "world_state", "token_usage_record", "inter_agent_communication_metadata"],
  ...["reasoning", "additional_tools", "web_search_call", "ghost_snapshot", "compaction"],
  ...["tool_search_call", "tool_search_output", "image_generation_call"],
]);
const timeOrderedId = /^[\da-f]{8}-[\da-f]{4}-7/;

/** The app and the editors put attached files, open tabs and the like before the request. */
const beforeRequest = /^\s*[#<][\s\S]*?\n## My request(?: for Codex)?:/;
/** Codex records the template of this command in place of what was typed. */
const initTemplate = /^Generate a file named AGENTS\.md that serves as a contributor guide[\s\S]*/;
const maxCalls = 20;

/**
 * The rows of all three generations. The newer two write each message twice, as an event and as an item for the model.
 * Only the event tells a prompt from injected context, so prompts come from events, and answers from items.
 */
export class Rollout {
  readonly list = new TurnList();
  /** The turns that Codex copied from another client's chat. */
  readonly imported = new Set<TranscriptTurn>();
  title: string | undefined;
  /** The prompts that have not been rewound, by their records. */
  readonly #prompts: { readonly id: unknown; readonly ordinal: number }[] = [];
  /** When the item was written whose event is yet to come. */
  #askedAt: string | undefined;
  #turn: "own" | "parent's" | "imported" = "own";

  /** `calls` are the ids of the last few calls that were items, since an event may repeat one after its result. */
  constructor(
    private readonly header: Header,
    private readonly pass: Pick<Pass<unknown>, "note" | "needsWholeFile">,
    private readonly unknown: (type: string) => void,
    public calls: readonly unknown[] = [],
  ) {}

  get isSettled(): boolean {
    return this.list.isSettled && !this.#askedAt && this.#turn === "own";
  }

  read(row: JsonObject): void {
    const [payload, at, ordinal] = [asObject(row.payload), asTimestamp(row.timestamp), asNumber(row.ordinal)];
    if (ordinal < this.header.firstOwnOrdinal) return;
    if (!row.isGlanced) this.pass.note(at);
    const id = at && idOf(row, payload);
    if (!this.list.beginRecord(id, at)) return;
    if (payload.type === "task_started") this.#turn = this.#whoseTurn(asText(payload.turn_id));
    if (this.#turn === "parent's" || asObject(row.metadata).compaction_output) return;

    const start = this.list.turns.length;
    if (row.type === "session_meta") this.#goOnFrom(asObject(payload.history_base));
    else if (row.type === "event_msg") this.#event(payload, { id, ordinal }, at);
    else if (row.type === "response_item") this.#item(payload, at);
    else if (row.type === "compacted") this.#dropSummary(asText(payload.message));
    else if (row.type === "message" && row.role === "user") this.list.addPrompt(withoutInstructions(row.content));
    else if (row.type || !(row.record_type || row.id)) this.#item(row);
    if (this.#turn !== "imported") return;
    for (const turn of this.list.turns.slice(start)) this.imported.add(turn);
    if (payload.type === "task_complete") this.#turn = "own";
  }

  /** A file that continues a thread says from where. Any prompt after that place was edited or taken back. */
  #goOnFrom({ end_ordinal_exclusive: end }: JsonObject): void {
    this.#rewind(this.#prompts.filter(({ ordinal }) => ordinal >= asNumber(end)).length);
  }

  #rewind(prompts: number): void {
    this.pass.needsWholeFile();
    if (prompts > 0) this.list.rewindTo(this.#prompts.splice(-prompts)[0]?.id);
  }

  /** Older forks replay with no mark, but their ids sort by time, and no turn of their own is older than they are. */
  #whoseTurn(turn: string) {
    const { id, parent } = this.header.identity;
    const isOlder = timeOrderedId.test(turn) && timeOrderedId.test(id) && turn.slice(0, 13) < id.slice(0, 13);
    return parent && isOlder ? "parent's" : turn.startsWith("external-import-turn-") ? "imported" : "own";
  }

  /** Older versions write it as an answer, and then say what it was. */
  #dropSummary(summary: string): void {
    if (summary) this.pass.needsWholeFile();
    const last = this.list.turns.at(-1);
    if (last?.kind === "answer" && summary.trimEnd().endsWith(last.text)) this.list.turns.pop();
  }

  #event(event: JsonObject, record: { id: unknown; ordinal: number }, at?: string): void {
    const item = event.type === "item_completed" ? asObject(event.item) : {};
    if (event.type === "user_message" || item.type === "UserMessage") {
      this.#prompts.push(record);
      this.list.addPrompt(
        asText(event.message ?? item.content)
          .replace(beforeRequest, "")
          .replace(initTemplate, "/init"),
        this.#askedAt ?? at,
      );
    } else if (event.type === "thread_rolled_back") this.#rewind(asNumber(event.num_turns));
    else if (event.type === "thread_name_updated") this.title = asString(event.thread_name);
    else if (item.type === "CommandExecution" && item.source === "user_shell")
      this.list.addUserCommand(item.command, at);
    else if (event.type === "exec_command_end" && event.source === "user_shell")
      this.list.addUserCommand(event.command, at);
    else if (item.type === "CommandExecution") this.#ran(item, "shell", item, asText(item.aggregated_output), at);
    else if (item.type === "McpToolCall") {
      const output = asText(asObject(item.error).message ?? asObject(item.result).content);
      this.#ran(item, `mcp__${asText(item.server)}__${asText(item.tool)}`, item.arguments, output, at);
    } else if (item.type === "FileChange") {
      const patch = Object.keys(asObject(item.changes)).map((path) => `*** Update File: ${path}`);
      this.#ran(item, "apply_patch", patch.join("\n"), asText(item.stderr), at);
    }
    if (event.type !== "item_started" && event.type !== "token_count") this.#askedAt = undefined;
  }

  /** In code mode this event is the only record of the call. */
  #ran({ id, status, exit_code }: JsonObject, name: string, input: unknown, output: string, at?: string): void {
    if (!this.calls.includes(id)) this.list.addToolCall(id, name, input, at);
    if (status === "declined") this.list.addRejection(id, "", at);
    else this.list.addToolResult(id, status === "failed" || exit_code ? output : undefined, at);
  }

  #item(item: JsonObject, at?: string): void {
    const { type, role, call_id } = item;
    if (type === "message") {
      if (role === "user") this.#askedAt = at;
      else if (role === "assistant") this.list.addAnswer(asText(item.content), at);
    } else if (type === "agent_message") this.list.addPrompt(taskIn(item.content), at);
    else if (type === "function_call" || type === "custom_tool_call" || type === "local_shell_call") {
      // Code mode's script. What it ran has events of its own.
      if (type === "custom_tool_call" && item.name === "exec") return;
      const prefix = asText(item.namespace).startsWith("mcp__") ? `${asText(item.namespace).replace(/_+$/, "")}__` : "";
      this.calls = [...this.calls.slice(1 - maxCalls), asString(call_id)];
      this.list.addToolCall(
        call_id,
        prefix + (asString(item.name) ?? "shell"),
        item.arguments ?? item.input ?? item.action,
        at,
      );
    } else if (type === "function_call_output" || type === "custom_tool_call_output") {
      const output = asText(item.output);
      if (this.list.isQuestion(call_id)) this.list.addReplies(call_id, output, at);
      // Only the event that follows says whether an aborted command had been allowed to run.
      else if (!output.endsWith("\naborted by user")) this.list.addToolResult(call_id, failureIn(output), at);
    } else if (!passedOver.has(type)) this.unknown(asTypeName(type));
  }
}

/** Rows have no ids of their own. A replay has the same time and content, and in the newest files the same ordinal. */
function idOf({ timestamp, ordinal }: JsonObject, payload: JsonObject): string | undefined {
  const item = asObject(payload.item);
  const content = asText(payload.call_id ?? item.id ?? payload.message ?? payload.content ?? item.content);
  if (!content && payload.type !== "thread_rolled_back") return undefined;
  return `${timestamp} ${asNumber(ordinal)} ${asText(payload.type)} ${content.length} ${content.slice(0, 100)}`;
}

function withoutInstructions(content: unknown): string {
  return asText(asObjects(content).filter(({ text }) => !asText(text).startsWith("# AGENTS.md instructions")));
}

/** What a subagent was asked to do, unless the provider has encrypted it. */
function taskIn(content: unknown): string {
  const [heading, ...payload] = asText(content).split("Payload:\n");
  if (!heading?.startsWith("Message Type: NEW_TASK")) return "";
  const sealed = asObjects(content).map(({ encrypted_content }) => asText(encrypted_content));
  return [payload.join("Payload:\n"), ...sealed.filter((text) => !/^[\w+/=-]*$/.test(text))].join("\n");
}

function failureIn(output: string): string | undefined {
  if (output.startsWith('{"output":')) {
    const { output: printed, metadata } = parseObject(output);
    return asObject(metadata).exit_code ? asText(printed) : undefined;
  }
  // Some versions repeat the whole command first.
  const [heading = ""] = output.slice(0, output.startsWith("Command: ") ? undefined : 300).split(/^Output:$/m, 1);
  const status = /^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(heading);
  if (status)
    return status[1] === "0" ? undefined : output.slice(heading.length).replace(/^Output:\n/, "") || status[0];
  return /^(apply_patch verification failed|failed |error|execution error|exec_command failed|(exec command |patch )?rejected by user)/i.test(
    output,
  )
    ? output
    : undefined;
}

const envelope = /^\{"timestamp":"[^"]*",(?:"ordinal":(\d+),)?"type":"response_item","payload":\{"type":"(\w+)",/;
const succeeded =
  /"call_id":"([\w-]+)","output":"(?:Chunk ID: \w+\\nWall time: [\d.]+ seconds\\nProcess exited with code|Exit code:) 0\\n/;

/** Reasoning and the output of commands that succeeded make up most of a file. */
export function glance(line: Buffer): JsonObject | undefined {
  const start = line.toString("latin1", 0, 500);
  const [, ordinal, type] = envelope.exec(start) ?? [];
  const call_id = type === "function_call_output" ? succeeded.exec(start)?.[1] : undefined;
  if (line.at(-1) !== 0x7d || !(call_id || type === "reasoning")) return undefined;
  return { ordinal: ordinal && Number(ordinal), type: "response_item", isGlanced: true, payload: { type, call_id } };
}
