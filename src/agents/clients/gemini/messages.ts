// Turns the messages of a Gemini CLI transcript into turns.
import { asObject, asObjects, asString, asText, asTimestamp, asTypeName, type JsonObject } from "../../json-values.ts";
import { stripInjectedText } from "../../transcripts/cleaning.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

interface Message {
  readonly isUser: boolean;
  /** The message's parts, as the model received them. */
  readonly texts: readonly string[];
  /** The message as the user saw it: a slash command instead of its template, and `@path` instead of the file. */
  readonly displayText: string;
  readonly at?: string;
  readonly calls: readonly Call[];
  /** Whether the message names the model that wrote it. A message that the client wrote does not. */
  readonly hasModel: boolean;
}

interface Call {
  readonly id: unknown;
  readonly name: string;
  readonly args: unknown;
  readonly at?: string;
  /** This is kept only for a tool whose output holds the user's words. */
  readonly output: string;
  readonly failure?: string;
}

interface Rewind {
  readonly rewindTo: unknown;
}

const noticeTypes = new Set<unknown>(["info", "error", "warning"]);

/** The client writes texts with these beginnings in the name of the user or the model. Nothing else marks them. */
const clientTextPrefixes = [
  "[The previous response was interrupted",
  "[Continuing from previous AI thoughts",
  "[Tool execution completed.]",
  "[System: You ",
  "System: Please continue.",
  "System: Potential loop detected.",
  "### [System Note: ",
  "<state_snapshot>",
  "Background execution update:\n",
  "This is the Gemini CLI. We are setting up the context",
  "Here is the user's editor context as a JSON object.",
  "Here is a summary of changes in the user's editor context",
  "User has manually exited Plan Mode.",
];
const finalChanceNotice = /^You have [^.]{1,80}\. You have one final chance to complete the task/;
const steeringMessage = /^User (?:steering update|hints):\n<user_input>\n(.*)\n<\/user_input>/s;
const userCommandMessage = /^I ran the following shell command:\n```sh\n(.*?)\n```/s;
const planRejection = /^Plan rejected\. User feedback: (.*)\n\nThe plan is stored at/s;

/** Collects all messages before it makes turns, since a message is written again as its tool calls progress. */
export class GeminiMessages {
  /** Holds the last version of each message, in the position of its first version. */
  readonly #entriesById = new Map<unknown, Message | Rewind>();
  #lastMessage: Message | undefined;
  #lastRewindId: symbol | undefined;

  constructor(private readonly onUnknownType: (type: string) => void) {}

  add(row: JsonObject): void {
    if (row.type === "user" || row.type === "gemini") {
      this.#lastMessage = parseMessage(row);
      this.#entriesById.set(row.id ?? Symbol(), this.#lastMessage);
    } else if (!noticeTypes.has(row.type)) this.onUnknownType(asTypeName(row.type));
  }

  addRewind(messageId: unknown): void {
    this.#lastRewindId = Symbol();
    this.#entriesById.set(this.#lastRewindId, { rewindTo: messageId });
  }

  /** Drops the last rewind if it took back a request that the model never finished, since that was not the user's doing. */
  cancelAutomaticRewind(): void {
    const last = this.#lastMessage;
    if (last?.isUser || !last?.displayText || last.calls.length > 0) this.#entriesById.delete(this.#lastRewindId);
  }

