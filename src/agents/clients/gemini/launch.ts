import { basename } from "node:path";
import {
  type CommandLineSyntax,
  flagIfMissing,
  parseIntent,
  resumeWithFlag,
  wordList,
} from "../../launch/arguments.ts";
import type { Launcher } from "../../launch/launcher.ts";

const syntax: CommandLineSyntax = {
  valueFlags: wordList("-p --prompt -i --prompt-interactive -m --model -e --extensions --include-directories"),
  nonChatCommands: wordList("mcp extensions extension skills skill hooks hook gemma models"),
  nonChatFlags: wordList(
    "-v -l --list-extensions --list-sessions --delete-session --acp --experimental-acp -w --worktree",
  ),
  sessionIdFlags: wordList("-r --resume --session-id"),
  sessionChoiceFlags: ["--session-file"],
};

/** There is no hand-off channel: only root may set hooks for one launch, and an `@path` in a prompt would read a file. */
export const geminiLauncher: Launcher = {
  agent: "gemini",
  title: "Gemini CLI",
  programs: ["gemini"],
  startsAtRoot: true,
  idFlag: "--session-id",
  parseIntent: (args) => parseIntent(syntax, args),
  yoloFlags: (args) => flagIfMissing(args, "--yolo", "-y"),
  buildArguments: resumeWithFlag("--resume"),
  canResume: ({ path }, id) => id.length > 8 && basename(path).includes(`-${id.slice(0, 8)}.json`),
};
