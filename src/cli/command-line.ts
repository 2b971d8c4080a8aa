import { Command, CommanderError, Option } from "commander";
import { type Field, fieldsOf, inputFrom } from "../operations/fields.ts";
import type { Operation } from "../operations/operation.ts";
import { recallOperations } from "../operations/recall.ts";
import type { Operations } from "../operations/registry.ts";
import { AmsError } from "../platform/errors.ts";
import { packageInfo } from "../platform/paths.ts";
import { isTerminal } from "./caller.ts";

export interface Invocation {
  readonly key: keyof Operations;
  readonly operation: Operation;
  readonly input: Record<string, unknown>;
  /** Where the input is, for an operation that takes it as JSON. */
  readonly document?: string;
  readonly repository: string | undefined;
  readonly user: string | undefined;
}

const groupSummaries: Record<string, string> = {
  session: "Record sessions",
  docs: "Import the project's documents",
  project: "Set up and manage projects",
  daemon: "Run the server that agents connect to",
  history: "Import your agents' chats",
  repo: "Manage memory repositories",
  token: "Manage who may call the daemon",
  user: "Choose the memory user",
  models: "Manage the models",
  skills: "Govern your agents' skills (also `patrol`)",
  profile: "Save sets of skills",
};

const groupAliases: Record<string, string[]> = { skills: ["patrol"] };

/** What the arguments ask for: an operation, or help or the version. */
export async function parseCommandLine(
  args: readonly string[],
): Promise<Invocation | { info: { help: string } | { version: string } }> {
  let invocation: Invocation | undefined;
  let printed = "";
  const collect = (text: string) => {
    printed += text;
  };
  const program = new Command("ams")
    .description("One auditable memory for all of a team's coding agents.")
    .exitOverride()
    .configureOutput({ writeOut: collect, writeErr: collect, outputError: () => {} })
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace("[options]", "").trim()}`,
    })
    .version(packageInfo().version, "-V, --version", "show the version")
    .option("--repo <name>", "use this repository instead of the active one")
    .addOption(new Option("--repository <name>").hideHelp())
    .option("--user <name>", "use this user's memory")
    .option("--json", "print one JSON object (the default in a pipe)")
    .option("--text", "print readable text (the default on a terminal)");

  const word = args[commandAt(args)];
  const isRecall = Object.values(recallOperations).some(({ command }) => command.split(" ")[0] === word);
  const operations = isRecall ? recallOperations : (await import("../operations/registry.ts")).operations;
  for (const [key, operation] of Object.entries(operations) as [keyof Operations, Operation][]) {
    if (!operation.surfaces.includes("cli")) continue;
    for (const usage of [operation.command, ...(operation.aliases ?? [])]) {
      addCommand(program, usage, operation, (given) => {
        const { repo, repository, user } = program.opts();
        invocation = { key, operation, ...given, repository: repo ?? repository, user };
      });
    }
  }

  try {
    // `help repo add` is `repo add --help`; commander's own help command goes only one level deep.
    const words = args[0] === "help" ? [...args.slice(1), "--help"] : args;
    const all = Object.values<Operation>(operations);
    program.parse(withForeignAsText(withFlagAsCommand(withoutProjectPrefix(words, program), all), all), {
      from: "user",
    });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code === "commander.version") return { info: { version: printed.trim() } };
    if (!error.code.startsWith("commander.help"))
      throw usageError(error, program.commands.find((child) => child.name() === args[0]) ?? program);
  }
  return invocation ?? { info: { help: printed } };
}

function commandAt(args: readonly string[]): number {
  return args.findIndex(
    (word, index) => !word.startsWith("-") && !/^--(repo|repository|user)$/.test(args[index - 1] ?? ""),
  );
}

/** `ams project search` is `ams search`, and so for every command that `project` has not itself. */
function withoutProjectPrefix(args: readonly string[], program: Command): readonly string[] {
  const at = commandAt(args);
  const childOf = (parent: Command | undefined, name?: string) =>
    parent?.commands.find((child) => child.name() === name);
  const isPrefix =
    args[at] === "project" && !childOf(childOf(program, "project"), args[at + 1]) && childOf(program, args[at + 1]);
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

function usageError({ code, message }: CommanderError, command: Command): AmsError {
  if (code === "commander.unknownCommand") process.stderr.write(`${command.helpInformation()}\n`);
  const fix =
    code === "commander.unknownOption"
      ? "See `ams help COMMAND`. Put `--` before text that starts with a dash."
      : "See `ams help`.";
  return new AmsError("INVALID_INPUT", message.replace(/^error: /, "").replaceAll("\n", " "), fix);
}

function addCommand(
  program: Command,
  usage: string,
  operation: Operation,
  onCall: (given: Pick<Invocation, "input" | "document">) => void,
): void {
  const words = usage.split(" ");
  const placeholders = words.filter((word) => /^[<[]/.test(word));
  const command = words
    .filter((word) => !placeholders.includes(word))
    .reduce(
      (parent, name) =>
        parent.commands.find((child) => child.name() === name) ??
        parent
          .command(name)
          .description(groupSummaries[name] ?? "")
          .aliases(groupAliases[name] ?? []),
      program,
    )
    .description(operation.summary);

  const fields = fieldsOf(operation.input);
  if (operation.document) {
    command
      .argument(isTerminal(0) ? "<json>" : "[json]", "a JSON file, a JSON string, or - for standard input")
      .addHelpText(
        "after",
        () => `\nFields:\n${fields.map(({ name, description }) => `  ${name.padEnd(22)}${description}`).join("\n")}`,
      )
      .action((document = "-") => onCall({ input: {}, document }));
    return;
  }
  const positional = placeholders.flatMap((placeholder) => {
    const field = fields.find(({ name }) => name === placeholder.replace(/\W/g, ""));
    command.argument(placeholder, field?.description);
    return field ?? [];
  });
  const required = positional.filter((_, index) => placeholders[index]?.startsWith("<"));
  const flags = fields
    .filter((field) => !required.includes(field))
    .map((field) => ({ field, option: toOption(field, operation.flags?.[field.name] ?? field.name) }));
  for (const { field, option } of flags) {
    command.addOption(option.hideHelp(positional.includes(field)));
    if (option.isBoolean()) command.addOption(new Option(`--no-${option.name()}`).hideHelp());
  }

  command.action(() => {
    const given = flags.map(({ field, option }): [Field, unknown] => [
      field,
      command.getOptionValue(option.attributeName()),
    ]);
    onCall({ input: inputFrom(given, positional, command.processedArgs) });
  });
}

function toOption({ kind, choices, description, fallback }: Field, name: string): Option {
  const flag = name.replaceAll("_", "-");
  if (kind === "boolean") return new Option(fallback === true ? `--no-${flag}` : `--${flag}`, description);
  if (kind === "switch") return new Option(`--${flag} [value]`, description);
  const placeholder = choices?.join("|") ?? (kind === "number" ? "n" : "value");
  const option = new Option(
    `--${flag} <${placeholder}>`,
    fallback === undefined ? description : `${description} (default: ${fallback})`,
  );
  return kind === "list" ? option.argParser((value, earlier: string[] = []) => [...earlier, value]) : option;
}
