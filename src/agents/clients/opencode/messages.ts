// Turns an opencode session into a chat. The database and the older files hold the same sessions, messages and parts.
import { asObject, asString, asText, asTimestamp, asTypeName, type JsonObject } from "../../json-values.ts";
import { chatParent, type ReadRequest, type TranscriptChat } from "../../transcripts/reader.ts";
import { TurnList } from "../../transcripts/turn-list.ts";
import type { SlashCommands } from "./slash-commands.ts";

export interface OpencodeSession {
  readonly id: string;
  readonly parentId: unknown;
  /** Only version 2 records this. */
  readonly forkOf?: unknown;
  readonly directory: unknown;
  readonly title: unknown;
  readonly createdMs: number;
  /** opencode deletes the undone messages at the next prompt. */
  readonly firstUndoneMessageId: unknown;
}

export interface OpencodeMessage {
  readonly id: string;
  readonly createdMs: number;
  readonly data: JsonObject;
  readParts(): Iterable<JsonObject>;
}

interface Lookups {
  /** Finds the session that first had the message which was created at this time. */
  findOriginalSession(messageMs: number): string | undefined;
  readonly commands: SlashCommands;
}

const ignoredPartTypes = new Set<unknown>([
  "reasoning",
  "step-start",
  "step-finish",
  "snapshot",
  "patch",
  "file",
  "agent",
  "retry",
  undefined,
]);

export function buildOpencodeChat(
  session: OpencodeSession,
  messages: Iterable<OpencodeMessage>,
  { findOriginalSession, commands }: Lookups,
  request: ReadRequest,
): TranscriptChat {
  const list = new TurnList();
  const folder = asString(session.directory);
  const reader = new MessageReader(list, (text) => commands.recoverCommand(text, folder), request);
  let lastCopyMs: number | undefined;
  for (const message of messages) {
    // The messages that a fork copied have new ids, but keep their times.
    const isCopy = message.createdMs < session.createdMs;
    if (!list.beginRecord(message.id, isCopy ? undefined : asTimestamp(message.createdMs))) continue;
    if (isCopy) lastCopyMs = message.createdMs;
    else if (message.data.summary !== true) reader.read(message);
  }
  list.rewindTo(session.firstUndoneMessageId);
  const forkOf = asString(session.forkOf) ?? (lastCopyMs ? findOriginalSession(lastCopyMs) : undefined);
  return {
    id: session.id,
    parent: chatParent({ subagentOf: asString(session.parentId), forkOf }),
    folder,
    title: asString(asText(session.title).replace(/^(New|Child) session - \d{4}-.*/, "")),
    started: asTimestamp(session.createdMs),
    turns: list.turns,
    times: list.times,
    deletesRewound: true,
  };
}

/** Every turn gets its message's time, since a part's own time changes while the part runs. */
class MessageReader {
  #isNextCallByUser = false;
  #lastPrompt: string | undefined;
  /** After a request that was too long, opencode compacts the chat and sends this prompt again. */
  #resentPrompt: string | undefined;

  constructor(
    private readonly list: TurnList,
    private readonly recoverCommand: (text: string) => string | undefined,
    private readonly request: ReadRequest,
  ) {}

  read({ createdMs, data: { role }, readParts }: OpencodeMessage): void {
    const at = asTimestamp(createdMs);
    if (role === "shell" || role === "user") this.#isNextCallByUser = role === "shell";
    if (role === "assistant") this.#resentPrompt = undefined;
    for (const part of readParts()) {
      const { type, synthetic, ignored, text } = part;
      if (synthetic || ignored) this.#isNextCallByUser ||= text === "The following tool was executed by the user";
      else if (type === "tool") this.#readTool(part, at);
      else if (type === "compaction") this.#resentPrompt = part.auto ? this.#lastPrompt : undefined;
      else if (type === "subtask") this.#readSubtask(part, at);
      else if (type === "text") this.#readText(role, asText(text), at);
      else if (!ignoredPartTypes.has(type)) this.request.onUnknownType(asTypeName(type));
    }
  }

  #readText(role: unknown, text: string, at?: string): void {
    if (role === "assistant") this.list.addAnswer(text, at);
    else if (role === "user") {
      const prompt = unquote(text.trim());
      if (prompt !== this.#resentPrompt) this.list.addPrompt(this.recoverCommand(prompt) ?? prompt, at);
      this.#lastPrompt = prompt;
    }
  }

  /** A subtask is a slash command that a subagent carries out. */
  #readSubtask({ command, prompt }: JsonObject, at?: string): void {
    if (asString(command)) this.list.addPrompt(this.recoverCommand(asText(prompt).trim()) ?? `/${command}`, at);
  }

  #readTool({ callID, tool, state }: JsonObject, at?: string): void {
    const { status, input, output, error, metadata, time, wasStopped } = asObject(state);
    const { list } = this;
    // History may hold the call under its own start time, so that time is reported too.
    list.beginRecord(undefined, asTimestamp(asObject(time).start));
    if (this.#isNextCallByUser) list.addUserCommand(asText(asObject(input).command), at);
    else if (status !== "pending") list.addToolCall(callID, asText(tool), input, at);
    this.#isNextCallByUser = false;
    if (status === "completed" && list.isQuestion(callID)) list.addReplies(callID, asText(output), at);
    else if (status === "error") list.addToolResult(callID, wasStopped ? undefined : asText(error), at);
    else list.addToolResult(callID, asObject(metadata).exit ? asText(output) : undefined, at);
  }
}

/** `opencode run` puts quotes around an argument that has a space. */
function unquote(text: string): string {
  const inner = text.slice(1, -1);
  const isQuoted = text.startsWith('"') && text.endsWith('"') && inner.includes(" ") && !/(?<!\\)"/.test(inner);
  return isQuoted ? inner.replaceAll('\\"', '"') : text;
}
