import { uniq } from "es-toolkit";
import { toOneLine } from "../../text/analysis/snippet.ts";
import type { Turn } from "../../text/chat/turn.ts";

// A line or two in place of a turn, chosen by rule.

const most = { entryChars: 200, openEnds: 5 };
const saysUnfinished =
  /\b(to-?do|next steps?|still (needs?|fails?|failing|to)|not yet|remains? to|left to do|follow-up|could ?n[o']t|unable to)\b|待办|下一步|还需要?|尚未|还没|未完成|仍然?(失败|需要?)/i;
const saysFinished = /\b(no|nothing|none)\b[^.]{0,20}\b(to-?do|next steps?|remains?|left|follow-up)|没有(待办|下一步)/i;
/** A runner's last words, such as "1 test failed, see above", say less than such a line before them. */
const namesCause = /\b\w*(Error|Exception)\b:|\b(error|fatal)(\[\w+\]| TS\d+)?:|panic(:|ked)/;
const saysError = /error|fail|exception|denied|not found|cannot|panic|fatal|错误|失败/i;

export function shorten(text: string, length: number): string {
  const line = toOneLine(text.slice(0, 4 * length));
  if (line.length <= length) return line;
  return `${line.slice(0, length).replace(/ [!-~]{1,30}$|[\ud800-\udbff]$/, "")}…`;
}

/** What was run, and the last line that says what went wrong. */
export function summarizeFailure(output: string): string {
  const [first = "", ...rest] = output.split("\n").filter((line) => line.trim());
  const cause = rest.findLast((line) => namesCause.test(line)) ?? findErrorLines(output).at(-1) ?? rest.at(-1);
  return [first, ...(cause ? [cause] : [])].map((line) => shorten(line, most.entryChars / 2)).join(": ");
}

/** Of a failure, whose first line is what was run. */
export function findErrorLines(output: string): string[] {
  return output
    .split("\n")
    .slice(1)
    .filter((line) => saysError.test(line) && !/^\s*at /.test(line));
}

const withoutCode = (text: string) => text.replace(/```.*?(```|$)/gs, "");
const toEntry = (line: string) => shorten(line.replace(/^\s*(?:[-*]|\d+[.、]) ?/, ""), most.entryChars);

/** Those of the prose that pass, but none that only leads into a list. */
export function findSentences(text: string, passes: (sentence: string) => boolean): string[] {
  return withoutCode(text)
    .split(/(?<=[.!?])\s+|(?<=[。！？\n])/)
    .filter((sentence) => passes(sentence) && !/^#|[:：]\W*$/.test(sentence))
    .map(toEntry);
}

/** The entries of each list that follows a line such as `Next steps:`. */
export function findListEntries(lead: RegExp, text: string): string[] {
  return Array.from(withoutCode(text).matchAll(/^(.{1,60})\n+((?: *(?:[-*]|\d+[.、]) ?.+\n?)+)/gm))
    .flatMap(([, line = "", list = ""]) => (lead.test(line) ? list.trim().split("\n") : []))
    .map(toEntry);
}

/** What a text says is still to do. */
export function findTodos(text: string): string[] {
  const sentences = findSentences(text, (sentence) => saysUnfinished.test(sentence) && !saysFinished.test(sentence));
  return uniq([...findListEntries(saysUnfinished, text), ...sentences]).slice(0, most.openEnds);
}

export function openEndsOf(turns: readonly Turn[]): string[] {
  const last = turns.findLast(({ kind }) => kind === "prompt" || kind === "answer");
  if (!last) return [];
  return last.kind === "prompt" ? [`Not answered: ${shorten(last.text, most.entryChars)}`] : findTodos(last.text);
}
