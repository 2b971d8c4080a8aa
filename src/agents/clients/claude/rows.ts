import { asObject, asObjects, asProse, asString, asText, type JsonObject } from "../../json-values.ts";
import { isRelayed } from "../../transcripts/cleaning.ts";
import type { Reply } from "../../transcripts/tool-calls.ts";
import { TurnList } from "../../transcripts/turn-list.ts";
import { PromptQueue } from "./queue.ts";

/** Rows that repeat a message, or are the client's own bookkeeping. */
export const passedOver = new Set<unknown>([
  ...["attachment", "system", "progress", "summary", "custom-title", "ai-title", "agent-name", "tag", "pr-link"],
  ...["api-request", "api-request-blob", "api-request-route", "api-request-shape", "call-started", "tools-used"],
  ...["last-prompt", "mode", "permission-mode", "cost-state", "atis-latch", "file-history-snapshot"],
  ...["bridge-session", "worktree-state", "declined-call", "file-history-delta"],
]);

export const isMessage = ({ type }: JsonObject) => type === "user" || type === "assistant";

/** A message, or the record of a prompt that was typed while the agent worked. */
export const mayGiveTurn = (row: JsonObject) =>
  isMessage(row) || row.type === "queue-operation" || asObject(row.attachment).type === "queued_command";

const notTyped =
  /^\[Request interrupted by user|^This session is being continued from|^Caveat: The messages below|^<(?:local-command|bash-std)|^\{"task_id":/;
const slashCommand = /^\s*<command-(?:name|message)>/;
/** It follows a plan that the client carries into a new chat. */
const planFooter =
  /\n+If you need specific details from before exiting plan mode[\s\S]*?(?:User feedback on this plan:|$)/;

/** The person's words in a `user` row or a queued command, if they are the person's. */
export function typedIn(row: JsonObject, content: unknown = asObject(row.message).content): string | undefined {
  const [text, sender] = [asProse(content), asObject(row.origin).kind ?? "human"];
  // A subagent's task comes from its parent, and still opens its chat.
  const isOthers =
    !row.isSidechain && (row.promptSource === "system" || !/^(human|user|channel)$/.test(asText(sender)));
  const isClients = row.isMeta || row.isCompactSummary || notTyped.test(text) || isRelayed(text);
  return isOthers || isClients ? undefined : asString(text);
}

/** What the person can rewind to: a prompt, a slash command or a shell command. */
export const isPrompt = (row: JsonObject) => row.type === "user" && typedIn(row) !== undefined;

/** Turns the rows of one conversation into turns. */
export class Messages {
  readonly list = new TurnList();
  readonly #queue = new PromptQueue();
  /** A slash command that may only be a setting, such as `/model opus`. It is a request if the model then gets it. */
  #command: { text: string; at?: string } | undefined;

  get isSettled(): boolean {
    return this.list.isSettled && this.#queue.isSettled && !this.#command;
  }

  read(row: JsonObject, at?: string): void {
    if (row.type === "user") this.#user(row, at);
    else if (row.type === "assistant") this.#assistant(row, at);
    else this.#queued(row, at);
  }

  #queued(row: JsonObject, at?: string): void {
    const attachment = asObject(row.attachment);
    const text = row.attachment ? this.#queue.attached(asProse(attachment.prompt)) : this.#queue.apply(row);
    const isPrompt = (attachment.commandMode ?? "prompt") === "prompt" && !/^\/\w+$/.test(text ?? "");
    if (isPrompt) this.list.addInterjection(typedIn({ ...row, ...attachment }, text ?? "") ?? "", at);
  }

  #user(row: JsonObject, at?: string): void {
    const { list } = this;
    const { content } = asObject(row.message);
    const results = asObjects(content).filter(({ type }) => type === "tool_result");
    for (const { tool_use_id: id, is_error, content: output } of results) {
      if (is_error !== true && list.isQuestion(id)) list.addReplies(id, repliesOf(row) ?? asText(output), at);
      else list.addToolResult(id, is_error === true ? asText(output) : undefined, at);
    }
    this.#settleCommand(row.isMeta === true && !notTyped.test(asProse(content)));

    const text = typedIn(row);
    if (text === undefined) return;
    this.#queue.sent(text);
    if (text.startsWith("<bash-input>")) list.addUserCommand(text.replace(/<\/?bash-input>/g, ""), at);
    else if (slashCommand.test(text)) this.#slashCommand(text, at);
    else if (results.length > 0) list.addInterjection(text, at);
    else list.addPrompt(text.replace(planFooter, "\n\n").replace(/<\/?command-args>/g, ""), at);
  }

  #slashCommand(written: string, at?: string): void {
    const [name = "", words = ""] = ["name", "args"].map((tag) =>
      new RegExp(`<command-${tag}>([\\s\\S]*?)</command-${tag}>`).exec(written)?.[1]?.trim(),
    );
    this.#command = { text: `${name.replace(/^(?=[^/])/, "/")} ${words}`, at };
    if (/[^!-~]/.test(words)) this.#settleCommand(true);
  }

  #settleCommand(isRequest: boolean): void {
    if (this.#command && isRequest) this.list.addPrompt(this.#command.text, this.#command.at);
    this.#command = undefined;
  }

  #assistant(row: JsonObject, at?: string): void {
    const { content, model } = asObject(row.message);
    if (row.isMeta || row.isApiErrorMessage || model === "<synthetic>") return;
    this.#settleCommand(true);
    this.list.addAnswer(asProse(content), at);
    for (const { type, id, name, input } of asObjects(content))
      if (type === "tool_use") this.list.addToolCall(id, asString(name) ?? "", input, at);
  }
}

/** With the note that the person added to a choice. */
function repliesOf({ toolUseResult }: JsonObject): Reply[] | undefined {
  const { answers, annotations } = asObject(toolUseResult);
  const replies = Object.entries(asObject(answers)).map(([question, given]): Reply => {
    const [answer, note] = [asText(given).trim(), asText(asObject(asObject(annotations)[question]).notes).trim()];
    return [question, answer.includes(note) ? answer : `${answer}\n${note}`];
  });
  return replies.length > 0 ? replies : undefined;
}

/** Most of a transcript is the output of tools that succeeded. Inside a string these marks would have backslashes. */
export function glance(line: Buffer): JsonObject | undefined {
  const start = line.toString("latin1", 0, 600);
  const isResult = start.includes('"role":"user","content":[{"') && start.includes('"type":"tool_result"');
  const tool_use_id = isResult && /"tool_use_id":"([\w-]+)"/.exec(start)?.[1];
  if (!tool_use_id || line.at(-1) !== 0x7d || start.includes(" answered")) return undefined;
  // The search is quickest for marks that start with a rare byte.
  if (line.includes('_error":true') || line.includes(':"text"')) return undefined;
  return {
    type: "user",
    isSidechain: start.includes('"isSidechain":true'),
    isGlanced: true,
    message: { content: [{ type: "tool_result", tool_use_id }] },
  };
}
