import { type Command, CommanderError } from "commander";
import type { Operation } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { recallOperations } from "../../registry/recall.ts";
import { commandPath, createProgram, findSubcommand, type Invocation } from "./program.ts";

/** What is only printed, and is text even in a pipe. */
type Info = { help: string } | { version: string } | { completion: string };

/** What the arguments ask for. */
export async function parseCommandLine(args: readonly string[]): Promise<Invocation | { info: Info }> {
  let asked: Invocation | { info: Info } | undefined;
  let printed = "";
  const word = args[commandAt(args)];
  const isRecall = Object.values(recallOperations).some(({ command }) => command.split(" ")[0] === word);
  const operations = isRecall ? recallOperations : (await import("../../registry/operations.ts")).operations;
  const program = createProgram(operations, {
    onCall: (invocation) => {
      asked = invocation;
    },
    onPrint: (text) => {
      printed += text;
    },
  });
  if (!isRecall)
    (await import("./completion.ts")).addCompletion(program, (completion) => {
      asked = { info: { completion } };
    });

  const all = Object.values<Operation>(operations);
  const typed = word === "help" ? args.toSpliced(commandAt(args), 1) : args;
  const spelledOut = withFlagAsCommand(withoutProjectPrefix(typed, program), all);
  // Commander's own help command goes only one level deep. The names alone are kept, so that nothing can run.
  const words =
    word === "help"
      ? [...commandPath(commandNamedBy(spelledOut, program)), "--help"]
      : withForeignAsText(spelledOut, all);
  try {
    program.parse(words, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code === "commander.version") return { info: { version: printed.trim() } };
    if (!error.code.startsWith("commander.help")) throw usageError(error, commandNamedBy(words, program));
  }
  return asked ?? { info: { help: printed } };
}

function commandAt(args: readonly string[]): number {
  return args.findIndex(
    (word, index) => !word.startsWith("-") && !/^--(repo|repository|user)$/.test(args[index - 1] ?? ""),
  );
}

/** `ams project search` is `ams search`, and so for every command that `project` has not itself. */
function withoutProjectPrefix(args: readonly string[], program: Command): readonly string[] {
  const at = commandAt(args);
  const isPrefix =
    args[at] === "project" &&
    !findSubcommand(findSubcommand(program, "project"), args[at + 1]) &&
    findSubcommand(program, args[at + 1]);
  return isPrefix ? args.toSpliced(at, 1) : args;
}

function withFlagAsCommand(given: readonly string[], operations: readonly Operation[]): readonly string[] {
  const at = commandAt(given);
  for (const { asFlag = "", command } of operations) {
    const [owner, flag] = asFlag.split(" ");
    const position = given[at] === owner ? given.findIndex((word) => word.split("=")[0] === flag) : -1;
    if (position <= at) continue;
    const value = given[position]?.split(/=(.+)/).slice(1, 2) ?? [];
    return given.toSpliced(position, 1, ...value).with(at, command.split(" ")[0] ?? "");
  }
  return given;
}

/** Puts another program's arguments behind `--`, where no flag is taken for one of AMS's. */
function withForeignAsText(args: readonly string[], operations: readonly Operation[]): readonly string[] {
  const at = commandAt(args);
  const kept = operations.find(({ command }) => command.split(" ")[0] === args[at])?.keepsOnly;
  const start = at + 2 + commandAt(args.slice(at + 1));
  if (!kept || start === at + 1 || args.slice(0, start).includes("--")) return args;
  const rest = args.slice(start);
  const isKept = (word: string, index: number) => kept.includes(word) && !rest.slice(0, index).includes("--");
  return [...args.slice(0, start), ...rest.filter(isKept), "--", ...rest.filter((word, index) => !isKept(word, index))];
}

/** The deepest command that the arguments reach. */
function commandNamedBy(args: readonly string[], parent: Command): Command {
  const at = commandAt(args);
  const child = findSubcommand(parent, args[at]);
  return child ? commandNamedBy(args.slice(at + 1), child) : parent;
}

function usageError({ code, message }: CommanderError, command: Command): AmsError {
  const see = `See \`${["ams help", ...commandPath(command)].join(" ")}\`.`;
  const fix = code === "commander.unknownOption" ? `${see} Put \`--\` before text that starts with a dash.` : see;
  const [problem = "", guess] = message.replace(/^error: /, "").split("\n");
  if (code === "commander.unknownCommand" && !guess) process.stderr.write(`${command.helpInformation()}\n`);
  const sentence = problem.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
  return new AmsError("INVALID_INPUT", guess ? `${sentence} ${guess.replace(/^\(|\)$/g, "")}` : sentence, fix);
}
