import { uniq } from "es-toolkit";
import { findListEntries, findSentences, findTodos, shorten, summarizeFailure } from "../importing/chats/excerpts.ts";
import { weighTerms } from "../search/query/terms.ts";
import { buildHandoffContent, type HandoffContent } from "../store/records/handoffs.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import { rejectedPrefix, type Turn, type TurnKind, todoCommand, typedPrefix } from "../text/chat/turn.ts";

// Where a chat left off, by rule. Within each list the newest entry is last.

const most = {
  goalChars: 600,
  reportChars: 900,
  entryChars: 300,
  commandChars: 120,
  entries: 6,
  requests: 3,
  earlier: 3,
  files: 30,
};
/** Stands in where a chat has no prompt, since a stored hand-off must have a goal. */
export const noGoal = "(not stated)";
/** Older turns give only the goal and the files. */
const recentTurns = 300;
const saysDeadEnd =
  /\b(did ?n[o']t (work|help|fix)|does ?n[o']t (work|help)|won'?t work|no luck|dead end|reverted|rolled back|ruled out|tried\b.*\b(but|without success))\b|行不通|不起作用|没有?(用|效果)|无效|已回[滚退]|试[过了].*(但|不行)/i;
const namesQuestions =
  /\b(open|unresolved|outstanding) (questions?|issues?)|^\W*questions?\b|待(确认|定)|未决|疑问|悬而未决/i;
const saysUndecided = /\b(not sure|unclear|undecided|need to (decide|confirm))\b|不确定|还没(决定|确定)/i;
const saysNext = /^\W*(next\b|then i|now i('ll| will| need)|i('ll| will) (now|next|then))|接下来|然后我/i;
const namesPlan = /\b(plan|remaining|what's left)\W*$|(计划|剩[余下].{0,3})\W*$/i;
const saysGoOn = /\b(continue|carry on|go on|resume|pick up|take over|keep going|left off|hand-?off)\b|继续|接着|接手/i;

const textsOf = (turns: readonly Turn[], kind: TurnKind) =>
  turns.flatMap((turn) => (turn.kind === kind ? turn.text : []));
const entry = (text: string) => shorten(text, most.entryChars);
const code = (command: string) => `\`${shorten(command, most.commandChars)}\``;
const newest = (entries: readonly string[], count: number = most.entries) =>
  uniq(entries.filter(Boolean).toReversed()).slice(0, count).reverse();

/** What the person ran is not the agent's work, and says nothing of where that stands. */
const isTyped = ({ kind, text }: Turn) => kind === "command" && text.startsWith(typedPrefix);
const isRejected = ({ kind, text }: Turn) => kind === "command" && text.startsWith(rejectedPrefix);

export function summarizeTurns(all: readonly Turn[]): HandoffContent {
  const isTodoList = ({ kind, text }: Turn) => kind === "command" && text.startsWith(todoCommand);
  const turns = all.slice(-recentTurns).filter((turn) => !isTodoList(turn) && !isTyped(turn));
  const todos =
    all
      .slice(-recentTurns)
      .findLast(isTodoList)
      ?.text.split("\n")
      .slice(1, most.entries + 1) ?? [];
  const [goal = "", ...requests] = textsOf(all, "prompt");
  const lastExchange = turns.slice(
    Math.max(
      0,
      turns.findLastIndex(({ kind }) => kind === "prompt"),
    ),
  );
  return {
    goal: shorten(goal, most.goalChars),
    earlier: [],
    requests: newest(requests.slice(-most.entries).map(entry), most.requests),
    done: doneIn(turns, lastExchange),
    failed: newest(turns.flatMap((turn, position) => failuresIn(turn, turns.slice(position + 1)))),
    open_questions: questionsIn(turns, lastExchange),
    next_steps: uniq([...todos.map((step) => `To do: ${entry(step)}`), ...nextStepsIn(turns, lastExchange)]),
    files: newest(textsOf(all, "edit").map(toOneLine), most.files),
  };
}

/** A failure starts with its command, cut short. */
function isFailureOf(command: string, { kind, text }: Turn): boolean {
  return kind === "failure" && toOneLine(text.split("\n", 1)[0] ?? "").slice(0, 80) === toOneLine(command).slice(0, 80);
}

function commandsThatPassed(turns: readonly Turn[]): string[] {
  // The last may not have finished.
  return turns
    .slice(0, -1)
    .flatMap(({ kind, text }, position) =>
      kind === "command" &&
      !text.startsWith(rejectedPrefix) &&
      !turns.slice(position + 1).some((later) => isFailureOf(text, later))
        ? text
        : [],
    );
}

/** How each exchange ended; of one that was cut off, what was said and run so far. */
function doneIn(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const conclusions = turns.filter(({ kind }, position) => kind === "answer" && turns[position + 1]?.kind === "prompt");
  const commands = lastExchange.at(-1)?.kind === "answer" ? [] : commandsThatPassed(lastExchange).slice(-3);
  const said = [...textsOf(conclusions, "answer"), ...textsOf(lastExchange, "answer").slice(-2)];
  // The latest report is where an agent sums its work up.
  const report = textsOf([...conclusions, ...lastExchange.slice(-1)], "answer").at(-1);
  const told = said
    .slice(-most.entries)
    .map((text) => (text === report ? shorten(text, most.reportChars) : entry(text)));
  return newest([...told, ...commands.map((command) => `Ran ${code(command)}`)]);
}

function failuresIn(turn: Turn, later: readonly Turn[]): string[] {
  if (turn.kind === "prompt" || turn.kind === "answer")
    return findSentences(turn.text, (sentence) => saysDeadEnd.test(sentence));
  if (isRejected(turn)) return [`The user rejected ${code(turn.text.slice(rejectedPrefix.length))}`];
  if (turn.kind !== "failure") return [];
  const wasMended = commandsThatPassed(later).some((command) => isFailureOf(command, turn));
  return [`${summarizeFailure(turn.text)}${wasMended ? " (passed later)" : ""}`];
}

/** Those that anyone called open, and those that the agent asked last and got no answer to. */
function questionsIn(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const prose = turns.filter(({ kind }) => kind === "prompt" || kind === "answer").slice(-2 * most.entries);
  const declared = prose.flatMap(({ text }) => [
    ...findListEntries(namesQuestions, text),
    ...findSentences(text, (sentence) => namesQuestions.test(sentence) || saysUndecided.test(sentence)),
  ]);
  const asked = findSentences(textsOf(lastExchange, "answer").at(-1) ?? "", (sentence) => /[?？]\s*$/.test(sentence));
  return newest([...declared, ...asked]);
}

const plansIn = (answer: string) => uniq([...findListEntries(namesPlan, answer), ...findTodos(answer)]);

/** An agent that is cut off has mostly said only what it is about to do. Its plan came before, perhaps as its last report. */
function earlierPlanIn(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const answers = textsOf(turns.slice(-lastExchange.length - 1), "answer");
  const plan = answers.map(plansIn).findLast((steps) => steps.length > 0) ?? [];
  return plan.map((step) => `Planned earlier: ${step}`);
}

function nextStepsIn(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const answer = textsOf(turns, "answer").at(-1) ?? "";
  const [last, stated] = [lastExchange.at(-1), plansIn(answer)];
  const plan = stated.length > 0 || last?.kind === "answer" ? stated : earlierPlanIn(turns, lastExchange);
  const planned = uniq([...plan, ...findSentences(answer, (sentence) => saysNext.test(sentence))]);
  const stops: Record<TurnKind, (text: string) => string> = {
    answer: () => "",
    // An import drops an answer that is only "Done."
    prompt: (text) => `Check whether this was done, as no answer is on record: ${entry(text)}`,
    command: (text) => `It stopped mid-task, at or after ${code(text)}`,
    edit: (text) => `It stopped mid-task, after editing ${code(text)}`,
    failure: (text) => `It stopped mid-task, after ${code(text.split("\n", 1)[0] ?? "")} failed`,
  };
  return newest([...planned.slice(0, most.entries - 1), last && !isRejected(last) ? stops[last.kind](last.text) : ""]);
}

/** A chat is given a hand-off whatever it then turns to, and only the same work should carry it further. */
export function continuesWork(own: HandoffContent, before: HandoffContent): boolean {
  const earlierTerms = weighTerms(before.goal);
  const shared = [...weighTerms(own.goal).keys()].filter((term) => earlierTerms.has(term));
  return (
    own.goal === "" ||
    saysGoOn.test(own.goal) ||
    own.files.some((file) => before.files.includes(file)) ||
    (shared.length >= 3 && shared.length >= earlierTerms.size / 3)
  );
}

/** So that the third agent still knows the first one's goal, failures and questions. */
export function carryOver(own: HandoffContent, before: HandoffContent & { agent?: string }): HandoffContent {
  const goal = `${before.agent ? `${before.agent}: ` : ""}${entry(before.goal)}`;
  const earlier = uniq([...before.earlier, ...own.earlier, ...(own.goal ? [goal] : [])]);
  return {
    ...own,
    goal: own.goal || before.goal,
    // The first goal says what it is all for.
    earlier: [...earlier.slice(0, 1), ...earlier.slice(1).slice(1 - most.earlier)],
    failed: newest([...before.failed, ...own.failed]),
    open_questions: newest([...before.open_questions, ...own.open_questions]),
    files: newest([...before.files, ...own.files], most.files),
  };
}

/** Several as one, under the goal of the last. */
export function combineContents(contents: readonly HandoffContent[]): HandoffContent {
  return buildHandoffContent(contents.at(-1)?.goal ?? "", (list) =>
    newest(
      contents.flatMap((content) => content[list]),
      Number.POSITIVE_INFINITY,
    ),
  );
}
