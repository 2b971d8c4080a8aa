// Turns the rows of a Claude Code transcript into turns.
import { asObject, asObjects, asProse, asString, asText, type JsonObject } from "../../json-values.ts";
import { isRelayed } from "../../transcripts/cleaning.ts";
import type { QuestionReply } from "../../transcripts/tool-calls.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

export const isMessage = ({ type }: JsonObject) => type === "user" || type === "assistant";

/** Whether the row is a message, or the record of a prompt that was typed while the agent worked. */
export const mayGiveTurn = (row: JsonObject) =>
  isMessage(row) || row.type === "queue-operation" || asObject(row.attachment).type === "queued_command";

/** Claude Code writes these texts in the user's name. */
const clientText =
  /^\[Request interrupted by user|^This session is being continued from|^Caveat: The messages below|^<(?:local-command|bash-std)|^\{"task_id":/;
const slashCommand = /^\s*<command-(?:name|message)>/;
/** Claude Code appends this to a plan that it carries into a new chat. */
const planFooter =
  /\n+If you need specific details from before exiting plan mode[\s\S]*?(?:User feedback on this plan:|$)/;

/** Returns the text of a `user` row or a queued command, unless the client or another agent wrote it. */
export function findUserText(row: JsonObject, content: unknown = asObject(row.message).content): string | undefined {
  const text = asProse(content);
  const sender = asText(asObject(row.origin).kind ?? "human");
  // A subagent's task comes from its parent, but still counts as the prompt of the subagent's chat.
  const isFromOtherAgent =
    !row.isSidechain && (row.promptSource === "system" || !/^(human|user|channel)$/.test(sender));
  const isFromClient = row.isMeta || row.isCompactSummary || clientText.test(text) || isRelayed(text);
  return isFromOtherAgent || isFromClient ? undefined : asString(text);
}

/** Reads the rows of one chat for which `mayGiveTurn` is true. */
export class ClaudeMessages {
  readonly list = new TurnList();
  readonly #queue = new PromptQueue();
  /** A slash command that may be only a setting, such as `/model opus`. It is a prompt if the model then receives it. */
  #pendingCommand: { text: string; at?: string } | undefined;

  get isSettled(): boolean {
    return this.list.isSettled && this.#queue.isEmpty && !this.#pendingCommand;
  }

  read(row: JsonObject, at?: string): void {
    if (row.type === "user") this.#readUserRow(row, at);
    else if (row.type === "assistant") this.#readAssistantRow(row, at);
    else this.#readQueueRow(row, at);
  }

  #readUserRow(row: JsonObject, at?: string): void {
    const { list } = this;
    const { content } = asObject(row.message);
    const results = asObjects(content).filter(({ type }) => type === "tool_result");
    for (const { tool_use_id: id, is_error, content: output } of results) {
      if (is_error !== true && list.isQuestion(id)) list.addReplies(id, findReplies(row) ?? asText(output), at);
      else list.addToolResult(id, is_error === true ? asText(output) : undefined, at);
    }
    // A meta row holds the command's expanded template, unless it is one of the client's notices.
    this.#resolvePendingCommand(row.isMeta === true && !clientText.test(asProse(content)));

    const text = findUserText(row);
    if (text === undefined) return;
    this.#queue.readPrompt(text);
    if (text.startsWith("<bash-input>")) list.addUserCommand(text.replace(/<\/?bash-input>/g, ""), at);
    else if (slashCommand.test(text)) this.#readSlashCommand(text, at);
    else if (results.length > 0) list.addInterjection(text, at);
    else list.addPrompt(text.replace(planFooter, "\n\n").replace(/<\/?command-args>/g, ""), at);
  }

  #readAssistantRow(row: JsonObject, at?: string): void {
    const { content, model } = asObject(row.message);
    if (row.isMeta || row.isApiErrorMessage || model === "<synthetic>") return;
    this.#resolvePendingCommand(true);
    this.list.addAnswer(asProse(content), at);
    for (const { type, id, name, input } of asObjects(content))
      if (type === "tool_use") this.list.addToolCall(id, asString(name) ?? "", input, at);
  }

  #readQueueRow(row: JsonObject, at?: string): void {
    const attachment = asObject(row.attachment);
    const queue = this.#queue;
    const text = (row.attachment ? queue.readAttachment(asProse(attachment.prompt)) : queue.readOperation(row)) ?? "";
    const isPrompt = (attachment.commandMode ?? "prompt") === "prompt" && !/^\/\w+$/.test(text);
    if (isPrompt) this.list.addInterjection(findUserText({ ...row, ...attachment }, text) ?? "", at);
  }

  #readSlashCommand(markup: string, at?: string): void {
    const readTag = (tag: string) => new RegExp(`<${tag}>([\\s\\S]*?)</${tag}>`).exec(markup)?.[1]?.trim() ?? "";
    const name = readTag("command-name").replace(/^(?=[^/])/, "/");
    const args = readTag("command-args");
    this.#pendingCommand = { text: `${name} ${args}`, at };
    // A setting takes at most one plain word.
    if (/[^!-~]/.test(args)) this.#resolvePendingCommand(true);
  }

  #resolvePendingCommand(isPrompt: boolean): void {
    if (this.#pendingCommand && isPrompt) this.list.addPrompt(this.#pendingCommand.text, this.#pendingCommand.at);
    this.#pendingCommand = undefined;
  }
}

