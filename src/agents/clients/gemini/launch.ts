import { basename } from "node:path";
import { type Grammar, intentBy, listOf, resumingBy, unlessGiven } from "../../launch/arguments.ts";
import type { Launcher } from "../../launch/launcher.ts";

const grammar: Grammar = {
  valued: listOf("-p --prompt -i --prompt-interactive -m --model -e --extensions --include-directories"),
  otherCommands: listOf("mcp extensions extension skills skill hooks hook gemma models"),
  otherFlags: listOf("-v -l --list-extensions --list-sessions --delete-session --acp --experimental-acp -w --worktree"),
  naming: listOf("-r --resume --session-id"),
  choosing: ["--session-file"],
};

/** It has no channel: only root may give it hooks for one launch, and in a prompt `@path` would read a file. */
export const geminiLauncher: Launcher = {
  agent: "gemini",
  title: "Gemini CLI",
  programs: ["gemini"],
  startsAtRoot: true,
  idFlag: "--session-id",
  parseIntent: (args) => intentBy(grammar, args),
  yoloFlags: (args) => unlessGiven(args, "--yolo", "-y"),
  buildArguments: resumingBy("--resume"),
  canResume: ({ path }, id) => id.length > 8 && basename(path).includes(`-${id.slice(0, 8)}.json`),
};
