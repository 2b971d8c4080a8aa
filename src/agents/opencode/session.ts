import type { Row } from "../transcripts/json-lines.ts";
import type { Chat, Reading } from "../transcripts/reader.ts";
import { TurnList } from "../transcripts/turn-list.ts";
import { instantIn, rowOf, stringOf, textOf, typeName } from "../transcripts/values.ts";
import type { Commands } from "./commands.ts";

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
  readonly data: Row;
  parts(): Iterable<Row>;
}

interface Surroundings {
  /** Finds the session that first had the message of that time. */
  authorOf(createdMs: number): string | undefined;
  readonly commands: Commands;
}

const passedOver = new Set<unknown>([
  ...["reasoning", "step-start", "step-finish", "snapshot", "patch", "file", "agent", "retry"],
  undefined,
]);

export function chatOf(
  session: Session,
  messages: Iterable<Message>,
  { authorOf, commands }: Surroundings,
  reading: Reading,
): Chat {
  const [list, folder] = [new TurnList(), stringOf(session.directory)];
  const reader = new MessageReader(list, (text) => commands.typedAs(text, folder), reading);
  let lastCopiedMs: number | undefined;
  for (const message of messages) {
    // A fork's copies have new ids, but keep their times.
    const isCopy = message.createdMs < session.createdMs;
    if (!list.record(message.id, isCopy ? undefined : instantIn(message.createdMs))) continue;
    if (isCopy) lastCopiedMs = message.createdMs;
    else if (message.data.summary !== true) reader.read(message);
  }
  list.rewind(session.undoneFrom);
  const spawner = stringOf(session.parentId);
  const origin = stringOf(session.forkOf) ?? (lastCopiedMs && authorOf(lastCopiedMs));
  return {
    id: session.id,
    parent: spawner ? { id: spawner, kind: "subagent" } : origin ? { id: origin, kind: "fork" } : undefined,
    folder,
    title: stringOf(textOf(session.title).replace(/^(New|Child) session - \d{4}-.*/, "")),
    started: instantIn(session.createdMs),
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
    private readonly reading: Reading,
  ) {}

  read({ createdMs, data: { role }, parts }: Message): void {
    const at = instantIn(createdMs);
    if (role === "shell" || role === "user") this.#isTyped = role === "shell";
    if (role === "assistant") this.#resent = undefined;
    for (const part of parts()) {
      const { type, synthetic, ignored, text } = part;
      if (synthetic || ignored) this.#isTyped ||= text === "The following tool was executed by the user";
      else if (type === "tool") this.#readTool(part, at);
      else if (type === "compaction") this.#resent = part.auto ? this.#lastPrompt : undefined;
      else if (type === "subtask") this.#readSubtask(part, at);
      else if (type !== "text") passedOver.has(type) || this.reading.unknown(typeName(type));
      else if (role === "user") this.#readPrompt(unquoted(textOf(text).trim()), at);
      else if (role === "assistant") this.list.answer(textOf(text), at);
    }
  }

  #readPrompt(text: string, at?: string): void {
    if (text !== this.#resent) this.list.prompt(this.typedAs(text) ?? text, at);
    this.#lastPrompt = text;
  }

  /** A slash command that a subagent carries out. */
  #readSubtask({ command, prompt }: Row, at?: string): void {
    if (stringOf(command)) this.list.prompt(this.typedAs(textOf(prompt).trim()) ?? `/${command}`, at);
  }

  #readTool({ callID, tool, state }: Row, at?: string): void {
    const { status, input, output, error, metadata, time, wasStopped } = rowOf(state);
    const { list } = this;
    // History may have the call under this time.
    list.record(undefined, instantIn(rowOf(time).start));
    if (this.#isTyped) list.typed(textOf(rowOf(input).command), at);
    else if (status !== "pending") list.call(callID, textOf(tool), input, at);
    this.#isTyped = false;
    if (status === "completed" && list.isQuestion(callID)) list.answered(callID, textOf(output), at);
    else if (status === "error") list.result(callID, wasStopped ? undefined : textOf(error), at);
    else list.result(callID, rowOf(metadata).exit ? textOf(output) : undefined, at);
  }
}

/** `opencode run` puts quotes round an argument that has a space. */
function unquoted(text: string): string {
  const inner = text.slice(1, -1);
  const isWrapped = text.startsWith('"') && text.endsWith('"') && inner.includes(" ") && !/(?<!\\)"/.test(inner);
  return isWrapped ? inner.replaceAll('\\"', '"') : text;
}
