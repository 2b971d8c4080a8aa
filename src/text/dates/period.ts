import type { TextSpan } from "../plain-text.ts";
import { calendarRange, type TimeRange } from "./calendar.ts";
import { datePhrases } from "./date-phrases.ts";

/** The time that a question asks about. */
export interface QueryPeriod {
  /** Several if it names several, or gives no year. None is in the future. */
  readonly ranges: readonly TimeRange[];
  /** The question without the words that name it. */
  readonly rest: string;
}

interface Mention extends TextSpan {
  readonly stretches: readonly TimeRange[];
}

/** Compiling the phrases takes longer than a search, and most questions have none of their words. */
const mayNameATime =
  /(19|20)\d\d|day|night|week|month|year|hour|morning|noon|evening|recently|lately|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|[天日晚早周期拜月年近时]/i;
/** A longer text is a pasted log or a task, and the dates in it are not what it asks for. */
const maxLength = 400;

/** Reads "last week", "in March", "on 7 May 2023", "三天前" and the like, in this machine's time zone. */
export function parsePeriod(question: string, now: number = Date.now()): QueryPeriod | undefined {
  if (question.length > maxLength || !mayNameATime.test(question)) return undefined;
  const { mentions, rest } = findMentions(question, now);
  const stretches = mentions
    .flatMap((mention, index) => qualified(question, mention, mentions[index + 1], now))
    .filter(({ from, to }) => from <= now && from < to);
  return stretches.length > 0 ? { ranges: stretches, rest: rest.replace(/\0+/g, " ").trim() } : undefined;
}

function findMentions(question: string, now: number): { mentions: Mention[]; rest: string } {
  const mentions: Mention[] = [];
  let rest = question;
  for (const [pattern, read] of datePhrases) {
    for (const { 0: words, index: start, groups = {} } of rest.matchAll(pattern)) {
      const parts = Object.fromEntries(Object.entries(groups).map(([name, text]) => [name, text?.toLowerCase()]));
      const end = start + words.length;
      mentions.push({ start, end, stretches: read(parts, now).filter(({ from }) => from <= now) });
      rest = rest.slice(0, start) + "\0".repeat(words.length) + rest.slice(end);
    }
  }
  return { mentions: mentions.sort((a, b) => a.start - b.start), rest };
}

/** What the words around a mention make of it: "since March", "the week before 7 May", "三月到五月". */
function qualified(
  question: string,
  { start, end, stretches }: Mention,
  next: Mention | undefined,
  now: number,
): readonly TimeRange[] {
  const [before, after] = [question.slice(0, start), question.slice(end, next?.start)];
  if (
    next &&
    (/^\s*(to|until|through|[-–到至])\s*$/i.test(after) || (/between $/i.test(before) && after === " and "))
  ) {
    return next.stretches.flatMap(({ to }) => {
      const first = stretches.find(({ from }) => from < to);
      return first ? { from: first.from, to } : [];
    });
  }
  const nearby = /(?:day|week|weekend|night)s? (before|after) $/i.exec(before)?.[1]?.toLowerCase();
  if (nearby === "before") return stretches.map(({ from, to }) => ({ from: calendarRange("day", from, -7).from, to }));
  if (nearby === "after") return stretches.map(({ from, to }) => ({ from, to: calendarRange("day", to, 7).from }));
  const latest = stretches.slice(0, 1);
  if (/\bbefore $/i.test(before) || /^[之以]前/.test(after)) return latest.map(({ from }) => ({ from: 0, to: from }));
  if (/\bsince $/i.test(before) || after.startsWith("以来")) return latest.map(({ from }) => ({ from, to: now + 1 }));
  if (/\bafter $/i.test(before) || /^[之以]后/.test(after)) return latest.map(({ to }) => ({ from: to, to: now + 1 }));
  return stretches;
}
