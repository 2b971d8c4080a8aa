import { sep } from "node:path";
import { type Grammar, hasFlag, intentBy, listOf, resumingBy, unlessGiven } from "../../launch/arguments.ts";
import type { Launcher } from "../../launch/launcher.ts";

const grammar: Grammar = {
  valued: listOf("-p --prompt -m --model --agent --output-format --skills-dir --add-dir"),
  otherCommands: listOf("login logout acp web server doctor export migrate upgrade update provider mcp info vis"),
  otherFlags: ["-V"],
  naming: listOf("-S --session -r --resume"),
  choosing: listOf("-c -C --continue"),
};

export const kimiLauncher: Launcher = {
  agent: "kimi",
  title: "Kimi Code",
  programs: ["kimi"],
  startsAtRoot: true,
  parseIntent: (args) => intentBy(grammar, args),
  // With --prompt it asks nothing anyway, and refuses the flag.
  yoloFlags: (args) => (hasFlag(args, ["-p", "--prompt"]) ? [] : unlessGiven(args, "--yolo", "-y", "--auto")),
  buildArguments: resumingBy("--session"),
  canResume: ({ path }, id) => path.includes(sep + id + sep),
};
