import { uniq } from "es-toolkit";
import { findListEntries, findSentences, findTodos, shorten, summarizeFailure } from "../importing/chats/excerpts.ts";
import { weighTerms } from "../search/query/terms.ts";
import { buildHandoffContent, type HandoffContent } from "../store/records/handoffs.ts";
import { toOneLine } from "../text/analysis/snippet.ts";
import { rejectedPrefix, type Turn, type TurnKind, todoCommand, typedPrefix } from "../text/chat/turn.ts";

// Summarizes where a chat left off, by rules and without a model. In each list the newest entry is last.

const maxGoalChars = 600;
const maxReportChars = 900;
const maxEntryChars = 300;
const maxCommandChars = 120;
const maxEntries = 6;
const maxRequests = 3;
const maxEarlierGoals = 3;
const maxFiles = 30;
/** Turns older than these give only the goal and the files. */
const recentTurnCount = 300;
/** The goal of a chat that has no prompt, because a stored hand-off must have a goal. */
export const noGoal = "(not stated)";

const deadEndPattern =
  /\b(did ?n[o']t (work|help|fix)|does ?n[o']t (work|help)|won'?t work|no luck|dead end|reverted|rolled back|ruled out|tried\b.*\b(but|without success))\b|行不通|不起作用|没有?(用|效果)|无效|已回[滚退]|试[过了].*(但|不行)/i;
const questionsPattern =
  /\b(open|unresolved|outstanding) (questions?|issues?)|^\W*questions?\b|待(确认|定)|未决|疑问|悬而未决/i;
const undecidedPattern = /\b(not sure|unclear|undecided|need to (decide|confirm))\b|不确定|还没(决定|确定)/i;
const nextStepPattern = /^\W*(next\b|then i|now i('ll| will| need)|i('ll| will) (now|next|then))|接下来|然后我/i;
const planHeadingPattern = /\b(plan|remaining|what's left)\W*$|(计划|剩[余下].{0,3})\W*$/i;
const continuePattern =
  /\b(continue|carry on|go on|resume|pick up|take over|keep going|left off|hand-?off)\b|继续|接着|接手/i;

const textsOf = (turns: readonly Turn[], kind: TurnKind) =>
  turns.flatMap((turn) => (turn.kind === kind ? turn.text : []));
const toEntry = (text: string) => shorten(text, maxEntryChars);
const toCode = (command: string) => `\`${shorten(command, maxCommandChars)}\``;
const firstLine = (text: string) => text.split("\n", 1)[0] ?? "";

/** Keeps the last `count` distinct entries, in their order. */
const keepNewest = (entries: readonly string[], count = maxEntries) =>
  uniq(entries.filter(Boolean).toReversed()).slice(0, count).reverse();

const isCommand = ({ kind, text }: Turn, prefix: string) => kind === "command" && text.startsWith(prefix);
const isRejected = (turn: Turn) => isCommand(turn, rejectedPrefix);
const isTodoList = (turn: Turn) => isCommand(turn, todoCommand);
/** A command that the person typed is not the agent's work, and says nothing about where that work stands. */
const isTypedByPerson = (turn: Turn) => isCommand(turn, typedPrefix);

export function summarizeTurns(allTurns: readonly Turn[]): HandoffContent {
  const recent = allTurns.slice(-recentTurnCount);
  const turns = recent.filter((turn) => !isTodoList(turn) && !isTypedByPerson(turn));
  const lastPromptIndex = turns.findLastIndex(({ kind }) => kind === "prompt");
  const lastExchange = turns.slice(Math.max(0, lastPromptIndex));
  const [goal = "", ...requests] = textsOf(allTurns, "prompt");
  const todoLines = recent.findLast(isTodoList)?.text.split("\n") ?? [];
  const todos = todoLines.slice(1, maxEntries + 1).map((step) => `To do: ${toEntry(step)}`);
  return {
    goal: shorten(goal, maxGoalChars),
    earlier: [],
    requests: keepNewest(requests.slice(-maxEntries).map(toEntry), maxRequests),
    done: listDone(turns, lastExchange),
    failed: keepNewest(turns.flatMap((turn, position) => listFailures(turn, turns.slice(position + 1)))),
    open_questions: listOpenQuestions(turns, lastExchange),
    next_steps: uniq([...todos, ...listNextSteps(turns, lastExchange)]),
    files: keepNewest(textsOf(allTurns, "edit").map(toOneLine), maxFiles),
  };
}

/** A failure's first line is its command, perhaps cut short. */
function isFailureOf(command: string, { kind, text }: Turn): boolean {
  return kind === "failure" && toOneLine(firstLine(text)).slice(0, 80) === toOneLine(command).slice(0, 80);
}

function listPassedCommands(turns: readonly Turn[]): string[] {
  const hasPassed = (turn: Turn, position: number) =>
    turn.kind === "command" &&
    !isRejected(turn) &&
    !turns.slice(position + 1).some((later) => isFailureOf(turn.text, later));
  // A command in the last turn may not have finished.
  return turns
    .slice(0, -1)
    .filter(hasPassed)
    .map(({ text }) => text);
}

/** Lists how each exchange ended and, for an exchange that was cut off, what was said and run so far. */
function listDone(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const conclusions = turns.filter(({ kind }, position) => kind === "answer" && turns[position + 1]?.kind === "prompt");
  const commands = lastExchange.at(-1)?.kind === "answer" ? [] : listPassedCommands(lastExchange).slice(-3);
  const answers = [...textsOf(conclusions, "answer"), ...textsOf(lastExchange, "answer").slice(-2)];
  // The latest report gets more room, because that is where an agent sums up its work.
  const report = textsOf([...conclusions, ...lastExchange.slice(-1)], "answer").at(-1);
  const entries = answers
    .slice(-maxEntries)
    .map((text) => (text === report ? shorten(text, maxReportChars) : toEntry(text)));
  return keepNewest([...entries, ...commands.map((command) => `Ran ${toCode(command)}`)]);
}

function listFailures(turn: Turn, laterTurns: readonly Turn[]): string[] {
  if (turn.kind === "prompt" || turn.kind === "answer")
    return findSentences(turn.text, (sentence) => deadEndPattern.test(sentence));
  if (isRejected(turn)) return [`The user rejected ${toCode(turn.text.slice(rejectedPrefix.length))}`];
  if (turn.kind !== "failure") return [];
  const passedLater = listPassedCommands(laterTurns).some((command) => isFailureOf(command, turn));
  return [`${summarizeFailure(turn.text)}${passedLater ? " (passed later)" : ""}`];
}

/** Lists the questions that anyone called open, and the questions in the agent's last answer. */
function listOpenQuestions(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const prose = turns.filter(({ kind }) => kind === "prompt" || kind === "answer").slice(-2 * maxEntries);
  const calledOpen = prose.flatMap(({ text }) => [
    ...findListEntries(questionsPattern, text),
    ...findSentences(text, (sentence) => questionsPattern.test(sentence) || undecidedPattern.test(sentence)),
  ]);
  const lastAnswer = textsOf(lastExchange, "answer").at(-1) ?? "";
  const unanswered = findSentences(lastAnswer, (sentence) => /[?？]\s*$/.test(sentence));
  return keepNewest([...calledOpen, ...unanswered]);
}

const findPlan = (answer: string) => uniq([...findListEntries(planHeadingPattern, answer), ...findTodos(answer)]);

/**
 * An agent that is cut off has usually said only what it will do next. Its plan came earlier, perhaps in its last
 * report.
 */
function findEarlierPlan(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const answers = textsOf(turns.slice(-lastExchange.length - 1), "answer");
  const plan = answers.map(findPlan).findLast((steps) => steps.length > 0) ?? [];
  return plan.map((step) => `Planned earlier: ${step}`);
}

/** Says where a chat stopped, by the kind of its last turn. */
const describeStop: Record<TurnKind, (text: string) => string> = {
  answer: () => "",
  // An import drops an answer that is only "Done."
  prompt: (text) => `Check whether this was done, as no answer is on record: ${toEntry(text)}`,
  command: (text) => `It stopped mid-task, at or after ${toCode(text)}`,
  edit: (text) => `It stopped mid-task, after editing ${toCode(text)}`,
  failure: (text) => `It stopped mid-task, after ${toCode(firstLine(text))} failed`,
};

function listNextSteps(turns: readonly Turn[], lastExchange: readonly Turn[]): string[] {
  const lastAnswer = textsOf(turns, "answer").at(-1) ?? "";
  const lastTurn = lastExchange.at(-1);
  const lastPlan = findPlan(lastAnswer);
  const plan = lastPlan.length > 0 || lastTurn?.kind === "answer" ? lastPlan : findEarlierPlan(turns, lastExchange);
  const steps = uniq([...plan, ...findSentences(lastAnswer, (sentence) => nextStepPattern.test(sentence))]);
  const stop = lastTurn && !isRejected(lastTurn) ? describeStop[lastTurn.kind](lastTurn.text) : "";
  return keepNewest([...steps.slice(0, maxEntries - 1), stop]);
}

/** A chat receives a hand-off whatever it then turns to. Only a chat that continues the same work should pass it on. */
export function continuesWork(current: HandoffContent, previous: HandoffContent): boolean {
  const previousTerms = weighTerms(previous.goal);
  const sharedTerms = [...weighTerms(current.goal).keys()].filter((term) => previousTerms.has(term));
  return (
    current.goal === "" ||
    continuePattern.test(current.goal) ||
    current.files.some((file) => previous.files.includes(file)) ||
    (sharedTerms.length >= 3 && sharedTerms.length >= previousTerms.size / 3)
  );
}

/**
 * Copies a previous hand-off's goal, failures, questions and files, so that a third agent still knows the first
 * agent's.
 */
export function carryOver(current: HandoffContent, previous: HandoffContent & { agent?: string }): HandoffContent {
  const previousGoal = `${previous.agent ? `${previous.agent}: ` : ""}${toEntry(previous.goal)}`;
  const earlier = uniq([...previous.earlier, ...current.earlier, ...(current.goal ? [previousGoal] : [])]);
  return {
    ...current,
    goal: current.goal || previous.goal,
    // The first goal is always kept, because it says what all the work is for.
    earlier: [...earlier.slice(0, 1), ...earlier.slice(1).slice(1 - maxEarlierGoals)],
    failed: keepNewest([...previous.failed, ...current.failed]),
    open_questions: keepNewest([...previous.open_questions, ...current.open_questions]),
    files: keepNewest([...previous.files, ...current.files], maxFiles),
  };
}

/** Joins several hand-offs' lists, under the goal of the last hand-off. */
export function combineContents(contents: readonly HandoffContent[]): HandoffContent {
  return buildHandoffContent(contents.at(-1)?.goal ?? "", (list) => {
    const entries = contents.flatMap((content) => content[list]);
    return keepNewest(entries, entries.length);
  });
}
