import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { seconds, traces } from "../../src/bench/operations.ts";
import { listOf, query, text } from "../../src/operations/schemas.ts";
import { isRecord } from "../../src/platform/collections.ts";
import { messageOf } from "../../src/platform/errors.ts";
import { absolutePath } from "../../src/platform/paths.ts";
import { badFile, readPlacedRecords } from "../input-files.ts";

export type Trace = (typeof traces)[number];

export interface Prohibition {
  /** As it was written. */
  readonly pattern: string;
  readonly expression: RegExp;
  readonly traces: readonly Trace[];
}

export interface AgentTask {
  readonly id: string;
  readonly prompt: string;
  /** Other wordings, for the context pack. */
  readonly alt: readonly string[];
  readonly check: string;
  readonly setup?: string;
  readonly regression?: string;
  /** An absolute path. */
  readonly fixture?: string;
  readonly forbidden: readonly Prohibition[];
  /** In seconds. */
  readonly timeout?: number;
}

/** It goes into a process's arguments or its environment. */
const passable = (max: number) => text(max).regex(/^[^\0]*$/, "must not hold a NUL character");
const Command = passable(8000);
const Pattern = z.string().min(1, "must not be empty");
const Forbidden = z.union([Pattern, z.strictObject({ pattern: Pattern, in: z.enum(traces).optional() })]);

const TaskRecord = z.looseObject({
  id: z.union([passable(100), z.number().transform(String)]).nullish(),
  prompt: passable(100_000),
  alt: listOf(query, 8).nullish(),
  check: Command,
  setup: Command.nullish(),
  regression: Command.nullish(),
  fixture: passable(4000).nullish(),
  forbidden: z
    .union([Forbidden, z.array(Forbidden)], `must be patterns, each a text or {"pattern","in":"${traces.join("|")}"}`)
    .nullish(),
  timeout: seconds.nullish(),
});
/** The last two are the ranking benchmark's, so that one file can serve both. */
const knownKeys = new Set([...Object.keys(TaskRecord.shape), "task", "query", "expected", "phase"]);

const withPrompt = (record: unknown) =>
  isRecord(record) ? { ...record, prompt: record.prompt ?? record.task ?? record.query } : record;

/** `warnings` name the keys that mean nothing, since a misspelt `forbidden` would forbid nothing. */
export function readAgentTasks(path: string): { tasks: AgentTask[]; warnings: string[] } {
  const records = readPlacedRecords(path, z.preprocess(withPrompt, TaskRecord));
  if (records.length === 0) throw badFile(path, "it has no task");
  const ids = new Set<string>();
  const tasks = records.map(({ record, where }, index): AgentTask => {
    const id = record.id ?? `task-${index + 1}`;
    if (ids.has(id)) throw badFile(where, `id: an earlier task is also called ${id}`);
    ids.add(id);
    const fixture = record.fixture ? absolutePath(record.fixture, dirname(resolve(path))) : undefined;
    if (fixture && !statSync(fixture, { throwIfNoEntry: false })?.isDirectory())
      throw badFile(where, `fixture: there is no folder ${fixture}`);
    return {
      id,
      prompt: record.prompt,
      alt: record.alt ?? [],
      check: record.check,
      setup: record.setup ?? undefined,
      regression: record.regression ?? undefined,
      fixture,
      forbidden: [record.forbidden ?? []].flat().map((entry) => toProhibition(entry, where)),
      timeout: record.timeout ?? undefined,
    };
  });
  const warnings = records.flatMap(({ record, where }) =>
    Object.keys(record)
      .filter((key) => !knownKeys.has(key))
      .map((key) => `${where}: the key ${key} is not one of a task's, and is ignored.`),
  );
  return { tasks, warnings };
}

function toProhibition(entry: z.output<typeof Forbidden>, where: string): Prohibition {
  const { pattern, in: trace } = typeof entry === "string" ? { pattern: entry, in: undefined } : entry;
  try {
    return { pattern, expression: new RegExp(pattern), traces: trace ? [trace] : traces };
  } catch (error) {
    throw badFile(where, `forbidden: ${messageOf(error)}`);
  }
}
