import { asObject, asString, asText, asTimestamp, asTypeName, type JsonObject } from "../../json-values.ts";
import type { ReadRequest, TranscriptChat } from "../../transcripts/reader.ts";
import { TurnList } from "../../transcripts/turn-list.ts";
import type { SlashCommands } from "./commands.ts";

// The database and the older files hold the same sessions, messages and parts.

export interface Session {
  readonly id: string;
  readonly parentId: unknown;
  /** Only version 2 records it. */
  readonly forkOf?: unknown;
  readonly directory: unknown;
  readonly title: unknown;
  readonly createdMs: number;
  /** The first message that the person has undone. Those are deleted with the next prompt. */
  readonly undoneFrom: unknown;
}

export interface Message {
  readonly id: string;
  readonly createdMs: number;
  readonly data: JsonObject;
  parts(): Iterable<JsonObject>;
}

interface Surroundings {
  /** Finds the session that first had the message of that time. */
  authorOf(createdMs: number): string | undefined;
  readonly commands: SlashCommands;
}

const passedOver = new Set<unknown>([
  ...["reasoning", "step-start", "step-finish", "snapshot", "patch", "file", "agent", "retry"],
  undefined,
]);

export function chatOf(
  session: Session,
  messages: Iterable<Message>,
  { authorOf, commands }: Surroundings,
  reading: ReadRequest,
): TranscriptChat {
  const [list, folder] = [new TurnList(), asString(session.directory)];
  const reader = new MessageReader(list, (text) => commands.typedAs(text, folder), reading);
  let lastCopiedMs: number | undefined;
  for (const message of messages) {
    // A fork's copies have new ids, but keep their times.
    const isCopy = message.createdMs < session.createdMs;
    if (!list.beginRecord(message.id, isCopy ? undefined : asTimestamp(message.createdMs))) continue;
    if (isCopy) lastCopiedMs = message.createdMs;
    else if (message.data.summary !== true) reader.read(message);
  }
  list.rewindTo(session.undoneFrom);
  const spawner = asString(session.parentId);
  const origin = asString(session.forkOf) ?? (lastCopiedMs && authorOf(lastCopiedMs));
  return {
    id: session.id,
    parent: spawner ? { id: spawner, kind: "subagent" } : origin ? { id: origin, kind: "fork" } : undefined,
    folder,
    title: asString(asText(session.title).replace(/^(New|Child) session - \d{4}-.*/, "")),
    started: asTimestamp(session.createdMs),
    turns: list.turns,
    times: list.times,
    deletesRewound: true,
  };
}

/** Every turn has its message's time, since a part's own changes as it runs. */
class MessageReader {
  /** The next call is a command that the person ran. */
  #isTyped = false;
  #lastPrompt: string | undefined;
  /** After a request that was too long, the client compacts the chat and sends this prompt again. */
  #resent: string | undefined;

  constructor(
    private readonly list: TurnList,
    private readonly typedAs: (text: string) => string | undefined,
    private readonly reading: ReadRequest,
  ) {}

  read({ createdMs, data: { role }, parts }: Message): void {
    const at = asTimestamp(createdMs);
    if (role === "shell" || role === "user") this.#isTyped = role === "shell";
    if (role === "assistant") this.#resent = undefined;
    for (const part of parts()) {
      const { type, synthetic, ignored, text } = part;
      if (synthetic || ignored) this.#isTyped ||= text === "The following tool was executed by the user";
      else if (type === "tool") this.#readTool(part, at);
      else if (type === "compaction") this.#resent = part.auto ? this.#lastPrompt : undefined;
      else if (type === "subtask") this.#readSubtask(part, at);
      else if (type !== "text") passedOver.has(type) || this.reading.onUnknownType(asTypeName(type));
      else if (role === "user") this.#readPrompt(unquoted(asText(text).trim()), at);
      else if (role === "assistant") this.list.addAnswer(asText(text), at);
    }
  }

  #readPrompt(text: string, at?: string): void {
    if (text !== this.#resent) this.list.addPrompt(this.typedAs(text) ?? text, at);
    this.#lastPrompt = text;
  }

  /** A slash command that a subagent carries out. */
  #readSubtask({ command, prompt }: JsonObject, at?: string): void {
    if (asString(command)) this.list.addPrompt(this.typedAs(asText(prompt).trim()) ?? `/${command}`, at);
  }

  #readTool({ callID, tool, state }: JsonObject, at?: string): void {
    const { status, input, output, error, metadata, time, wasStopped } = asObject(state);
    const { list } = this;
    // History may have the call under this time.
    list.beginRecord(undefined, asTimestamp(asObject(time).start));
    if (this.#isTyped) list.addUserCommand(asText(asObject(input).command), at);
    else if (status !== "pending") list.addToolCall(callID, asText(tool), input, at);
    this.#isTyped = false;
    if (status === "completed" && list.isQuestion(callID)) list.addReplies(callID, asText(output), at);
    else if (status === "error") list.addToolResult(callID, wasStopped ? undefined : asText(error), at);
    else list.addToolResult(callID, asObject(metadata).exit ? asText(output) : undefined, at);
  }
}

/** `opencode run` puts quotes round an argument that has a space. */
function unquoted(text: string): string {
  const inner = text.slice(1, -1);
  const isWrapped = text.startsWith('"') && text.endsWith('"') && inner.includes(" ") && !/(?<!\\)"/.test(inner);
  return isWrapped ? inner.replaceAll('\\"', '"') : text;
}
