import { sum, uniq } from "es-toolkit";
import { compareText, groupBy } from "../platform/collections.ts";
import { AmsError } from "../platform/errors.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { addDays, localDay, parseBound, parseDate, today } from "../text/dates/calendar.ts";
import { readUsage, type UsageEvent } from "./usage.ts";

export const periods = ["day", "week", "month"] as const;
export type Period = (typeof periods)[number];

/** The first and last day of the period that `written` falls in. A week starts on Monday. */
export function daysOf(period: Period, written: string = today()): { from: string; to: string } {
  const date = parseDate(period === "month" && /^\d{4}-\d\d?$/.test(written) ? `${written}-01` : written);
  if (date === undefined) {
    const fix = "Give a day (2026-07-02), or with --month a month (2026-07).";
    throw new AmsError("INVALID_INPUT", `${JSON.stringify(written)} is not a date, or is ambiguous.`, fix);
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

export function usageOn(store: MemoryStore, { from, to }: { from: string; to: string }): UsageEvent[] {
  return readUsage(store, parseBound(from, "start") ?? "", parseBound(to, "end") ?? "");
}

/** With no days, a report of nothing. */
export function reportUsage(store: MemoryStore, days: { from: string; to: string } | undefined) {
  const events = days ? usageOn(store, days) : [];
  const { calls, total_tokens } = totalsOf(events);
  const totalsBy = (keyOf: (event: UsageEvent) => string) =>
    Array.from(groupBy(events, keyOf), ([key, group]) => ({ key, ...totalsOf(group) })).sort((a, b) =>
      compareText(a.key, b.key),
    );
  return {
    calls,
    total_tokens,
    average_tokens: calls > 0 ? Math.round(total_tokens / calls) : 0,
    max_tokens: events.reduce((most, { tokens }) => Math.max(most, tokens), 0),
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

export function totalsOf(events: readonly UsageEvent[] = []): { calls: number; total_tokens: number } {
  return { calls: events.length, total_tokens: sum(events.map(({ tokens }) => tokens)) };
}
