import type { Argument, Command, Option } from "commander";
import { AmsError } from "../../platform/errors.ts";
import { scripts } from "./completion-scripts.ts";
import { findSubcommand, suggestions } from "./program.ts";

const shells = Object.keys(scripts);

/** Adds `ams completion`. Like help, it concerns only the command line, so it is no operation and reads no configuration. */
export function addCompletion(program: Command, onText: (text: string) => void = () => {}): Command {
  const shell = program.createArgument("<shell>", "bash, zsh or fish");
  suggestions.set(shell, shells);
  program
    .command("completion")
    .description("Print a script that completes commands and flags in your shell")
    .addArgument(shell)
    .argument("[words...]", "after --, a line to complete instead, as the script asks at each Tab")
    .addHelpText("after", `\nTo install it:\n${Object.values(scripts).map(installLineOf).join("\n")}`)
    .action((name: string, words: string[]) => {
      if (!shells.includes(name))
        throw new AmsError("INVALID_INPUT", `shell: must be one of ${shells.join(", ")}`, "See `ams help completion`.");
      const lines = () => completionsFor(program, words).map(({ word, meaning = "" }) => `${word}\t${meaning}`);
      onText(words.length > 0 ? lines().join("\n") : scripts[name as keyof typeof scripts]);
    });
  return program;
}

const installLineOf = (script: string) => `  ${/^# (.*)/m.exec(script)?.[1]}`;

interface Completion {
  readonly word: string;
  readonly meaning?: string;
}

/** Lists what the last of `words`, which follow `ams`, may become. For an empty list, the shell offers file names. */
function completionsFor(program: Command, words: readonly string[]): Completion[] {
  const typed = words.at(-1) ?? "";
  const isHelp = words.length > 1 && words[0] === "help";
  const before = words.slice(isHelp ? 1 : 0, -1);
  if (before.includes("--")) return [];
  return completionsAt(locateCursor(program, before), typed, isHelp).filter(({ word }) => word.startsWith(typed));
}

interface CursorContext {
  command: Command;
  /** The index of the command's argument that is being typed. */
  position: number;
  /** The flag whose value is being typed. */
  openFlag?: Option;
}

function completionsAt({ command, position, openFlag }: CursorContext, typed: string, isHelp: boolean): Completion[] {
  const [, flag] = /^(--[^=]+)=/.exec(typed) ?? [];
  if (flag) return valuesOf(optionOf(command, flag)).map(({ word }) => ({ word: `${flag}=${word}` }));
  if (openFlag) return valuesOf(openFlag);
  if (typed.startsWith("-")) return flagsOf(command);
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  return [...(position === 0 ? subcommandsOf(command) : []), ...(isHelp ? [] : valuesOf(argument))];
}

function locateCursor(program: Command, words: readonly string[]): CursorContext {
  const cursor: CursorContext = { command: program, position: 0 };
  for (const word of words) {
    // `ams project search` means `ams search`.
    const unprefixed =
      cursor.command === findSubcommand(program, "project") ? findSubcommand(program, word) : undefined;
    const child = cursor.position === 0 ? (findSubcommand(cursor.command, word) ?? unprefixed) : undefined;
    const option = optionOf(cursor.command, word);
    if (cursor.openFlag) cursor.openFlag = undefined;
    else if (word.startsWith("-")) cursor.openFlag = option?.required ? option : undefined;
    else if (child) cursor.command = child;
    else cursor.position++;
  }
  return cursor;
}

const optionsOf = (command: Command): Option[] => [
  ...command.options,
  ...(command.parent ? optionsOf(command.parent) : []),
];

const optionOf = (command: Command, flag: string) => optionsOf(command).find(({ long }) => long === flag);

const valuesOf = (target: Argument | Option | undefined): Completion[] =>
  ((target && suggestions.get(target)) ?? []).map((word) => ({ word }));

function subcommandsOf(command: Command): Completion[] {
  const children = command.commands.flatMap((child) =>
    [child.name(), ...child.aliases()].map((word) => ({ word, meaning: child.description() })),
  );
  return command.parent ? children : [...children, { word: "help", meaning: "Show a command's arguments and flags" }];
}

/** Every boolean has a hidden `--no-` form, which is offered only if the flag's description mentions it. */
function flagsOf(command: Command): Completion[] {
  const help = command.createHelp();
  const shown = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  return shown.flatMap(({ long = "", description: meaning }) => {
    const negated = long.replace("--", "--no-");
    return [long, ...(meaning.includes(negated) ? [negated] : [])].map((word) => ({ word, meaning }));
  });
}
