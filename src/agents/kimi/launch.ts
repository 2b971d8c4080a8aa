import { sep } from "node:path";
import { type Grammar, hasFlag, intentBy, listOf, resumingBy, unlessGiven } from "../launching/arguments.ts";
import type { Launcher } from "../launching/launcher.ts";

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
  intentOf: (args) => intentBy(grammar, args),
  // With --prompt it asks nothing anyway, and refuses the flag.
  yolo: (args) => (hasFlag(args, ["-p", "--prompt"]) ? [] : unlessGiven(args, "--yolo", "-y", "--auto")),
  command: resumingBy("--session"),
  holds: ({ path }, id) => path.includes(sep + id + sep),
};
