import { Command, Option } from "commander";
import { describeFields, type InputField, inputFromCommandLine } from "../../operations/fields.ts";
import { commandNameOf, type Operation } from "../../operations/operation.ts";
import { packageInfo } from "../../platform/fs/paths.ts";
import type { Operations } from "../../registry/operations.ts";
import { isTerminal } from "../caller.ts";
import { groupSummaries, helpStyle } from "./help.ts";

export interface Invocation {
  readonly key: keyof Operations;
  readonly operation: Operation;
  readonly input: Record<string, unknown>;
  /** For an operation that takes a JSON document: a file name, the JSON itself, or `-` for standard input. */
  readonly document?: string;
  readonly repository: string | undefined;
  readonly user: string | undefined;
}

const groupAliases: Record<string, string[]> = { skills: ["patrol"] };

/** The tree of commands that parsing, help, completion and the reference all read. It prints nothing by itself. */
export function createProgram(
  operations: Partial<Operations>,
  { onCall, onPrint = () => {} }: { onCall?: (invocation: Invocation) => void; onPrint?: (text: string) => void } = {},
): Command {
  const program = new Command("ams")
    .description("One auditable memory for all of a team's coding agents.")
    .exitOverride()
    .configureOutput({ writeOut: onPrint, writeErr: onPrint, outputError: () => {} })
    .configureHelp(helpStyle)
    .helpOption("-h, --help", "show this help")
    .version(packageInfo().version, "-V, --version", "show the version")
    .option("--repo <name>", "use this repository instead of the active one")
    .addOption(new Option("--repository <name>").hideHelp())
    .option("--user <name>", "use this user's memory")
    .option("--json", "print one JSON object (the default in a pipe)")
    .option("--text", "print readable text (the default on a terminal)");

  for (const [key, operation] of Object.entries(operations) as [keyof Operations, Operation][]) {
    if (!operation.surfaces.includes("cli")) continue;
    for (const usage of [operation.command, ...(operation.aliases ?? [])]) {
      const command = addCommand(program, usage, operation, (parsed) => {
        const { repo, repository, user } = program.opts();
        onCall?.({ key, operation, ...parsed, repository: repo ?? repository, user });
      });
      if (usage !== operation.command) command.summary(`The same as \`ams ${commandNameOf(operation)}\``);
    }
    // Only help and completion see this flag, because parse.ts replaces it with its command.
    const [owner, flag] = operation.asFlag?.split(" ") ?? [];
    if (flag) findSubcommand(program, owner)?.option(flag, `the same as \`ams ${commandNameOf(operation)}\``);
  }
  return program;
}

export function findSubcommand(parent: Command | undefined, name: string | undefined): Command | undefined {
  return parent?.commands.find((child) => [child.name(), ...child.aliases()].includes(name ?? ""));
}

/** Whether the operation's command is one of `commands`, or a subcommand of one of them. */
export function isUnderCommand(operation: Operation, commands: readonly string[]): boolean {
  return commands.some((command) => `${operation.command} `.startsWith(`${command} `));
}

/** The words that are typed after `ams`, such as `repo` and `add`. */
export function commandPath(command: Command): string[] {
  return command.parent ? [...commandPath(command.parent), command.name()] : [];
}

/** What a shell offers for an argument or a flag. Commander's `choices` would reject other values before the schema can. */
export const suggestions = new WeakMap<object, readonly string[] | undefined>();

function addCommand(
  program: Command,
  usage: string,
  operation: Operation,
  onCall: (parsed: Pick<Invocation, "input" | "document">) => void,
): Command {
  const words = usage.split(" ");
  const placeholders = words.filter((word) => /^[<[]/.test(word));
  const command = words
    .filter((word) => !placeholders.includes(word))
    .reduce(
      (parent, name) =>
        findSubcommand(parent, name) ??
        parent
          .command(name)
          .description(groupSummaries[name] ?? "")
          .aliases(groupAliases[name] ?? []),
      program,
    )
    .description(operation.summary);

  const fields = describeFields(operation.input);
  if (operation.document)
    return command
      .argument(isTerminal(0) ? "<json>" : "[json]", "a JSON file, a JSON string, or - for standard input")
      .addHelpText(
        "after",
        () => `\nFields:\n${fields.map(({ name, description }) => `  ${name.padEnd(22)}${description}`).join("\n")}`,
      )
      .action((document = "-") => onCall({ input: {}, document }));

  const valuesOf = (field: InputField) => operation.suggests?.[field.name] ?? field.choices;
  const positional = placeholders.flatMap((placeholder) => {
    const field = fields.find(({ name }) => name === placeholder.replace(/\W/g, ""));
    const argument = command.createArgument(placeholder, field && describeField(field));
    command.addArgument(argument);
    suggestions.set(argument, field && valuesOf(field));
    return field ?? [];
  });
  const required = positional.filter((_, index) => placeholders[index]?.startsWith("<"));
  const flags = fields
    .filter((field) => !required.includes(field))
    .map((field) => ({ field, option: toOption(field, operation.flags?.[field.name] ?? field.name) }));
  for (const { field, option } of flags) {
    command.addOption(option.hideHelp(positional.includes(field)));
    suggestions.set(option, valuesOf(field));
    if (option.isBoolean()) command.addOption(new Option(`--no-${option.name()}`).hideHelp());
  }

  return command.action(() => {
    const values = flags.map(({ field, option }): [InputField, unknown] => [
      field,
      command.getOptionValue(option.attributeName()),
    ]);
    onCall({ input: inputFromCommandLine(values, positional, command.processedArgs) });
  });
}

function describeField({ description, defaultValue }: InputField): string {
  return /^(string|number)$/.test(typeof defaultValue) ? `${description} (default: ${defaultValue})` : description;
}

function toOption(field: InputField, name: string): Option {
  const { kind, choices, description, defaultValue } = field;
  const flag = name.replaceAll("_", "-");
  if (kind === "boolean") return new Option(defaultValue === true ? `--no-${flag}` : `--${flag}`, description);
  if (kind === "switch") return new Option(`--${flag} [value]`, description);
  // A list has too many choices for this column, so its description names them.
  const placeholder = (kind !== "list" && choices?.join("|")) || (kind === "number" ? "n" : "value");
  const option = new Option(`--${flag} <${placeholder}>`, describeField(field));
  return kind === "list" ? option.argParser((value, earlier: string[] = []) => [...earlier, value]) : option;
}
