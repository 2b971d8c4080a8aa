// A ranking task is a query with its relevant items. This file reads tasks and runs searches for them.

import { setImmediate } from "node:timers/promises";
import { uniq } from "es-toolkit";
import * as z from "zod";
import { type PhaseId, phaseIds } from "../../src/config/phases.ts";
import { type Monitor, startProgress } from "../../src/platform/progress.ts";
import { type SearchRequest, searchMemory } from "../../src/search/pipeline.ts";
import type { SearchResponse } from "../../src/search/schemas.ts";
import type { ReadContext } from "../../src/transactions/read-context.ts";
import { invalidFileError, readRecords } from "../support/input-files.ts";
import type { Grades } from "./metrics.ts";

export interface RankingTask {
  readonly query: string;
  /** The grades are keyed by an item's path or id. */
  readonly grades: Grades;
  readonly phase?: PhaseId;
  /** Alternative wordings of the query. */
  readonly alt: readonly string[];
  /** If this is set, only items with this tag are searched. */
  readonly tag?: string;
}

const Query = z.string().trim().min(1).max(8000);
const TaskRecord = z.object({
  query: Query,
  phase: z.enum(phaseIds).nullish(),
  alt: z.union([Query, z.array(Query)]).nullish(),
  expected: z.union([z.string(), z.array(z.string()), z.record(z.string(), z.number().positive())], {
    error: "must be a path, a list of paths, or an object of paths and their grades",
  }),
});

export function readRankingTasks(path: string): RankingTask[] {
  const tasks = readRecords(path, TaskRecord).map(({ query, expected, phase, alt }) => {
    const graded =
      typeof expected === "string" || Array.isArray(expected)
        ? [expected].flat().map((name) => [name, 1] as const)
        : Object.entries(expected);
    return { query, grades: new Map(graded), phase: phase ?? undefined, alt: [alt ?? []].flat() };
  });
  if (tasks.length === 0) throw invalidFileError(path, "it has no task");
  return tasks;
}

/** The two names by which a task can refer to a result. */
export type ResultRef = { readonly id: string; readonly path: string };

export function searchForTask(
  readContext: ReadContext,
  { query, tag }: RankingTask,
  options: Partial<SearchRequest>,
): Promise<SearchResponse> {
  return searchMemory(readContext, { query, mode: "hybrid", rerank: false, tag: tag ? [tag] : [], ...options });
}

export async function runTasks<Task extends RankingTask, T>(
  label: string,
  tasks: readonly Task[],
  run: (task: Task) => T | Promise<T>,
  monitor: Monitor,
): Promise<T[]> {
  const advance = startProgress(monitor, { label, unit: "queries", total: tasks.length });
  const outcomes: T[] = [];
  for (const task of tasks) {
    await setImmediate(); // This lets Ctrl-C be handled.
    monitor.signal?.throwIfAborted();
    outcomes.push(await run(task));
    advance(1);
  }
  return outcomes;
}

/** Returns the results under the names that the task's grades use. */
export function toRanking({ grades }: RankingTask, results: readonly ResultRef[]): string[] {
  return uniq(results.map(({ id, path }) => (grades.has(id) ? id : path)));
}

/** Picks at most `count` values, evenly spaced. */
export function sampleEvenly<T>(values: readonly T[], count: number): T[] {
  return values.filter((_, index) => index % Math.ceil(values.length / count) === 0);
}
