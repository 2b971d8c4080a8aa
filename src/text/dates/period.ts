import type { TextSpan } from "../plain-text.ts";
import { calendarRange, type TimeRange } from "./calendar.ts";
import { datePhrases } from "./date-phrases.ts";

/** The time that a query asks about. */
export interface QueryPeriod {
  /** There are several ranges if the query names several, or gives no year. None starts in the future. */
  readonly ranges: readonly TimeRange[];
  /** The query without the words that name the time. */
  readonly rest: string;
}

interface Mention extends TextSpan {
  readonly ranges: readonly TimeRange[];
}

/**
 * A cheap first test. Compiling the date phrases takes longer than a search, and most queries have none of their words.
 */
const mayNameATime =
  /(19|20)\d\d|day|night|week|month|year|hour|morning|noon|evening|recently|lately|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|[天日晚早周期拜月年近时]/i;
/** A longer query is a pasted log or a task description, and the dates in it are not what it asks about. */
const maxQueryLength = 400;

/** Reads "last week", "in March", "on 7 May 2023", "三天前" and the like, in this machine's time zone. */
export function parsePeriod(query: string, now: number = Date.now()): QueryPeriod | undefined {
  if (query.length > maxQueryLength || !mayNameATime.test(query)) return undefined;
  const { mentions, rest } = findMentions(query, now);
  const ranges = mentions
    .flatMap((mention, index) => applyModifiers(query, mention, mentions[index + 1], now))
    .filter(({ from, to }) => from <= now && from < to);
  return ranges.length > 0 ? { ranges: ranges, rest: rest.replace(/\0+/g, " ").trim() } : undefined;
}

function findMentions(query: string, now: number): { mentions: Mention[]; rest: string } {
  const mentions: Mention[] = [];
  let rest = query;
  for (const [pattern, toRanges] of datePhrases) {
    for (const { 0: words, index: start, groups = {} } of rest.matchAll(pattern)) {
      const parts = Object.fromEntries(Object.entries(groups).map(([name, text]) => [name, text?.toLowerCase()]));
      const end = start + words.length;
      mentions.push({ start, end, ranges: toRanges(parts, now).filter(({ from }) => from <= now) });
      rest = rest.slice(0, start) + "\0".repeat(words.length) + rest.slice(end);
    }
  }
  return { mentions: mentions.sort((a, b) => a.start - b.start), rest };
}

/** Adjusts a mention's ranges for the words around it: "since March", "the week before 7 May", "三月到五月". */
function applyModifiers(
  query: string,
  { start, end, ranges }: Mention,
  next: Mention | undefined,
  now: number,
): readonly TimeRange[] {
  const before = query.slice(0, start);
  const after = query.slice(end, next?.start);
  const runsToNext =
    /^\s*(to|until|through|[-–到至])\s*$/i.test(after) || (/between $/i.test(before) && after === " and ");
  if (next && runsToNext) {
    return next.ranges.flatMap(({ to }) => {
      const first = ranges.find(({ from }) => from < to);
      return first ? { from: first.from, to } : [];
    });
  }
  const direction = /(?:day|week|weekend|night)s? (before|after) $/i.exec(before)?.[1]?.toLowerCase();
  if (direction === "before") return ranges.map(({ from, to }) => ({ from: calendarRange("day", from, -7).from, to }));
  if (direction === "after") return ranges.map(({ from, to }) => ({ from, to: calendarRange("day", to, 7).from }));
  const latest = ranges.slice(0, 1);
  if (/\bbefore $/i.test(before) || /^[之以]前/.test(after)) return latest.map(({ from }) => ({ from: 0, to: from }));
  if (/\bsince $/i.test(before) || after.startsWith("以来")) return latest.map(({ from }) => ({ from, to: now + 1 }));
  if (/\bafter $/i.test(before) || /^[之以]后/.test(after)) return latest.map(({ to }) => ({ from: to, to: now + 1 }));
  return ranges;
}
