import { basename, dirname } from "node:path";
import {
  type CommandLineSyntax,
  findPositionals,
  flagIfMissing,
  parseIntent,
  resumeWithFlag,
  wordList,
} from "../../launch/arguments.ts";
import type { Launcher } from "../../launch/launcher.ts";

const syntax: CommandLineSyntax = {
  valueFlags: wordList("-p --print --model --mode --api-key -H --header --output-format --workspace"),
  nonChatCommands:
    wordList(`login logout status whoami about models mcp acp update upgrade create-chat generate-rule rule
    install-shell-integration uninstall-shell-integration help`),
  nonChatFlags: wordList("-v --list-models --cloud -w --worktree"),
  sessionIdFlags: ["--resume"],
  sessionChoiceFlags: ["--continue"],
};

export const cursorLauncher: Launcher = {
  agent: "cursor",
  title: "Cursor CLI",
  // The program named `cursor` is the editor.
  programs: ["cursor-agent", "agent"],
  startsAtRoot: true,
  parseIntent(args) {
    const [subcommandIndex = -1] = findPositionals(args, syntax.valueFlags);
    return ["ls", "resume"].includes(args[subcommandIndex] ?? "") ? { kind: "chosen" } : parseIntent(syntax, args);
  },
  yoloFlags: (args) => flagIfMissing(args, "--force", "-f"),
  buildArguments: resumeWithFlag("--resume"),
  canResume: ({ format, path }, id) => format === "cli" && basename(dirname(path)) === id,
};
