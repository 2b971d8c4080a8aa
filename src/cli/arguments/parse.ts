import { type Command, CommanderError } from "commander";
import type { Operation } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { recallOperations } from "../../registry/recall.ts";
import { fullHelp } from "./help.ts";
import { commandPath, createProgram, findSubcommand, type Invocation } from "./program.ts";

/** An answer that needs no operation. It is printed as text even in a pipe. */
type Info = { help: string } | { version: string } | { completion: string };

type Arguments = readonly string[];

/** Turns the arguments into an operation to run, or into text to print. */
export async function parseCommandLine(args: Arguments): Promise<Invocation | { info: Info }> {
  const name = args[commandIndex(args)];
  // Loading every declaration costs start-up time, so the commands that agents run all day load only their own.
  const isRecall = Object.values(recallOperations).some((operation) => firstWordOf(operation) === name);
  const operations = isRecall ? recallOperations : (await import("../../registry/operations.ts")).operations;

  let parsed: Invocation | { info: Info } | undefined;
  let printed = "";
  const program = createProgram(operations, {
    onCall: (invocation) => {
      parsed = invocation;
    },
    onPrint: (text) => {
      printed += text;
    },
  });
  if (!isRecall) {
    const { addCompletion } = await import("./completion.ts");
    addCompletion(program, (completion) => {
      parsed = { info: { completion } };
    });
  }

  const isHelp = name === "help";
  const typed = isHelp ? args.toSpliced(commandIndex(args), 1) : args;
  if (commandIndex(typed) < 0 && typed.includes("--all")) return { info: { help: fullHelp(program) } };
  const words = normalizeArguments(typed, program, Object.values<Operation>(operations), isHelp);
  try {
    program.parse(words, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code === "commander.version") return { info: { version: printed.trim() } };
    if (!error.code.startsWith("commander.help")) throw usageError(error, deepestCommand(words, program));
  }
  return parsed ?? { info: { help: printed } };
}

/** Rewrites the other spellings of a command into the one that commander knows. */
function normalizeArguments(typed: Arguments, program: Command, operations: Operation[], isHelp: boolean): Arguments {
  const args = expandFlagAlias(dropProjectPrefix(typed, program), operations);
  const name = args[commandIndex(args)];
  // With `--help` after an unknown name, commander would print the help and not name the mistake.
  if (name !== undefined && !findSubcommand(program, name) && !args.includes("--version")) return [name];
  // Commander's own help command goes only one level deep. Only the names are kept, so that nothing can run.
  if (isHelp) return [...commandPath(deepestCommand(args, program)), "--help"];
  return protectPassThrough(args, operations);
}

/** The position of the first word that is neither a flag nor the value of a global flag, or -1. */
function commandIndex(args: Arguments): number {
  return args.findIndex(
    (word, index) => !word.startsWith("-") && !/^--(repo|repository|user)$/.test(args[index - 1] ?? ""),
  );
}

const firstWordOf = ({ command }: Pick<Operation, "command">) => command.split(" ")[0] ?? "";

/** `ams project search` means `ams search`, and likewise for every command that is no subcommand of `project`. */
function dropProjectPrefix(args: Arguments, program: Command): Arguments {
  const index = commandIndex(args);
  if (args[index] !== "project") return args;
  const next = args[index + 1];
  const isPrefix = !findSubcommand(findSubcommand(program, "project"), next) && findSubcommand(program, next);
  return isPrefix ? args.toSpliced(index, 1) : args;
}

/** `ams review --due` means `ams due`, and likewise for every operation that declares `asFlag`. */
function expandFlagAlias(args: Arguments, operations: readonly Operation[]): Arguments {
  const index = commandIndex(args);
  for (const operation of operations) {
    const [owner, flag] = operation.asFlag?.split(" ") ?? [];
    const flagIndex = args[index] === owner ? args.findIndex((word) => word.split("=")[0] === flag) : -1;
    if (flagIndex <= index) continue;
    const value = args[flagIndex]?.split(/=(.+)/).slice(1, 2) ?? [];
    return args.toSpliced(flagIndex, 1, ...value).with(index, firstWordOf(operation));
  }
  return args;
}

/** Puts the arguments that are meant for another program behind `--`, where AMS does not read them as its own flags. */
function protectPassThrough(args: Arguments, operations: readonly Operation[]): Arguments {
  const index = commandIndex(args);
  const ownFlags = operations.find((operation) => firstWordOf(operation) === args[index])?.keepsOnly;
  const start = index + 2 + commandIndex(args.slice(index + 1));
  if (!ownFlags || start === index + 1 || args.slice(0, start).includes("--")) return args;
  const rest = args.slice(start);
  const isOwn = (word: string, position: number) => ownFlags.includes(word) && !rest.slice(0, position).includes("--");
  const passedOn = rest.filter((word, position) => !isOwn(word, position));
  return [...args.slice(0, start), ...rest.filter(isOwn), "--", ...passedOn];
}

function deepestCommand(args: Arguments, parent: Command): Command {
  const index = commandIndex(args);
  const child = findSubcommand(parent, args[index]);
  return child ? deepestCommand(args.slice(index + 1), child) : parent;
}

/** Words that people try as commands. The nearest spelling of each is a command that does something else. */
const commandsMeant: Record<string, string> = {
  import: "history import",
  add: "remember",
  delete: "retire (for a note) or forget (for a chat)",
  remove: "retire (for a note) or forget (for a chat)",
  unretire: "retire ID --restore",
};

function usageError({ code, message }: CommanderError, command: Command): AmsError {
  const seeHelp = `See \`${["ams help", ...commandPath(command)].join(" ")}\`.`;
  const fix =
    code === "commander.unknownOption" ? `${seeHelp} Put \`--\` before text that starts with a dash.` : seeHelp;
  const [problem = "", nearest] = message.replace(/^error: /, "").split("\n");
  const word = command.parent ? undefined : /^unknown command '(.*)'$/.exec(problem)?.[1];
  const guess = word && Object.hasOwn(commandsMeant, word) ? `Did you mean ${commandsMeant[word]}?` : nearest;
  const sentence = problem.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
  return new AmsError("INVALID_INPUT", guess ? `${sentence} ${guess.replace(/^\(|\)$/g, "")}` : sentence, fix);
}
