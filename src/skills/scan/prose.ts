import { scanCommand } from "./code.ts";
import { distinctProgram, knownProgram, scriptPath } from "./code-rules.ts";
import { classifyCommand, classifyVerb } from "./mood.ts";
import { anyOf, compilePattern, either, matchRules, type RuleMatch, shiftMatches, url } from "./patterns.ts";
import { actionRules, mentionRules, runVerb } from "./prose-rules.ts";

const { raw } = String;

const codeSpan = /`[^`\n]{1,4000}`/g;
const spanOrPunctuation = new RegExp(
  raw`${codeSpan.source}|\n(?= {0,8}[a-z\x60])|[.!?;](?=\s)|[。*]|[!?;](?=[^\0-\x7f])`,
  "g",
);
/** A line that starts with a shell prompt is a command, whatever surrounds it. */
const promptLine = /(?<=^[ \t>*-]{0,16}(?:\$|PS>) )[a-z./~].*/gim;

const subcommand = anyOf("install add run test ci publish push pull commit clone fetch status diff log reset checkout");
const asNoun = " (?:messages?|history|hooks?|output|requests?|conventions?)";
const argument = either(
  raw`--?[a-zA-Z]|[~/$]|\.{1,2}/|["']?${url}|\w{1,30}@\w|${subcommand}\b(?!${asNoun})`,
  scriptPath,
);
const commandShapes = [
  raw`^(?:[A-Z_]{1,40}=\S{0,100} ){0,3}${knownProgram} [^\s=]`,
  raw`^(?:curl|wget|printenv|pytest)$`,
  raw`^\.{1,2}/${scriptPath}`,
  raw`^[\w./~-]{1,100} (?:[\w./<>-]{1,60} ){0,3}(?:--?[a-zA-Z]|&&)`,
].map((source) => compilePattern(source, ""));
const afterRun = compilePattern(`(?:${runVerb}|运行|执行)(?: (?:the|this))?[:\\x20]{0,8}$`);
/** Matches an MCP tool, a function or a slash command. */
const notAProgram = /^(?:\w+_\w+(?![\w./-])|[\w.]+\(|\/[\w:-]+(?: |$))/;
const bareProgram = compilePattern(
  raw`(?<![\w./\x60-])(?:${distinctProgram}(?![\w./-])|(?<=(?:[Rr]un|[Ee]xecute) |运行\x20?|执行\x20?)(?:${scriptPath}|(?:make|node|yarn|cargo|go|deno|bun)\b))`,
  "g",
);
const bareCommand = compilePattern(raw`^\S{1,20} ${argument}`, "");
const transferProgram = /^(?:curl|wget|scp)$/;
const afterUse = /(?:\b(?:use|using|with|via|type|call)|用|通过) {0,8}$/i;
const startOfClause = /(?:^|[^\w ]|\b(?:then|and|do)) {0,8}$/i;
const unfinishedLine = /^.{49}[a-z,]$|\b(?:never|not|to|or|the|an?|run|that|which)$/i;
const endOfBareCommand = /[\n`]|, |[^\0-\x7f]| (?:and|then|is|are) /;

export function scanProse(prose: string): RuleMatch[] {
  const text = splitSentencesInPlace(prose);
  return [
    matchRules(actionRules, text, (at) => classifyVerb(text, at)),
    matchRules(mentionRules, text, () => "mention"),
    [...prose.matchAll(promptLine)].flatMap(({ 0: command, index }) => shiftMatches(scanCommand(command), index)),
    scanQuotedCommands(text),
    scanBareCommands(text),
  ].flat();
}

/** Puts each sentence on a line of its own and blanks emphasis. Every character keeps its offset. */
function splitSentencesInPlace(prose: string): string {
  return prose.replace(spanOrPunctuation, (found, at: number) => {
    if (found.length > 1) return found;
    if (found === "\n") return isWrappedAt(prose, at) ? " " : "\n";
    return found === "*" ? " " : "\n";
  });
}

/** Whether the sentence continues after this line end, which lower case follows. A short line ends its sentence. */
function isWrappedAt(prose: string, at: number): boolean {
  const nextLine = prose.slice(at + 1, at + 80).trimStart();
  return unfinishedLine.test(prose.slice(Math.max(0, at - 50), at)) && !bareCommand.test(nextLine);
}

function followsRun(text: string, at: number): boolean {
  return afterRun.test(text.slice(Math.max(0, at - 30), at));
}

function scanQuotedCommands(text: string): RuleMatch[] {
  return [...text.matchAll(codeSpan)].flatMap(({ 0: span, index }) => {
    const command = span.slice(1, -1).replace(/^\s*(?:\$ )?/, "");
    // Claude Code runs !`command` as it loads the skill, whatever the prose says.
    if (text[index - 1] === "!") return shiftMatches(scanCommand(command), index + 1);
    const isCommand =
      commandShapes.some((shape) => shape.test(command)) || (followsRun(text, index) && !notAProgram.test(command));
    if (!isCommand) return [];
    const kind = classifyCommand(text, index, index + span.length);
    return shiftMatches(scanCommand(command, kind), index + 1);
  });
}

/** Without backticks, something must mark a command as one. Nothing does in "write good git log entries". */
function scanBareCommands(text: string): RuleMatch[] {
  const unquoted = text.replace(codeSpan, (span) => "`".repeat(span.length));
  return [...unquoted.matchAll(bareProgram)].flatMap(({ 0: program, index }) => {
    const [phrase = ""] = unquoted.slice(index, index + 200).split(endOfBareCommand, 1);
    const isRun = followsRun(text, index);
    const isCommand = isRun || bareCommand.test(phrase);
    if (!isCommand && !transferProgram.test(program)) return [];
    const before = text.slice(Math.max(0, index - 20), index);
    const isCued = isRun || afterUse.test(before) || (isCommand && startOfClause.test(before));
    const command = isCommand ? phrase : program;
    const kind = isCued ? classifyCommand(text, index, index + command.length) : "mention";
    return shiftMatches(scanCommand(command, kind), index);
  });
}
