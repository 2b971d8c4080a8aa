import { todoCommand } from "../../text/chat/turn.ts";
import { asObject, asObjects, asString, asText, type JsonObject, parseObject } from "../json-values.ts";

// What a tool call and its result mean, by any client's names for them.

const runsShell =
  /^(bash|shell|exec_command|local_shell|shell_command|run_?(shell|terminal)_?(command|cmd)(_v2)?|powershell|pwsh|command_?execution)$/i;
const edits = /edit|write|replace|patch|create_?file|delete_?file|^delete$/i;
const keepsTodos = /^(todo_?write|todo_?list|write_todos|update_plan|set_?todo_?list)$/i;
const proposesPlan = /^(exit_?plan_?mode|create_?plan)$/i;
const asksPerson = /^(ask_?user(_?questions?)?|ask_?question|question|request_user_input)$/i;
const isOwnTool = /(^|[\W_])ams[\w-]{0,100}[\W_]memory_|^memory_(begin_task|finish_task|search|read|context_pack)$/;
/** It is tried after every separator, so no part of it may run on past the next ones without a bound. */
const isOwnCommand =
  /(^|[;&|(\n])[^\S\n]*(\w+=\S{1,500}\s+){0,20}((npx|node|pnpm( exec)?)\s+)?(\S{0,500}\/)?ams(\.cjs)?\s/;
const pathFields = [
  "file_path",
  "filePath",
  "path",
  "notebook_path",
  "absolute_path",
  "target_file",
  "targetFile",
  "relativeWorkspacePath",
];

export interface ToolCall {
  /** The command, or else the tool and its files. */
  readonly label: string;
  readonly paths: readonly string[];
  /** What it adds to the chat: a command, edits of `paths`, or a plan. Most tools add nothing. */
  readonly command?: string;
  readonly isEdit?: boolean;
  readonly plan?: string;
  /** What it asks the person. */
  readonly questions?: readonly JsonObject[];
}

/** Undefined for AMS's own: what it printed must not come back as memory. `input` is an object, its JSON, or a patch. */
export function describeCall(name: string, input: unknown): ToolCall | undefined {
  const fields = parseObject(input);
  const command = runsShell.test(name) ? commandIn(fields) : undefined;
  if (isOwnTool.test(name) || (command && isOwnCommand.test(command))) return undefined;
  if (keepsTodos.test(name)) return { label: name, paths: [], command: todoListIn(fields) };
  if (proposesPlan.test(name)) return { label: name, paths: [], plan: asString(fields.plan) };
  if (asksPerson.test(name)) return { label: name, paths: [], questions: asObjects(fields.questions ?? [fields]) };
  const patch = /patch/i.test(name) || command?.includes("*** Begin Patch") ? patchedIn(command ?? input, fields) : [];
  const paths = patch.length > 0 ? patch : pathFields.flatMap((field) => asString(fields[field]) ?? []);
  if (command && patch.length === 0) return { label: command, paths, command };
  return { label: [name, ...paths].join(" "), paths, isEdit: patch.length > 0 || edits.test(name) };
}

/** These are tried only at the start of a result, where a command's own output cannot be. */
const saysRejected =
  /^(?:Error: |exec_command failed.{0,2000}?Rejected\(\W*)?(?:The user doesn't want to (?:proceed|take this action)|Permission for this tool use was denied|.{0,300}reason for the rejection:|(?:The )?user (?:rejected|denied|declined|dismissed)\b|(?:(?:The )?(?:exec command|patch|tool call) (?:was |is )?)?rejected by (?:the )?user|\[Operation Cancelled\] Reason: User denied)/i;
const saysCancelled =
  /^(?:\[Request interrupted by user|Sibling tool call errored|Cancelled: parallel tool call|aborted by user|Interrupted by user|Tool execution aborted)/;
const leadsToReason = /(?:the user said|reason for the rejection|following feedback|user feedback):/i;
const clientsAdvice =
  /\s*Note: The user's next message may contain[\s\S]*|^The user wants to clarify these questions[\s\S]*/;

/** Defined if the result says that the person refused the call. It is then the reason that they typed, if any. */
export function rejectionIn(result: string): string | undefined {
  if (!saysRejected.test(result)) return undefined;
  const lead = leadsToReason.exec(result);
  const rest = lead ? result.slice(lead.index + lead[0].length) : "";
  return rest.trim().replace(clientsAdvice, "");
}

/** The call was stopped before it could fail or pass. */
export const wasCancelled = (result: string) => saysCancelled.test(result);

export type Reply = readonly [question: string, answer: string];

/** From a result that is `"question"="answer", …` in a sentence, or JSON with `answers` by question, id or position. */
export function repliesIn(questions: readonly JsonObject[], result: string): Reply[] {
  const [answers, asked] = [asObject(parseObject(result).answers), questions.map(({ question }) => asText(question))];
  const starts = asked.map((question) => result.indexOf(`"${question}"="`));
  return asked.map((question, index) => {
    const given = answers[question] ?? answers[asText(questions[index]?.id)] ?? answers[index];
    const start = starts[index] ?? -1;
    if (given !== undefined || start < 0) return [question, asText(asObject(given).answers ?? given)];
    const span = result.slice(start + question.length + 4, Math.min(...starts.filter((other) => other > start)));
    return [question, span.slice(0, span.lastIndexOf('"'))];
  });
}

/** Out of `bash -lc …`, where it is in one. */
function commandIn({ command, cmd }: JsonObject): string | undefined {
  if (!Array.isArray(command)) return asString(command) ?? asString(cmd);
  const words = command.flatMap((word) => asString(word) ?? []);
  return words.length === 3 && /^-(l?c|Command)$/i.test(words[1] ?? "") ? words[2] : words.join(" ") || undefined;
}

function todoListIn({ todos, plan }: JsonObject): string {
  const steps = asObjects(todos ?? plan)
    .filter(({ status }) => !/^(completed|done|cancell?ed)$/.test(asString(status) ?? ""))
    .flatMap(({ content, step, description, title }) => [content, step, description, title].find(asString) ?? []);
  return [todoCommand, ...steps.map((step) => `${step}`.replace(/\s+/g, " "))].join("\n");
}

function patchedIn(input: unknown, { input: inner, patch, patchText }: JsonObject): string[] {
  const text = [inner, patch, patchText, input].map(asString).find(Boolean) ?? "";
  return Array.from(text.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm), ([, path = ""]) =>
    path.trim(),
  );
}
