import { listProjects } from "../config/projects/projects.ts";
import { compareText, groupBy } from "../platform/collections.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { addDays, localDay, today } from "../text/dates/calendar.ts";
import { totalsOf, usageOn } from "./report.ts";
import type { UsageEvent } from "./usage.ts";

/** The last `count` days in every project, the quiet days included. A share with no name has no project or agent. */
export function breakDownUsage(store: MemoryStore, count: number) {
  const [from, to] = [addDays(today(), 1 - count), today()];
  const events = usageOn(store, { from, to });
  const names = new Map(listProjects(store.root).flatMap(({ keys, name }) => keys.map((key) => [key, name] as const)));
  const sharesBy = (nameOf: (event: UsageEvent) => string | undefined) =>
    Array.from(groupBy(events, nameOf), ([name = null, group]) => ({ name, ...totalsOf(group) })).sort(
      (a, b) => b.total_tokens - a.total_tokens || compareText(a.name ?? "", b.name ?? ""),
    );
  const byDay = groupBy(events, ({ at }) => localDay(at));
  return {
    from,
    to,
    ...totalsOf(events),
    days: Array.from({ length: count }, (_, index) => addDays(from, index)).map((date) => ({
      date,
      ...totalsOf(byDay.get(date)),
    })),
    projects: sharesBy(({ project }) => project && (names.get(project) ?? project)),
    agents: sharesBy(({ agent }) => agent),
  };
}
