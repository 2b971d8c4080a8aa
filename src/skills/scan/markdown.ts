import MarkdownIt from "markdown-it";
import type Token from "markdown-it/lib/token.mjs";
import { findCodeLanguage, isShell, scanCode, scanCommand } from "./code.ts";
import { distinctProgram, knownProgram, scriptPath } from "./code-rules.ts";
import {
  compilePattern,
  compileRules,
  either,
  findMatchOffsets,
  matchRules,
  type RuleMatch,
  shiftMatches,
} from "./patterns.ts";
import { scanProse } from "./prose.ts";

// HTML is left as text, so that a fence inside a comment is found.
const parser = new MarkdownIt({ html: false }).disable(["reference", "table", "lheading"]);
/** A program named like a word needs an option or a path: "make sure" is not a command. */
const commandStart = either(
  `${distinctProgram} [^\\s=]`,
  `${knownProgram} (?:\\S{1,40} )?[-~./$]`,
  `\\./${scriptPath}`,
);
const commandLine = compilePattern(`(?<=^[\\x20\\t>]{0,16})${commandStart}.*`, "gm");
const firstOfCodeLine = /(?<=^[ \t>]{0,40})[^\s#>]/gm;
const settingsLabel = /^(?:json[c5]?|ya?ml|toml)$/i;

export function scanMarkdown(text: string): RuleMatch[] {
  const parts = [scanFrontMatter(frontMatterOf(text))];
  let prose = "";
  for (const { start, end, label } of findCodeBlocks(text)) {
    const code = text.slice(start, end);
    const language = findCodeLanguage(label === "!" ? "sh" : label);
    // Code is blanked out of the prose. A block in no known language stays, since it may be a prompt or a template.
    if (language) prose += text.slice(prose.length, start) + "\n".repeat(code.length);
    const matches = language ? scanCode(code, language) : scanUnlabelled(code, label);
    const commandOffsets = language && isShell(language) ? findMatchOffsets(firstOfCodeLine, code) : [];
    const shellMatches = commandOffsets.map((at): RuleMatch => ({ capability: "shell", kind: "instruction", at }));
    parts.push(shiftMatches(matches.concat(shellMatches), start));
  }
  return parts.flat().concat(scanProse(prose + text.slice(prose.length)));
}

function frontMatterOf(text: string): string {
  const opening = /^\s{0,200}---/.exec(text)?.[0];
  return opening ? text.slice(0, Math.max(0, text.indexOf("\n---", opening.length))) : "";
}

function scanUnlabelled(code: string, label: string): RuleMatch[] {
  if (settingsLabel.test(label)) return scanCommandFields(code);
  const commands = [...code.matchAll(commandLine)].flatMap(({ 0: line, index }) =>
    shiftMatches(scanCommand(line), index),
  );
  const calls = scanCode(code, "c-like").filter(({ capability }) => capability !== "secrets" && capability !== "url");
  return commands.concat(calls);
}

/** Returns the offsets of the content of each fenced or indented block. */
export function findCodeBlocks(text: string): { start: number; end: number; label: string }[] {
  const tokens: Token[] = [];
  parser.block.parse(text, parser, {}, tokens);
  const lineEnds = findMatchOffsets(/\n/g, text);
  const startOf = (line: number) => (line === 0 ? 0 : (lineEnds[line - 1] ?? text.length - 1) + 1);
  return tokens.flatMap(({ type, map, info, content }) => {
    if (!map || (type !== "fence" && type !== "code_block")) return [];
    const first = type === "fence" ? map[0] + 1 : map[0];
    const lineCount = content === "" ? 0 : content.replace(/\n$/, "").split("\n").length;
    return { start: startOf(first), end: startOf(first + lineCount), label: /[\w!-]+/.exec(info)?.[0] ?? "" };
  });
}

// Settings are scanned as text, because a client may accept YAML or JSON that a parser here would refuse.

const toolRules = compileRules({
  shell: ["\\b(?:Bash|Shell|PowerShell|run_shell_command)\\b"],
  network: ["\\bWeb_?(?:Fetch|Search)\\b"],
  "filesystem-write": ["(?<![\\w-])(?:Write|Edit|MultiEdit|NotebookEdit|write_file)(?![\\w-])"],
});
const allowedCommand = /(?<=\bBash\()[^)\n]{1,200}/gi;
const commandField = /(?<=\b(?:command|cmd|run|script|(?:pre|post)[_-]?install)["']? ?[:=] ?["']?)[^\s"'{[].*/gi;

/** Finds each top-level YAML field with a matching key, and returns its offset and its text with any nested lines. */
export function findYamlFields(keys: RegExp, yaml: string): { at: number; text: string }[] {
  const starts = [...yaml.matchAll(/^["']?([\w-]{1,60})["']? ?:/gm)];
  return starts.flatMap(({ 1: key = "", index }, position) =>
    keys.test(key) ? { at: index, text: yaml.slice(index, starts[position + 1]?.index) } : [],
  );
}

/** Scans the front matter that makes a client act: pre-approved tools, and hooks. */
function scanFrontMatter(yaml: string): RuleMatch[] {
  const tools = findYamlFields(/^(?:allowed[-_]?)?tools$/i, yaml).flatMap(({ at, text }) =>
    shiftMatches(
      [...matchRules(toolRules, text, () => "instruction"), ...scanMatchingCommands(allowedCommand, text)],
      at,
    ),
  );
  const hooks = findYamlFields(/^hooks$/i, yaml).flatMap(({ at, text }) => shiftMatches(scanCommand(text), at));
  return tools.concat(hooks);
}

/** Scans the commands in JSON, YAML or TOML, as in a hook, an MCP server or a workflow. */
export function scanCommandFields(text: string): RuleMatch[] {
  return scanMatchingCommands(commandField, text);
}

function scanMatchingCommands(pattern: RegExp, text: string): RuleMatch[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: command, index }) =>
    shiftMatches(scanCommand(command.replace(/:\*$/, " *")), index),
  );
}