  toTurnList(): TurnList {
    const list = new TurnList();
    const entries = [...this.#entriesById];
    const idsByText = new Map<string, unknown>();
    const originalIdsByCopy = new Map<unknown, unknown>();
    /** The time of the previous message if a compaction wrote it, and otherwise NaN. */
    let compactionMs = Number.NaN;
    for (const [index, [id, entry]] of entries.entries()) {
      if ("rewindTo" in entry) {
        list.rewindTo(originalIdsByCopy.get(entry.rewindTo) ?? entry.rewindTo);
        continue;
      }
      const { texts, at, hasModel, isUser } = entry;
      list.beginRecord(id, at);
      const ms = Date.parse(at ?? "");
      // A compaction at once rewrites the messages that it keeps, under new ids, and joins those of one speaker.
      const isCopy = ms - compactionMs < 1000 && (isUser ? texts.every((text) => idsByText.has(text)) : !hasModel);
      const isSummary = isReplyToSummary(entries[index + 1]?.[1]);
      compactionMs = isCopy || isReplyToSummary(entry) ? ms : Number.NaN;
      if (isCopy) originalIdsByCopy.set(id, idsByText.get(texts.at(-1) ?? ""));
      else if (!isSummary && !isReplyToSummary(entry)) {
        for (const text of texts) idsByText.set(text, id);
        addMessage(entry, list);
      }
    }
    return list;
  }
}

/** A compaction's summary has no mark, so it is recognised by the fixed reply that the client writes after it. */
const isReplyToSummary = (entry: Message | Rewind | undefined) =>
  entry !== undefined &&
  "displayText" in entry &&
  !entry.hasModel &&
  entry.displayText === "Got it. Thanks for the additional context!";

function parseMessage(row: JsonObject): Message {
  const texts = extractTexts(row.content);
  const displayParts = row.displayContent ? extractTexts(row.displayContent) : texts;
  const [displayText = ""] = displayParts.join("\n").split("--- Content from referenced files ---");
  return {
    isUser: row.type === "user",
    texts,
    displayText,
    at: asTimestamp(row.timestamp),
    calls: asObjects(row.toolCalls).map(parseCall),
    hasModel: Boolean(row.model),
  };
}

/** Leaves out reasoning, injected context and the client's own texts. */
function extractTexts(content: unknown): string[] {
  const texts = asString(content)
    ? [asText(content)]
    : asObjects(content).flatMap((part) => (part.thought ? [] : asText(part.text)));
  const isClientText = (text: string) =>
    clientTextPrefixes.some((prefix) => text.startsWith(prefix)) || finalChanceNotice.test(text);
  return texts.map((text) => stripInjectedText(text).trim()).filter((text) => text && !isClientText(text));
}

function parseCall({ id, name, args, timestamp, status, result, resultDisplay }: JsonObject): Call {
  const response = asObjects(result).find(({ functionResponse }) => functionResponse)?.functionResponse;
  const { output, error } = asObject(asObject(response).response);
  const outputText = asText(output);
  let failure: string | undefined;
  if (status === "error") failure = asText(error ?? output ?? resultDisplay);
  else if (status === "cancelled") failure = asText(error).includes("User denied") ? asText(error) : undefined;
  // A command that exits with an error still has the status `success`.
  else if (name === "run_shell_command" && /^Exit Code: -?[1-9]/m.test(outputText.slice(-400)))
    failure = outputText.replace(/^Process Group PGID: .*/m, "");
  const hasReply = name === "ask_user" || name === "exit_plan_mode";
  return { id, name: asText(name), args, at: asTimestamp(timestamp), output: hasReply ? outputText : "", failure };
}

function addMessage({ isUser, displayText, at, calls }: Message, list: TurnList): void {
  if (isUser) addUserText(displayText, list, at);
  else list.addAnswer(displayText, at);
  for (const { id, name, args, output, failure, at: endedAt = at } of calls) {
    list.addToolCall(id, name, args, at);
    list.beginRecord(undefined, endedAt);
    if (name === "complete_task" && !failure) list.addAnswer(flattenReport(args), at);
    const planFeedback = planRejection.exec(output)?.[1];
    if (planFeedback) list.addRejection(id, planFeedback, endedAt);
    else if (!failure && list.isQuestion(id)) list.addReplies(id, output, endedAt);
    else list.addToolResult(id, failure, endedAt);
  }
}

function addUserText(text: string, list: TurnList, at?: string): void {
  const hint = steeringMessage.exec(text)?.[1];
  const command = userCommandMessage.exec(text)?.[1];
  if (hint) list.addInterjection(hint, at);
  else if (command) list.addUserCommand(command.replace(/\\([\\`])/g, "$1"), at);
  else if (text !== "Please continue.") list.addPrompt(text, at);
}

/** A subagent ends with a call that holds its report, in whatever fields the subagent was defined with. */
function flattenReport(value: unknown, maxDepth = 3): string {
  const container = Array.isArray(value) ? value : asObject(value);
  const fields = maxDepth > 0 ? Object.values(container) : [];
  return asString(value) ?? fields.flatMap((field) => flattenReport(field, maxDepth - 1) || []).join("\n");
}
