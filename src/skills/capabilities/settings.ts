import { scanCommand } from "./code.ts";
import { type Clue, cluesFrom, rulesFrom, shifted } from "./rules.ts";

// Settings are read as text, not parsed: a client may accept YAML or JSON that a parser here would refuse.

const toolRules = rulesFrom({
  shell: ["\\b(?:Bash|Shell|PowerShell|run_shell_command)\\b"],
  network: ["\\bWeb_?(?:Fetch|Search)\\b"],
  "filesystem-write": ["(?<![\\w-])(?:Write|Edit|MultiEdit|NotebookEdit|write_file)(?![\\w-])"],
});
const allowedCommand = /(?<=\bBash\()[^)\n]{1,200}/gi;
const commandField = /(?<=\b(?:command|cmd|run|script|(?:pre|post)[_-]?install)["']? ?[:=] ?["']?)[^\s"'{[].*/gi;

/** Where each top-level YAML field with one of these keys starts, and its text with that of the lines under it. */
export function fieldsNamed(keys: RegExp, yaml: string): { at: number; text: string }[] {
  const starts = [...yaml.matchAll(/^["']?([\w-]{1,60})["']? ?:/gm)];
  return starts.flatMap(({ 1: key = "", index }, position) =>
    keys.test(key) ? { at: index, text: yaml.slice(index, starts[position + 1]?.index) } : [],
  );
}

/** Front matter that makes the client act: tools granted without asking, and hooks. */
export function scanFrontMatter(yaml: string): Clue[] {
  const tools = fieldsNamed(/^(?:allowed[-_]?)?tools$/i, yaml).flatMap(({ at, text }) =>
    shifted([...cluesFrom(toolRules, text, () => "instruction"), ...commandsMatching(allowedCommand, text)], at),
  );
  const hooks = fieldsNamed(/^hooks$/i, yaml).flatMap(({ at, text }) => shifted(scanCommand(text), at));
  return tools.concat(hooks);
}

/** Commands in JSON, YAML or TOML, as in a hook, an MCP server or a workflow. */
export function scanCommandFields(text: string): Clue[] {
  return commandsMatching(commandField, text);
}

function commandsMatching(pattern: RegExp, text: string): Clue[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: command, index }) =>
    shifted(scanCommand(command.replace(/:\*$/, " *")), index),
  );
}
