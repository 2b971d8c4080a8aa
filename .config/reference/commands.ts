import type { Command } from "commander";
import { addCompletion } from "../../src/cli/arguments/completion.ts";
import { allTopics } from "../../src/cli/arguments/help.ts";
import { commandPath, createProgram, findSubcommand } from "../../src/cli/arguments/program.ts";
import { describeFields } from "../../src/operations/fields.ts";
import { commandNameOf, type Operation } from "../../src/operations/operation.ts";
import { operations } from "../../src/registry/operations.ts";
import { code, table } from "./markdown.ts";

const declared = Object.values<Operation>(operations).filter(({ surfaces }) => surfaces.includes("cli"));
const namesOf = (operation: Operation) =>
  [operation.command, ...(operation.aliases ?? [])].map((command) => commandNameOf({ command }));

export function commandsSection(): string[] {
  const program = addCompletion(createProgram(operations));
  return [
    "Every command takes these.",
    table(["Flag", "Meaning"], flagsOf(program)),
    ...Object.entries(allTopics).flatMap(([topic, names]) => [
      `### ${topic}`,
      ...names
        .split(" ")
        .flatMap((name) => findSubcommand(program, name) ?? [])
        .flatMap(describeTree),
    ]),
  ];
}

function describeTree(command: Command): string[] {
  const name = commandPath(command).join(" ");
  const operation = declared.find((one) => namesOf(one).includes(name));
  const isGroup = !operation && command.commands.length > 0;
  const isAlias = operation !== undefined && commandNameOf(operation) !== name;
  return [
    ...(isGroup || (isAlias && command.parent?.parent) ? [] : describe(command, operation)),
    ...command.commands.flatMap(describeTree),
  ];
}

function describe(command: Command, operation: Operation | undefined): string[] {
  const name = commandPath(command).join(" ");
  const others = [...(operation ? namesOf(operation) : []), operation?.asFlag ?? name].filter((one) => one !== name);
  const also = others.length > 0 ? ` Also ${others.map((other) => code(`ams ${other}`)).join(", ")}.` : "";
  const heading = `#### ams ${name}`;
  if (operation?.document)
    return [
      heading,
      `${command.description()}. It takes these fields as a JSON file, a JSON string, or \`-\` for standard input.`,
      table(
        ["Field", "Meaning"],
        describeFields(operation.input).map(({ name, description }) => [code(name), description]),
      ),
    ];
  const rows = [
    ...command.registeredArguments.map((argument) => {
      const word = `${argument.name()}${argument.variadic ? "..." : ""}`;
      return [code(argument.required ? `<${word}>` : `[${word}]`), argument.description];
    }),
    ...flagsOf(command),
  ];
  return [heading, `${command.description()}.${also}`, ...(rows.length > 0 ? [table(["Takes", "Meaning"], rows)] : [])];
}

const flagsOf = ({ options }: Command) =>
  options.filter(({ hidden }) => !hidden).map(({ flags, description }) => [code(flags), description]);
