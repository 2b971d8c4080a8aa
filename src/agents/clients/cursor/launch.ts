import { basename, dirname } from "node:path";
import { type Grammar, intentBy, listOf, resumingBy, unlessGiven, wordPlaces } from "../../launch/arguments.ts";
import type { Launcher } from "../../launch/launcher.ts";

const grammar: Grammar = {
  valued: listOf("-p --print --model --mode --api-key -H --header --output-format --workspace"),
  otherCommands: listOf(`login logout status whoami about models mcp acp update upgrade create-chat generate-rule rule
    install-shell-integration uninstall-shell-integration help`),
  otherFlags: listOf("-v --list-models --cloud -w --worktree"),
  naming: ["--resume"],
  choosing: ["--continue"],
};

export const cursorLauncher: Launcher = {
  agent: "cursor",
  title: "Cursor CLI",
  // `cursor` is the editor.
  programs: ["cursor-agent", "agent"],
  startsAtRoot: true,
  parseIntent: (args) =>
    /^(ls|resume)$/.test(args[wordPlaces(args, grammar.valued)[0] ?? -1] ?? "")
      ? { kind: "chosen" }
      : intentBy(grammar, args),
  yoloFlags: (args) => unlessGiven(args, "--force", "-f"),
  buildArguments: resumingBy("--resume"),
  canResume: ({ format, path }, id) => format === "cli" && basename(dirname(path)) === id,
};
