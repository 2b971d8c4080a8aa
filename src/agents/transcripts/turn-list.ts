import { type TurnKind, todoCommand } from "../../text/turn.ts";
import { cutMiddle, isAcknowledgement, withoutInjected } from "./cleaning.ts";
import type { Row } from "./json-lines.ts";
import type { ReadTurn } from "./reader.ts";
import { parsedRow, rowsOf, stringOf } from "./values.ts";

/** In bytes, less the line that marks a cut. */
const longest: Record<TurnKind, number> = { prompt: 16_000, answer: 16_000, command: 1900, edit: 1000, failure: 1200 };

const runsShell =
  /^(bash|shell|exec_command|local_shell|shell_command|run_?(shell|terminal)_?(command|cmd)(_v2)?|powershell|pwsh|command_?execution)$/i;
const edits = /edit|write|replace|patch|create_?file|delete_?file|^delete$/i;
const keepsTodos = /^(todo_?write|write_todos|update_plan|set_?todo_?list)$/i;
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

interface Call {
  /** The first line of its failure. */
  readonly label: string;
  readonly paths: readonly string[];
}

/** Collects one chat's turns, so that every client's are cleaned, cut and chosen alike. */
export class TurnList {
  readonly turns: ReadTurn[] = [];
  /** By id. AMS's own are undefined: what it printed must not come back as memory. */
  readonly #calls = new Map<unknown, Call | undefined>();

  /** No call awaits its result, so a reading could go on from here. */
  get isSettled(): boolean {
    return this.#calls.size === 0;
  }

  prompt(text: string, at?: string): void {
    if (this.#say("prompt", text, at)) this.#calls.clear();
  }

  answer(text: string, at?: string): void {
    this.#say("answer", text, at);
  }

  /** A tool call by any client's names. `input` is an object, its JSON, or the text of a patch. */
  call(id: unknown, name: string, input: unknown, at?: string): void {
    const fields = parsedRow(input);
    const command = runsShell.test(name) ? commandIn(fields) : undefined;
    if (isOwnTool.test(name) || (command && isOwnCommand.test(command))) return void this.#calls.set(id, undefined);
    if (keepsTodos.test(name)) return void this.#add("command", todoListIn(fields), at);
    const patch =
      /patch/i.test(name) || command?.includes("*** Begin Patch") ? patchedIn(command ?? input, fields) : [];
    const paths = patch.length > 0 ? patch : pathFields.flatMap((field) => stringOf(fields[field]) ?? []);
    if (patch.length > 0 || (!command && edits.test(name))) for (const path of paths) this.edit(path, at);
    else if (command) this.#add("command", command, at);
    const label = patch.length === 0 && command ? command : [name, ...paths].join(" ");
    this.#calls.set(id, { label, paths });
  }

  /** How the call with this id ended. Only a failure's output is kept. */
  result(id: unknown, failure: string | undefined, at?: string): void {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (!call || !failure) return;
    const output = cutMiddle(
      withoutInjected(failure).replace(/<\/?(tool_use_error|untrusted_context)>/g, ""),
      longest.failure,
    );
    const label = cutMiddle(call.label, 200).replace(/\s+/g, " ");
    // The label is cut, and the policy must see every word of the command.
    const paths = [...call.paths, ...(call.label.match(/[^\s"'`;|&<>()=,]+/g) ?? [])];
    if (output) this.turns.push({ kind: "failure", text: `${label}\n${output}`.trim(), paths, ...(at && { at }) });
  }

  edit(path: string, at?: string): void {
    const last = this.turns.at(-1);
    if (last?.kind !== "edit" || last.text !== path) this.#add("edit", path, at);
  }

  #say(kind: "prompt" | "answer", written: string, at?: string): boolean {
    const text = withoutInjected(written).trim();
    return !isAcknowledgement(text) && this.#add(kind, text, at);
  }

  #add(kind: TurnKind, written: string, at?: string): boolean {
    const text = cutMiddle(written, longest[kind]);
    if (text) this.turns.push({ kind, text, ...(at && { at }) });
    return text !== "";
  }
}

/** Out of `bash -lc …`, where it is in one. */
function commandIn({ command, cmd }: Row): string | undefined {
  if (!Array.isArray(command)) return stringOf(command) ?? stringOf(cmd);
  const words = command.flatMap((word) => stringOf(word) ?? []);
  return words.length === 3 && /^-(l?c|Command)$/i.test(words[1] ?? "") ? words[2] : words.join(" ") || undefined;
}

function todoListIn({ todos, plan }: Row): string {
  const steps = rowsOf(todos ?? plan)
    .filter(({ status }) => !/^(completed|done|cancell?ed)$/.test(stringOf(status) ?? ""))
    .flatMap(({ content, step, description, title }) => [content, step, description, title].find(stringOf) ?? []);
  return [todoCommand, ...steps.map((step) => `${step}`.replace(/\s+/g, " "))].join("\n");
}

function patchedIn(input: unknown, { input: inner, patch, patchText }: Row): string[] {
  const text = [inner, patch, patchText, input].map(stringOf).find(Boolean) ?? "";
  return Array.from(text.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm), ([, path = ""]) =>
    path.trim(),
  );
}
