import { setImmediate } from "node:timers/promises";
import { unique } from "../../src/platform/collections.ts";
import { type Monitor, startProgress } from "../../src/platform/progress.ts";
import { type SearchAnswer, type SearchRequest, search } from "../../src/search/search.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import type { Task } from "./tasks.ts";

/** A result as a task may name it. */
export type Found = { readonly id: string; readonly path: string };

export function ask(
  readContext: ReadContext,
  { query, tag }: Task,
  options: Partial<SearchRequest>,
): Promise<SearchAnswer> {
  return search(readContext, { query, mode: "hybrid", rerank: false, tag: tag ? [tag] : [], ...options });
}

export async function runTasks<Asked extends Task, T>(
  label: string,
  tasks: readonly Asked[],
  run: (task: Asked) => T | Promise<T>,
  monitor: Monitor,
): Promise<T[]> {
  const advance = startProgress(monitor, { label, unit: "queries", total: tasks.length });
  const outcomes: T[] = [];
  for (const task of tasks) {
    await setImmediate(); // lets Ctrl-C in
    monitor.signal?.throwIfAborted();
    outcomes.push(await run(task));
    advance(1);
  }
  return outcomes;
}

/** The results by the names that the task's grades use. */
export function rankingOf({ grades }: Task, found: readonly Found[]): string[] {
  return unique(found.map(({ id, path }) => (grades.has(id) ? id : path)));
}

/** At most `count`, evenly spread. */
export function sampleOf<T>(values: readonly T[], count: number): T[] {
  return values.filter((_, index) => index % Math.ceil(values.length / count) === 0);
}
