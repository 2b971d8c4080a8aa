import * as z from "zod";
import { type PhaseId, phaseIds } from "../../src/config/phases.ts";
import { badFile, readRecords } from "../input-files.ts";
import type { Grades } from "./metrics.ts";

export interface Task {
  readonly query: string;
  /** By path or id. */
  readonly grades: Grades;
  readonly phase?: PhaseId;
  /** The same task in other words. */
  readonly alt: readonly string[];
  /** Searches only the items with this tag. */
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

export function readTasks(path: string): Task[] {
  const tasks = readRecords(path, TaskRecord).map(({ query, expected, phase, alt }) => {
    const graded =
      typeof expected === "string" || Array.isArray(expected)
        ? [expected].flat().map((name) => [name, 1] as const)
        : Object.entries(expected);
    return { query, grades: new Map(graded), phase: phase ?? undefined, alt: [alt ?? []].flat() };
  });
  if (tasks.length === 0) throw badFile(path, "it has no task");
  return tasks;
}
