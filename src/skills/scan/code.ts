import { commandRules, libraryRules, redirectionRules } from "./code-rules.ts";
import { anyOf, compilePattern, compileRules, type MatchKind, matchRules, type RuleMatch, url } from "./patterns.ts";

/** A language is named by a file extension, an interpreter or the label of a code fence. */
const languageNames: Record<CodeLanguage, string> = {
  shell:
    "sh bash zsh ksh dash ash fish shell console terminal shell-session shellscript command makefile mk dockerfile",
  powershell: "ps1 psm1 powershell pwsh",
  batch: "bat cmd batch",
  python: "py pyw python python2 python3",
  ruby: "rb ruby pl pm perl r rscript",
  "c-like": `js mjs cjs jsx javascript node deno bun ts mts cts tsx typescript go rs rust java kt kotlin c cc cpp cs csharp
    php swift lua vbs applescript`,
};
const languages = new Map(
  Object.entries(languageNames).flatMap(([language, names]) =>
    names.split(/\s+/).map((name) => [name, language as CodeLanguage] as const),
  ),
);

export function findCodeLanguage(name: string): CodeLanguage | undefined {
  return languages.get(name.toLowerCase());
}

export function isShell(language: CodeLanguage): boolean {
  return language === "shell" || language === "powershell" || language === "batch";
}

const linkRules = compileRules({ url: [url] });
const shellRules = [...commandRules, ...redirectionRules, ...linkRules];
const programRules = [...libraryRules, ...linkRules];
const embedsProgram = compilePattern(`\\b${anyOf("python3? node deno bun ruby perl php")} (?:-[cerp]?\\s|--eval|<<)`);

/** Finds what the code does. The caller adds that a script needs a shell, because it knows which line to cite. */
export function scanCode(code: string, language: CodeLanguage): RuleMatch[] {
  const isComment = commentMask(code, language);
  const kindAt = (at: number): MatchKind => (isComment[at] ? "mention" : "instruction");
  if (isShell(language)) {
    const matches = matchRules(shellRules, code, kindAt);
    return embedsProgram.test(code) ? matches.concat(matchRules(libraryRules, code, kindAt)) : matches;
  }
  const matches = matchRules(programRules, code, kindAt);
  // A program's strings count as commands only if it can start a process. In Ruby and Perl, backticks always can.
  const startsCommands = language === "ruby" || matches.some(({ capability }) => capability === "shell");
  return startsCommands ? matches.concat(matchRules(commandRules, code, kindAt)) : matches;
}

/** Scans a command that was found inside other text. */
export function scanCommand(command: string, kind: MatchKind = "instruction"): RuleMatch[] {
  const matches: RuleMatch[] = [{ capability: "shell", kind, at: 0 }, ...scanCode(command, "shell")];
  return kind === "mention" ? matches.map((ruleMatch) => ({ ...ruleMatch, kind })) : matches;
}

type CodeLanguage = "shell" | "powershell" | "batch" | "python" | "ruby" | "c-like";

const quoted = /"(?:\\.|[^"\\\n]){0,500}"|'(?:\\.|[^'\\\n]){0,500}'/.source;
const openerPattern = (pattern: RegExp) => new RegExp(`${pattern.source}|${quoted}`, "gim");

/** A block comment must start its line, because a `/*` elsewhere may be a glob and would hide the code below it. */
const commentOpeners: Record<CodeLanguage, RegExp> = {
  shell: openerPattern(/(?<![^\s;])#(?!!)/),
  powershell: openerPattern(/(?<=^ {0,40})<#|(?<!\S)#/),
  batch: openerPattern(/(?<=^ {0,40}@?)(?:rem\b|::)/),
  python: openerPattern(/"""|'''|#/),
  ruby: openerPattern(/(?<!\S)#(?!\{)/),
  "c-like": openerPattern(/(?<=^[ \t]{0,40})\/\*|(?<![^\s;])\/\/|`[^`]{0,2000}`/),
};
const closers: Record<string, string> = { "/*": "*/", "<#": "#>", '"""': '"""', "'''": "'''" };

/** For each character of the code, 1 if it is in a comment or a docstring. */
function commentMask(code: string, language: CodeLanguage): Uint8Array {
  const mask = new Uint8Array(code.length);
  const pattern = commentOpeners[language];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(code); match; match = pattern.exec(code)) {
    const { 0: opener, index } = match;
    const isQuote = /^["'`]/.test(opener);
    if (isQuote && !closers[opener]) continue;
    const closer = closers[opener] ?? "\n";
    const close = code.indexOf(closer, index + opener.length);
    if (close < 0 && closer !== "\n") break;
    const end = close < 0 ? code.length : close + closer.length;
    if (!isQuote || isDocstring(code, index)) mask.fill(1, index, end);
    pattern.lastIndex = end;
  }
  return mask;
}

function isDocstring(code: string, at: number): boolean {
  const before = code.slice(Math.max(0, at - 200), at);
  return /^(#.*\n|\n)*$/.test(before) || /(\)|-> .{1,60}|class \w+):\n\s*$/.test(before);
}
