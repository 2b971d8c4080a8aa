import { asObject, asObjects, asString, asText, asTimestamp, asTypeName, type JsonObject } from "../../json-values.ts";
import { stripInjectedText } from "../../transcripts/cleaning.ts";
import { TurnList } from "../../transcripts/turn-list.ts";

interface Message {
  readonly isUser: boolean;
  /** Its parts, as the model got them. */
  readonly texts: readonly string[];
  /** As the person saw it: a slash command and not its template, `@path` and not the file. */
  readonly shown: string;
  readonly at?: string;
  readonly calls: readonly Call[];
  readonly hasModel: boolean;
}

interface Call {
  readonly id: unknown;
  readonly name: string;
  readonly args: unknown;
  readonly at?: string;
  /** Only of a tool that gives the person's words. */
  readonly output: string;
  readonly failure?: string;
}

interface Rewind {
  readonly to: unknown;
}

const notices = new Set<unknown>(["info", "error", "warning"]);

/** How the texts begin that the client writes in the person's name or the model's. Nothing else marks them. */
const clientsOwn = [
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
const lastChance = /^You have [^.]{1,80}\. You have one final chance to complete the task/;
const steering = /^User (?:steering update|hints):\n<user_input>\n(.*)\n<\/user_input>/s;
const ranCommand = /^I ran the following shell command:\n```sh\n(.*?)\n```/s;
const planFeedback = /^Plan rejected\. User feedback: (.*)\n\nThe plan is stored at/s;

/** A message is written again as its tool calls go on, and the last version counts. */
export class Messages {
  readonly #byId = new Map<unknown, Message | Rewind>();
  #last: Message | undefined;
  #newestRewind: symbol | undefined;

  constructor(private readonly unknown: (type: string) => void) {}

  add(row: JsonObject): void {
    if (row.type !== "user" && row.type !== "gemini")
      return void (notices.has(row.type) || this.unknown(asTypeName(row.type)));
    const texts = saidIn(row.content);
    const displayed = (row.displayContent ? saidIn(row.displayContent) : texts).join("\n");
    const [shown = ""] = displayed.split("--- Content from referenced files ---");
    const [isUser, at, calls] = [row.type === "user", asTimestamp(row.timestamp), asObjects(row.toolCalls).map(callOf)];
    this.#last = { isUser, texts, shown, at, calls, hasModel: Boolean(row.model) };
    this.#byId.set(row.id ?? Symbol(), this.#last);
  }

  rewind(to: unknown): void {
    this.#newestRewind = Symbol();
    this.#byId.set(this.#newestRewind, { to });
  }

  /** The newest rewind was not the person's, if it took back a request that the model never finished. */
  keepUnfinished(): void {
    if (this.#last?.isUser || !this.#last?.shown || this.#last.calls.length > 0) this.#byId.delete(this.#newestRewind);
  }

  read(): TurnList {
    const [list, entries] = [new TurnList(), [...this.#byId]];
    const [idsByText, originals] = [new Map<string, unknown>(), new Map<unknown, unknown>()];
    let copiedMs = Number.NaN;
    for (const [position, [id, entry]] of entries.entries()) {
      if ("to" in entry) {
        list.rewindTo(originals.get(entry.to) ?? entry.to);
        continue;
      }
      const { texts, at, hasModel, isUser } = entry;
      list.beginRecord(id, at);
      const [ms, next] = [Date.parse(at ?? ""), entries[position + 1]?.[1]];
      // A compaction writes the messages that it keeps again at once, under new ids, and joins those of one speaker.
      const isCopy = ms - copiedMs < 1000 && (isUser ? texts.every((text) => idsByText.has(text)) : !hasModel);
      copiedMs = isCopy || followsSummary(entry) ? ms : Number.NaN;
      if (isCopy) originals.set(id, idsByText.get(texts.at(-1) ?? ""));
      else if (!followsSummary(entry) && !followsSummary(next)) {
        for (const text of texts) idsByText.set(text, id);
        readMessage(entry, list);
      }
    }
    return list;
  }
}

/** The client's own reply to a compaction's summary, which has no mark itself. */
const followsSummary = (entry: Message | Rewind | undefined) =>
  entry !== undefined &&
  "shown" in entry &&
  !entry.hasModel &&
  entry.shown === "Got it. Thanks for the additional context!";

function saidIn(content: unknown): string[] {
  const texts = asString(content)
    ? [asText(content)]
    : asObjects(content).flatMap((part) => (part.thought ? [] : asText(part.text)));
  return texts
    .map((text) => stripInjectedText(text).trim())
    .filter((text) => text && !clientsOwn.some((opening) => text.startsWith(opening)) && !lastChance.test(text));
}

function readMessage({ isUser, shown, at, calls }: Message, list: TurnList): void {
  const [hint, command] = [steering.exec(shown)?.[1], ranCommand.exec(shown)?.[1]];
  if (!isUser) list.addAnswer(shown, at);
  else if (hint) list.addInterjection(hint, at);
  else if (command) list.addUserCommand(command.replace(/\\([\\`])/g, "$1"), at);
  else if (shown !== "Please continue.") list.addPrompt(shown, at);
  for (const { id, name, args, output, failure, at: endedAt = at } of calls) {
    list.addToolCall(id, name, args, at);
    list.beginRecord(undefined, endedAt);
    if (name === "complete_task" && !failure) list.addAnswer(reportIn(args), at);
    const feedback = planFeedback.exec(output)?.[1];
    if (feedback) list.addRejection(id, feedback, endedAt);
    else if (!failure && list.isQuestion(id)) list.addReplies(id, output, endedAt);
    else list.addToolResult(id, failure, endedAt);
  }
}

/** A subagent ends by handing in its report, in whatever fields it was defined with. */
function reportIn(value: unknown, depth = 3): string {
  const fields = depth > 0 ? Object.values(Array.isArray(value) ? value : asObject(value)) : [];
  return asString(value) ?? fields.flatMap((field) => reportIn(field, depth - 1) || []).join("\n");
}

function callOf({ id, name, args, timestamp, status, result, resultDisplay }: JsonObject): Call {
  const response = asObjects(result).find(({ functionResponse }) => functionResponse)?.functionResponse;
  const { output, error } = asObject(asObject(response).response);
  const printed = asText(output);
  let failure: string | undefined;
  if (status === "error") failure = asText(error ?? output ?? resultDisplay);
  else if (status === "cancelled") failure = asText(error).includes("User denied") ? asText(error) : undefined;
  // A command that exits with an error still has the status `success`.
  else if (name === "run_shell_command" && /^Exit Code: -?[1-9]/m.test(printed.slice(-400)))
    failure = printed.replace(/^Process Group PGID: .*/m, "");
  const hasReply = name === "ask_user" || name === "exit_plan_mode";
  return { id, name: asText(name), args, at: asTimestamp(timestamp), output: hasReply ? printed : "", failure };
}
