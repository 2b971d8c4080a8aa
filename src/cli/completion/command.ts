import type { Command } from "commander";
import { AmsError } from "../../platform/errors.ts";
import { suggestions } from "../program.ts";
import { candidatesFor } from "./candidates.ts";
import { scripts } from "./scripts.ts";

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
      const lines = () => candidatesFor(program, words).map(({ word, meaning = "" }) => `${word}\t${meaning}`);
      onText(words.length > 0 ? lines().join("\n") : scripts[name as keyof typeof scripts]);
    });
  return program;
}

const installationOf = (script: string) => `  ${/^# (.*)/m.exec(script)?.[1]}`;