/** Each reply includes the note that the user added to their choice. */
function findReplies({ toolUseResult }: JsonObject): QuestionReply[] | undefined {
  const { answers, annotations } = asObject(toolUseResult);
  const replies = Object.entries(asObject(answers)).map(([question, choice]): QuestionReply => {
    const answer = asText(choice).trim();
    const note = asText(asObject(asObject(annotations)[question]).notes).trim();
    return [question, answer.includes(note) ? answer : `${answer}\n${note}`];
  });
  return replies.length > 0 ? replies : undefined;
}

/**
 * Tracks the prompts that were typed while the agent worked. A dequeued prompt becomes an ordinary `user` row. A removed
 * prompt was given to the model in mid-turn, and is recorded by its removal, by an attachment, or by both in any order.
 */
class PromptQueue {
  #queued: { readonly text: string; isAttached?: boolean }[] = [];
  /** The removed prompts whose attachment may still come. */
  #removed: string[] = [];
  #wasDequeued = false;

  get isEmpty(): boolean {
    return this.#queued.length + this.#removed.length === 0;
  }

  /** Reads a `queue-operation` row. Returns the text that thereby reached the model, unless it was returned before. */
  readOperation({ operation, content, reason }: JsonObject): string | undefined {
    const text = asProse(content);
    if (operation === "enqueue") this.#queued.push({ text });
    else if (operation === "popAll") this.#queued = [];
    else if (operation === "dequeue") {
      this.#queued.shift();
      this.#wasDequeued = true;
    } else if (operation === "remove") {
      // Older versions name neither the entry nor the reason.
      const entry = text ? (this.#take(text) ?? { text }) : this.#queued.shift();
      if (!entry || entry.isAttached || (reason ?? "absorbed_mid_turn") !== "absorbed_mid_turn") return undefined;
      this.#removed.push(entry.text);
      return entry.text;
    }
    return undefined;
  }

  /** Reads a `queued_command` attachment. Returns its text, unless that was returned before. */
  readAttachment(text: string): string | undefined {
    const removedIndex = this.#removed.indexOf(text);
    if (removedIndex >= 0) return void this.#removed.splice(removedIndex, 1);
    const entry = this.#queued.find((candidate) => candidate.text === text && !candidate.isAttached);
    if (entry) entry.isAttached = true;
    return text;
  }

  /** Reads a prompt in a `user` row. If it did not come off the queue, the queue was lost when the client quit. */
  readPrompt(text: string): void {
    if (this.#wasDequeued) this.#take(text);
    else this.#queued = [];
    this.#removed = [];
    this.#wasDequeued = false;
  }

  #take(text: string) {
    const index = this.#queued.findIndex((entry) => entry.text === text);
    return index < 0 ? undefined : this.#queued.splice(index, 1)[0];
  }
}

/**
 * Recognises the output of a tool that succeeded, which makes up most of a transcript, without parsing it. The patterns
 * cannot match inside a string, where their quotes would have backslashes.
 */
export function skimClaudeRow(line: Buffer): JsonObject | undefined {
  const start = line.toString("latin1", 0, 600);
  const isResult = start.includes('"role":"user","content":[{"') && start.includes('"type":"tool_result"');
  const tool_use_id = isResult && /"tool_use_id":"([\w-]+)"/.exec(start)?.[1];
  const endsWithBrace = line.at(-1) === 0x7d;
  if (!tool_use_id || !endsWithBrace || start.includes(" answered")) return undefined;
  // A search is quickest for a pattern that starts with a rare byte.
  if (line.includes('_error":true') || line.includes(':"text"')) return undefined;
  return {
    type: "user",
    isSidechain: start.includes('"isSidechain":true'),
    isSkimmed: true,
    message: { content: [{ type: "tool_result", tool_use_id }] },
  };
}
