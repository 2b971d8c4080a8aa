// Picks a line or two out of a turn by rule, for chat summaries and hand-offs.

import { uniq } from "es-toolkit";
import { toOneLine } from "../../text/analysis/snippet.ts";
import type { Turn } from "../../text/chat/turn.ts";

const maxEntryChars = 200;
const maxTodos = 5;

const saysUnfinished =
  /\b(to-?do|next steps?|still (needs?|fails?|failing|to)|not yet|remains? to|left to do|follow-up|could ?n[o']t|unable to)\b|待办|下一步|还需要?|尚未|还没|未完成|仍然?(失败|需要?)/i;
const saysFinished = /\b(no|nothing|none)\b[^.]{0,20}\b(to-?do|next steps?|remains?|left|follow-up)|没有(待办|下一步)/i;
/** A line that names the cause says more than a test runner's last line, such as "1 test failed, see above". */
const namesCause = /\b\w*(Error|Exception)\b:|\b(error|fatal)(\[\w+\]| TS\d+)?:|panic(:|ked)/;
const saysError = /error|fail|exception|denied|not found|cannot|panic|fatal|错误|失败/i;

/** Puts the text on one line and cuts it to length, without splitting a word or a surrogate pair. */
export function shorten(text: string, maxChars: number): string {
  const line = toOneLine(text.slice(0, 4 * maxChars));
  if (line.length <= maxChars) return line;
  return `${line.slice(0, maxChars).replace(/ [!-~]{1,30}$|[\ud800-\udbff]$/, "")}…`;
}

/** Returns what was run, and the last line that says what went wrong. */
export function summarizeFailure(failure: string): string {
  const [command = "", ...output] = failure.split("\n").filter((line) => line.trim());
  const cause = output.findLast((line) => namesCause.test(line)) ?? findErrorLines(failure).at(-1) ?? output.at(-1);
  const lines = cause ? [command, cause] : [command];
  return lines.map((line) => shorten(line, maxEntryChars / 2)).join(": ");
}

/** Leaves out stack frames, and the failure's first line, which is what was run. */
export function findErrorLines(failure: string): string[] {
  return failure
    .split("\n")
    .slice(1)
    .filter((line) => saysError.test(line) && !/^\s*at /.test(line));
}

const stripCodeBlocks = (text: string) => text.replace(/```.*?(```|$)/gs, "");
const toEntry = (line: string) => shorten(line.replace(/^\s*(?:[-*]|\d+[.、]) ?/, ""), maxEntryChars);

/** Returns the matching sentences of the prose, except headings and sentences that only introduce a list. */
export function findSentences(text: string, matches: (sentence: string) => boolean): string[] {
  return stripCodeBlocks(text)
    .split(/(?<=[.!?])\s+|(?<=[。！？\n])/)
    .filter((sentence) => matches(sentence) && !/^#|[:：]\W*$/.test(sentence))
    .map(toEntry);
}

/** Returns the entries of each list whose introducing line, such as `Next steps:`, matches `label`. */
export function findListEntries(label: RegExp, text: string): string[] {
  return Array.from(stripCodeBlocks(text).matchAll(/^(.{1,60})\n+((?: *(?:[-*]|\d+[.、]) ?.+\n?)+)/gm))
    .flatMap(([, line = "", list = ""]) => (label.test(line) ? list.trim().split("\n") : []))
    .map(toEntry);
}

/** Returns what the text says is still to do. */
export function findTodos(text: string): string[] {
  const sentences = findSentences(text, (sentence) => saysUnfinished.test(sentence) && !saysFinished.test(sentence));
  return uniq([...findListEntries(saysUnfinished, text), ...sentences]).slice(0, maxTodos);
}

/** Returns what a chat left open: its unanswered prompt, or the to-dos in its last answer. */
export function findChatTodos(turns: readonly Turn[]): string[] {
  const last = turns.findLast(({ kind }) => kind === "prompt" || kind === "answer");
  if (!last) return [];
  return last.kind === "prompt" ? [`Not answered: ${shorten(last.text, maxEntryChars)}`] : findTodos(last.text);
}
