import type { Command, Option } from "commander";
import { childOf, suggestions } from "../program.ts";

export interface Candidate {
  readonly word: string;
  readonly meaning?: string;
}

/** What the last of `words`, which follow `ams`, may become. With none, the shell offers files. */
export function candidatesFor(program: Command, words: readonly string[]): Candidate[] {
  const typed = words.at(-1) ?? "";
  const isHelp = words.length > 1 && words[0] === "help";
  const before = words.slice(isHelp ? 1 : 0, -1);
  if (before.includes("--")) return [];
  const { command, position, awaiting } = follow(program, before);
  const [, flag] = /^(--[^=]+)=/.exec(typed) ?? [];

  const all = (): Candidate[] => {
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
    const unprefixed = command === childOf(program, "project") ? childOf(program, word) : undefined;
    const child = position === 0 ? (childOf(command, word) ?? unprefixed) : undefined;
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

const valuesOf = (taker: object | undefined): Candidate[] =>
  ((taker && suggestions.get(taker)) ?? []).map((word) => ({ word }));

function subcommandsOf(command: Command): Candidate[] {
  const children = command.commands.flatMap((child) =>
    [child.name(), ...child.aliases()].map((word) => ({ word, meaning: child.description() })),
  );
  return command.parent ? children : [...children, { word: "help", meaning: "Show a command's arguments and flags" }];
}

/** Every boolean has a hidden `--no-` form, which is worth offering where its description speaks of it. */
function flagsOf(command: Command): Candidate[] {
  const help = command.createHelp();
  const shown = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  return shown.flatMap(({ long = "", description: meaning }) => {
    const negated = long.replace("--", "--no-");
    return [long, ...(meaning.includes(negated) ? [negated] : [])].map((word) => ({ word, meaning }));
  });
}
