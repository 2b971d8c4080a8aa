import * as z from "zod";
import { badFile, readRecords } from "../input-files.ts";
import type { Grades } from "./metrics.ts";

export interface Task {
  readonly query: string;
  /** By path or id. */
  readonly grades: Grades;
  /** Searches only the items with this tag. */
  readonly tag?: string;
}

const TaskRecord = z.object({
  query: z.string().trim().min(1),
  expected: z.union([z.string(), z.array(z.string()), z.record(z.string(), z.number().positive())], {
    error: "must be a path, a list of paths, or an object of paths and their grades",
  }),
});

export function readTasks(path: string): Task[] {
  const tasks = readRecords(path, TaskRecord).map(({ query, expected }) => {
    const graded =
      typeof expected === "string" || Array.isArray(expected)
        ? [expected].flat().map((name) => [name, 1] as const)
        : Object.entries(expected);
    return { query, grades: new Map(graded) };
  });
  if (!tasks.some(({ grades }) => grades.size > 0)) throw badFile(path, "no task expects anything");
  return tasks;
}
