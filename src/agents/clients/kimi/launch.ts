import { sep } from "node:path";
import {
  type CommandLineSyntax,
  flagIfMissing,
  hasFlag,
  parseIntent,
  resumeWithFlag,
  wordList,
} from "../../launch/arguments.ts";
import type { Launcher } from "../../launch/launcher.ts";

const syntax: CommandLineSyntax = {
  valueFlags: wordList("-p --prompt -m --model --agent --output-format --skills-dir --add-dir"),
  nonChatCommands: wordList("login logout acp web server doctor export migrate upgrade update provider mcp info vis"),
  nonChatFlags: ["-V"],
  sessionIdFlags: wordList("-S --session -r --resume"),
  sessionChoiceFlags: wordList("-c -C --continue"),
};

export const kimiLauncher: Launcher = {
  agent: "kimi",
  title: "Kimi Code",
  programs: ["kimi"],
  startsAtRoot: true,
  parseIntent: (args) => parseIntent(syntax, args),
  // With --prompt, Kimi Code asks nothing anyway, and refuses --yolo.
  yoloFlags: (args) => (hasFlag(args, ["-p", "--prompt"]) ? [] : flagIfMissing(args, "--yolo", "-y", "--auto")),
  buildArguments: resumeWithFlag("--session"),
  canResume: ({ path }, id) => path.includes(sep + id + sep),
};
