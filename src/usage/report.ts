import { sum, uniq } from "es-toolkit";
import { listProjects } from "../config/projects/projects.ts";
import { compareText, groupBy } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { addDays, localDay, parseBound, parseDate, today } from "../text/dates/calendar.ts";
import { readUsageEvents, type UsageEvent } from "./events.ts";

export const usagePeriods = ["day", "week", "month"] as const;
export type UsagePeriod = (typeof usagePeriods)[number];

/** Returns the first and last day of the period that the date `input` falls in. A week starts on Monday. */
export function dayRangeOf(period: UsagePeriod, input: string = today()): { from: string; to: string } {
  const date = parseDate(period === "month" && /^\d{4}-\d\d?$/.test(input) ? `${input}-01` : input);
  if (date === undefined) {
    const fix = "Give a day (2026-07-02), or with --month a month (2026-07).";
    throw new AmsError("INVALID_INPUT", `${JSON.stringify(input)} is not a date, or is ambiguous.`, fix);
  }
  const day = localDay(date);
  if (period === "day") return { from: day, to: day };
  if (period === "week") {
    const monday = addDays(day, -((new Date(day).getUTCDay() + 6) % 7));
    return { from: monday, to: addDays(monday, 6) };
  }
  const first = `${day.slice(0, 7)}-01`;
  return { from: first, to: addDays(`${addDays(first, 31).slice(0, 7)}-01`, -1) };
}

function readUsageOnDays(store: MemoryStore, { from, to }: { from: string; to: string }): UsageEvent[] {
  return readUsageEvents(store, parseBound(from, "start") ?? "", parseBound(to, "end") ?? "");
}

/** Sums up the usage in a range of days. With no range, the report is empty. */
export function reportUsage(store: MemoryStore, days: { from: string; to: string } | undefined) {
  const events = days ? readUsageOnDays(store, days) : [];
  const { calls, total_tokens } = sumUsage(events);
  const totalsBy = (keyOf: (event: UsageEvent) => string) =>
    Array.from(groupBy(events, keyOf), ([key, group]) => ({ key, ...sumUsage(group) })).sort((a, b) =>
      compareText(a.key, b.key),
    );
  return {
    calls,
    total_tokens,
    average_tokens: calls > 0 ? Math.round(total_tokens / calls) : 0,
    max_tokens: events.reduce((max, { tokens }) => Math.max(max, tokens), 0),
    total_bytes: sum(events.map(({ bytes }) => bytes)),
    tokenizer: uniq(events.map(({ tokenizer }) => tokenizer))
      .sort()
      .join(", "),
    top_tasks: totalsBy(({ task }) => task)
      .sort((a, b) => b.total_tokens - a.total_tokens)
      .slice(0, 5)
      .map(({ key, ...totals }) => ({ task: key, ...totals })),
    days: totalsBy(({ at }) => localDay(at)).map(({ key, ...totals }) => ({ date: key, ...totals })),
  };
}

function sumUsage(events: readonly UsageEvent[] = []): { calls: number; total_tokens: number } {
  return { calls: events.length, total_tokens: sum(events.map(({ tokens }) => tokens)) };
}

/**
 * Splits the last `count` days by day, project and agent. Quiet days are included, and a null name means no project
 * or agent.
 */
export function breakDownUsage(store: MemoryStore, count: number) {
  const to = today();
  const from = addDays(to, 1 - count);
  const events = readUsageOnDays(store, { from, to });
  const names = new Map(listProjects(store.root).flatMap(({ keys, name }) => keys.map((key) => [key, name] as const)));
  const sharesBy = (nameOf: (event: UsageEvent) => string | undefined) =>
    Array.from(groupBy(events, nameOf), ([name = null, group]) => ({ name, ...sumUsage(group) })).sort(
      (a, b) => b.total_tokens - a.total_tokens || compareText(a.name ?? "", b.name ?? ""),
    );
  const byDay = groupBy(events, ({ at }) => localDay(at));
  return {
    from,
    to,
    ...sumUsage(events),
    days: Array.from({ length: count }, (_, index) => addDays(from, index)).map((date) => ({
      date,
      ...sumUsage(byDay.get(date)),
    })),
    projects: sharesBy(({ project }) => project && (names.get(project) ?? project)),
    agents: sharesBy(({ agent }) => agent),
  };
}
