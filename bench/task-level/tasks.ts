import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { evidenceKinds, timeoutSeconds } from "../../src/bench/operations.ts";
import { oneOrMany, query, text } from "../../src/operations/schemas.ts";
import { isRecord } from "../../src/platform/collections.ts";
import { messageOf } from "../../src/platform/errors.ts";
import { absolutePath } from "../../src/platform/fs/paths.ts";
import { invalidFileError, readRecordsWithLocation } from "../support/input-files.ts";

export type EvidenceKind = (typeof evidenceKinds)[number];

export interface ForbiddenPattern {
  /** The pattern as it was written in the task file. */
  readonly pattern: string;
  readonly expression: RegExp;
  readonly evidenceKinds: readonly EvidenceKind[];
}

export interface AgentTask {
  readonly id: string;
  readonly prompt: string;
  /** Alternative wordings of the prompt, which are used to find its context pack. */
  readonly alt: readonly string[];
  readonly check: string;
  readonly setup?: string;
  readonly regression?: string;
  /** The absolute path of the folder that the task starts from. */
  readonly fixture?: string;
  readonly forbidden: readonly ForbiddenPattern[];
  readonly timeoutSeconds?: number;
}

/** A text that can be passed in a process's arguments or environment. */
const processText = (max: number) => text(max).regex(/^[^\0]*$/, "must not hold a NUL character");
const Command = processText(8000);
const Pattern = z.string().min(1, "must not be empty");
const Forbidden = z.union([Pattern, z.strictObject({ pattern: Pattern, in: z.enum(evidenceKinds).optional() })]);

const TaskRecord = z.looseObject({
  id: z.union([processText(100), z.number().transform(String)]).nullish(),
  prompt: processText(100_000),
  alt: oneOrMany(query, 8).nullish(),
  check: Command,
  setup: Command.nullish(),
  regression: Command.nullish(),
  fixture: processText(4000).nullish(),
  forbidden: z
    .union(
      [Forbidden, z.array(Forbidden)],
      `must be patterns, each a text or {"pattern","in":"${evidenceKinds.join("|")}"}`,
    )
    .nullish(),
  timeout: timeoutSeconds.nullish(),
});
/** `expected` and `phase` belong to the ranking benchmark, so that one file can serve both benchmarks. */
const knownKeys = new Set([...Object.keys(TaskRecord.shape), "task", "query", "expected", "phase"]);

const withPrompt = (record: unknown) =>
  isRecord(record) ? { ...record, prompt: record.prompt ?? record.task ?? record.query } : record;

/** Reads a task file. An unknown key gets a warning, because a misspelt `forbidden` would forbid nothing. */
export function readAgentTasks(path: string): { tasks: AgentTask[]; warnings: string[] } {
  const records = readRecordsWithLocation(path, z.preprocess(withPrompt, TaskRecord));
  if (records.length === 0) throw invalidFileError(path, "it has no task");
  const ids = new Set<string>();
  const tasks = records.map(({ record, location }, index): AgentTask => {
    const id = record.id ?? `task-${index + 1}`;
    if (ids.has(id)) throw invalidFileError(location, `id: an earlier task is also called ${id}`);
    ids.add(id);
    const fixture = record.fixture ? absolutePath(record.fixture, dirname(resolve(path))) : undefined;
    if (fixture && !statSync(fixture, { throwIfNoEntry: false })?.isDirectory())
      throw invalidFileError(location, `fixture: there is no folder ${fixture}`);
    return {
      id,
      prompt: record.prompt,
      alt: record.alt ?? [],
      check: record.check,
      setup: record.setup ?? undefined,
      regression: record.regression ?? undefined,
      fixture,
      forbidden: [record.forbidden ?? []].flat().map((entry) => toForbiddenPattern(entry, location)),
      timeoutSeconds: record.timeout ?? undefined,
    };
  });
  const warnings = records.flatMap(({ record, location }) =>
    Object.keys(record)
      .filter((key) => !knownKeys.has(key))
      .map((key) => `${location}: the key ${key} is not one of a task's, and is ignored.`),
  );
  return { tasks, warnings };
}

function toForbiddenPattern(entry: z.output<typeof Forbidden>, location: string): ForbiddenPattern {
  const { pattern, in: kind } = typeof entry === "string" ? { pattern: entry, in: undefined } : entry;
  try {
    return { pattern, expression: new RegExp(pattern), evidenceKinds: kind ? [kind] : evidenceKinds };
  } catch (error) {
    throw invalidFileError(location, `forbidden: ${messageOf(error)}`);
  }
}
