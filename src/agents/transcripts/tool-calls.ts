// Works out what a tool call and its result mean, under any client's names for its tools.
import { todoCommand } from "../../text/chat/turn.ts";
import { asObject, asObjects, asString, asText, type JsonObject, parseObject } from "../json-values.ts";

const shellTool =
  /^(bash|shell|exec_command|local_shell|shell_command|run_?(shell|terminal)_?(command|cmd)(_v2)?|powershell|pwsh|command_?execution)$/i;
const editTool = /edit|write|replace|patch|create_?file|delete_?file|^delete$/i;
const todoTool = /^(todo_?write|todo_?list|write_todos|update_plan|set_?todo_?list)$/i;
const planTool = /^(exit_?plan_?mode|create_?plan)$/i;
const questionTool = /^(ask_?user(_?questions?)?|ask_?question|question|request_user_input)$/i;
const amsTool = /(^|[\W_])ams[\w-]{0,100}[\W_]memory_|^memory_(begin_task|finish_task|search|read|context_pack)$/;
/** This pattern is tried after every separator, so each of its parts has a bound, which keeps the cost linear. */
const amsCommand =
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
  /** The command, or else the tool's name and its files. */
  readonly label: string;
  readonly paths: readonly string[];
  /** A call adds a command, edits of `paths` or a plan to the chat. Most calls add nothing. */
  readonly command?: string;
  readonly isEdit?: boolean;
  readonly plan?: string;
  /** What the call asks the user. */
  readonly questions?: readonly JsonObject[];
}

/**
 * `input` is an object, its JSON, or the text of a patch. Returns undefined for a call to AMS itself, since what AMS
 * printed must not come back as memory.
 */
export function classifyToolCall(name: string, input: unknown): ToolCall | undefined {
  const fields = parseObject(input);
  const command = shellTool.test(name) ? findCommand(fields) : undefined;
  if (amsTool.test(name) || (command && amsCommand.test(command))) return undefined;
  if (todoTool.test(name)) return { label: name, paths: [], command: formatTodoList(fields) };
  if (planTool.test(name)) return { label: name, paths: [], plan: asString(fields.plan) };
  if (questionTool.test(name)) return { label: name, paths: [], questions: asObjects(fields.questions ?? [fields]) };
  const mayBePatch = /patch/i.test(name) || command?.includes("*** Begin Patch");
  const patchedPaths = mayBePatch ? findPatchedPaths(command ?? input, fields) : [];
  const isPatch = patchedPaths.length > 0;
  const paths = isPatch ? patchedPaths : pathFields.flatMap((field) => asString(fields[field]) ?? []);
  if (command && !isPatch) return { label: command, paths, command };
  return { label: [name, ...paths].join(" "), paths, isEdit: isPatch || editTool.test(name) };
}

// The next two patterns match only at the start of a result, where a command's own output cannot be.
const rejectionNotice =
  /^(?:Error: |exec_command failed.{0,2000}?Rejected\(\W*)?(?:The user doesn't want to (?:proceed|take this action)|Permission for this tool use was denied|.{0,300}reason for the rejection:|(?:The )?user (?:rejected|denied|declined|dismissed)\b|(?:(?:The )?(?:exec command|patch|tool call) (?:was |is )?)?rejected by (?:the )?user|\[Operation Cancelled\] Reason: User denied)/i;
const cancellationNotice =
  /^(?:\[Request interrupted by user|Sibling tool call errored|Cancelled: parallel tool call|aborted by user|Interrupted by user|Tool execution aborted)/;
const reasonLabel = /(?:the user said|reason for the rejection|following feedback|user feedback):/i;
const clientAdvice =
  /\s*Note: The user's next message may contain[\s\S]*|^The user wants to clarify these questions[\s\S]*/;

/** If the result says that the user rejected the call, returns the reason that they typed, which may be empty. */
export function parseRejection(result: string): string | undefined {
  if (!rejectionNotice.test(result)) return undefined;
  const label = reasonLabel.exec(result);
  const rest = label ? result.slice(label.index + label[0].length) : "";
  return rest.trim().replace(clientAdvice, "");
}

/** Whether the call was stopped before it could fail or succeed. */
export const isCancellation = (result: string) => cancellationNotice.test(result);

export type QuestionReply = readonly [question: string, answer: string];

/** The result is JSON with `answers` by question, id or position, or a sentence with `"question"="answer", …` in it. */
export function parseReplies(questions: readonly JsonObject[], result: string): QuestionReply[] {
  const answers = asObject(parseObject(result).answers);
  const questionTexts = questions.map(({ question }) => asText(question));
  const prefixFor = (question: string) => `"${question}"="`;
  const starts = questionTexts.map((question) => result.indexOf(prefixFor(question)));
  return questionTexts.map((question, index) => {
    const answer = answers[question] ?? answers[asText(questions[index]?.id)] ?? answers[index];
    const start = starts[index] ?? -1;
    if (answer !== undefined || start < 0) return [question, asText(asObject(answer).answers ?? answer)];
    const nextStart = Math.min(...starts.filter((other) => other > start));
    const span = result.slice(start + prefixFor(question).length, nextStart);
    return [question, span.slice(0, span.lastIndexOf('"'))];
  });
}

/** Unwraps a command of the form `bash -lc …`. */
function findCommand({ command, cmd }: JsonObject): string | undefined {
  if (!Array.isArray(command)) return asString(command) ?? asString(cmd);
  const words = command.flatMap((word) => asString(word) ?? []);
  return words.length === 3 && /^-(l?c|Command)$/i.test(words[1] ?? "") ? words[2] : words.join(" ") || undefined;
}

/** Lists only the steps that are still open. */
function formatTodoList({ todos, plan }: JsonObject): string {
  const steps = asObjects(todos ?? plan)
    .filter(({ status }) => !/^(completed|done|cancell?ed)$/.test(asString(status) ?? ""))
    .flatMap(({ content, step, description, title }) => [content, step, description, title].find(asString) ?? []);
  return [todoCommand, ...steps.map((step) => `${step}`.replace(/\s+/g, " "))].join("\n");
}

function findPatchedPaths(input: unknown, { input: inner, patch, patchText }: JsonObject): string[] {
  const text = [inner, patch, patchText, input].map(asString).find(Boolean) ?? "";
  return Array.from(text.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm), ([, path = ""]) =>
    path.trim(),
  );
}
