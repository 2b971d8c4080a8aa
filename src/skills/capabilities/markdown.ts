import MarkdownIt from "markdown-it";
import type Token from "markdown-it/lib/token.mjs";
import { isShell, languageNamed, scanCode, scanCommand } from "./code.ts";
import { distinctProgram, knownProgram, scriptPath } from "./commands.ts";
import { scanProse } from "./prose.ts";
import { type Clue, compile, either, shifted, startsOf } from "./rules.ts";
import { scanCommandFields, scanFrontMatter } from "./settings.ts";

// HTML is left as text, so that a fence inside a comment is found.
const parser = new MarkdownIt({ html: false }).disable(["reference", "table", "lheading"]);
/** A program named like a word needs an option or a path: "make sure" is not a command. */
const commandStart = either(
  `${distinctProgram} [^\\s=]`,
  `${knownProgram} (?:\\S{1,40} )?[-~./$]`,
  `\\./${scriptPath}`,
);
const commandLine = compile(`(?<=^[\\x20\\t>]{0,16})${commandStart}.*`, "gm");
const firstOfCodeLine = /(?<=^[ \t>]{0,40})[^\s#>]/gm;
const settingsLabel = /^(?:json[c5]?|ya?ml|toml)$/i;

export function scanMarkdown(text: string): Clue[] {
  const parts = [scanFrontMatter(frontMatterOf(text))];
  let prose = "";
  for (const { start, end, label } of codeBlocksOf(text)) {
    const code = text.slice(start, end);
    const language = languageNamed(label === "!" ? "sh" : label);
    // A block in no programming language may be a prompt or a template, so it is read as prose too.
    if (language) prose += text.slice(prose.length, start) + "\n".repeat(code.length);
    const clues = language ? scanCode(code, language) : scanUnlabelled(code, label);
    const commands = language && isShell(language) ? startsOf(firstOfCodeLine, code) : [];
    parts.push(shifted(clues.concat(commands.map((at) => ({ capability: "shell", kind: "instruction", at }))), start));
  }
  return parts.flat().concat(scanProse(prose + text.slice(prose.length)));
}

function frontMatterOf(text: string): string {
  const opening = /^\s{0,200}---/.exec(text)?.[0];
  return opening ? text.slice(0, Math.max(0, text.indexOf("\n---", opening.length))) : "";
}

function scanUnlabelled(code: string, label: string): Clue[] {
  if (settingsLabel.test(label)) return scanCommandFields(code);
  const commands = [...code.matchAll(commandLine)].flatMap(({ 0: line, index }) => shifted(scanCommand(line), index));
  const calls = scanCode(code, "c-like").filter(({ capability }) => capability !== "secrets" && capability !== "url");
  return commands.concat(calls);
}

/** The offsets of what is inside each fenced or indented block. */
export function codeBlocksOf(text: string): { start: number; end: number; label: string }[] {
  const tokens: Token[] = [];
  parser.block.parse(text, parser, {}, tokens);
  const lineEnds = startsOf(/\n/g, text);
  const startOf = (line: number) => (line === 0 ? 0 : (lineEnds[line - 1] ?? text.length - 1) + 1);
  return tokens.flatMap(({ type, map, info, content }) => {
    if (!map || (type !== "fence" && type !== "code_block")) return [];
    const first = type === "fence" ? map[0] + 1 : map[0];
    const lineCount = content === "" ? 0 : content.replace(/\n$/, "").split("\n").length;
    return { start: startOf(first), end: startOf(first + lineCount), label: /[\w!-]+/.exec(info)?.[0] ?? "" };
  });
}
