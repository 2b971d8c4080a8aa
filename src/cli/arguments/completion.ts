import type { Command, Option } from "commander";
import { AmsError } from "../../platform/errors.ts";
import { scripts } from "./completion-scripts.ts";
import { findSubcommand, suggestions } from "./program.ts";

const shells = Object.keys(scripts);

/** Like help, it is about the command line and not the memory, so it is no operation and reads no configuration. */
export function addCompletion(program: Command, onText: (text: string) => void = () => {}): Command {
  const shell = program.createArgument("<shell>", "bash, zsh or fish");
  suggestions.set(shell, shells);
  program
    .command("completion")
    .description("Print the script that has a shell complete commands and flags")
    .addArgument(shell)
    .argument("[words...]", "after --, a line to complete instead, as the script asks at each Tab")
    .addHelpText("after", `\nTo install it:\n${Object.values(scripts).map(installationOf).join("\n")}`)
    .action((name: string, words: string[]) => {
      if (!shells.includes(name))
        throw new AmsError("INVALID_INPUT", `shell: must be one of ${shells.join(", ")}`, "See `ams help completion`.");
      const lines = () => completionsFor(program, words).map(({ word, meaning = "" }) => `${word}\t${meaning}`);
      onText(words.length > 0 ? lines().join("\n") : scripts[name as keyof typeof scripts]);
    });
  return program;
}

const installationOf = (script: string) => `  ${/^# (.*)/m.exec(script)?.[1]}`;

export interface Completion {
  readonly word: string;
  readonly meaning?: string;
}

/** What the last of `words`, which follow `ams`, may become. With none, the shell offers files. */
export function completionsFor(program: Command, words: readonly string[]): Completion[] {
  const typed = words.at(-1) ?? "";
  const isHelp = words.length > 1 && words[0] === "help";
  const before = words.slice(isHelp ? 1 : 0, -1);
  if (before.includes("--")) return [];
  const { command, position, awaiting } = follow(program, before);
  const [, flag] = /^(--[^=]+)=/.exec(typed) ?? [];

  const all = (): Completion[] => {
    if (flag) return valuesOf(optionOf(command, flag)).map(({ word }) => ({ word: `${flag}=${word}` }));
    if (awaiting) return valuesOf(awaiting);
    if (typed.startsWith("-")) return flagsOf(command);
    const [argument, last] = [command.registeredArguments[position], command.registeredArguments.at(-1)];
    return [
      ...(position === 0 ? subcommandsOf(command) : []),
      ...(isHelp ? [] : valuesOf(argument ?? (last?.variadic ? last : undefined))),
    ];
  };
  return all().filter(({ word }) => word.startsWith(typed));
}

/** Where the words lead: to a command, to which of its arguments, and perhaps to a flag that lacks its value. */
function follow(program: Command, words: readonly string[]) {
  let [command, position] = [program, 0];
  let awaiting: Option | undefined;
  for (const word of words) {
    // `ams project search` is `ams search`.
    const unprefixed = command === findSubcommand(program, "project") ? findSubcommand(program, word) : undefined;
    const child = position === 0 ? (findSubcommand(command, word) ?? unprefixed) : undefined;
    if (awaiting) awaiting = undefined;
    else if (word.startsWith("-")) awaiting = [optionOf(command, word)].find((option) => option?.required);
    else if (child) command = child;
    else position++;
  }
  return { command, position, awaiting };
}

const optionsOf = (command: Command): Option[] => [
  ...command.options,
  ...(command.parent ? optionsOf(command.parent) : []),
];

const optionOf = (command: Command, flag: string) => optionsOf(command).find(({ long }) => long === flag);

const valuesOf = (taker: object | undefined): Completion[] =>
  ((taker && suggestions.get(taker)) ?? []).map((word) => ({ word }));

function subcommandsOf(command: Command): Completion[] {
  const children = command.commands.flatMap((child) =>
    [child.name(), ...child.aliases()].map((word) => ({ word, meaning: child.description() })),
  );
  return command.parent ? children : [...children, { word: "help", meaning: "Show a command's arguments and flags" }];
}

/** Every boolean has a hidden `--no-` form, which is worth offering where its description speaks of it. */
function flagsOf(command: Command): Completion[] {
  const help = command.createHelp();
  const shown = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  return shown.flatMap(({ long = "", description: meaning }) => {
    const negated = long.replace("--", "--no-");
    return [long, ...(meaning.includes(negated) ? [negated] : [])].map((word) => ({ word, meaning }));
  });
}
