// A log of the items that recent searches returned, so that `ams feedback --last` needs no ids.
// The log holds no text and stays on this machine.

import { existsSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import { appendLine } from "../platform/fs/durable.ts";
import { fingerprint } from "../platform/hash.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { redactInput } from "../text/secrets/screen.ts";
import type { ReadContext } from "../transactions/read-context.ts";

export interface RecallLogEntry {
  readonly at: string;
  readonly operation: string;
  /** The project's id, or its name while it has no id. It is null outside any project. */
  readonly project: string | null;
  readonly agent?: string;
  readonly task_id?: string;
  readonly items: readonly (readonly [id: string, version?: string | null])[];
}

type LogContext = Pick<ReadContext, "scope" | "settings">;

const maxLogBytes = 256 * 1024;
const maxItemsPerEntry = 50;
const logFiles = new WeakMap<Scope, string>();

function logFileOf({ scope, settings }: LogContext): string {
  let file = logFiles.get(scope);
  if (!file) {
    const name = fingerprint(`${scope.repository.root}\n${scope.user}`).slice(0, 16);
    file = join(settings.home, "state", "recalled", `${name}.jsonl`);
    logFiles.set(scope, file);
  }
  return file;
}

/** An empty response is logged too. Otherwise, feedback on it would rate the response before it. */
export function logRecall(
  context: LogContext & Partial<Pick<ReadContext, "db">>,
  call: Pick<RecallLogEntry, "operation" | "agent" | "task_id">,
  results: readonly { id: string }[],
): void {
  const { db, scope } = context;
  const sql = "SELECT version FROM names JOIN items ON id = item WHERE name = lower(:id) AND key = :id";
  const items = results.slice(0, maxItemsPerEntry).map(({ id }) => [id, db && selectValue(db, sql, { id })]);
  const file = logFileOf(context);
  try {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > maxLogBytes) renameSync(file, `${file}.old`);
    const project = scope.project?.keys[0] ?? null;
    const redactedCall = redactInput(call, scope.allowedSecrets);
    appendLine(file, JSON.stringify({ at: new Date().toISOString(), ...redactedCall, project, items }));
  } catch {
    // A search must not fail because of its log. `ams feedback --last` then says that it knows of no search.
  }
}

/** Reads this project's entries, from all of its checkouts, with the newest first. */
export function readRecallLog(context: LogContext): RecallLogEntry[] {
  const file = logFileOf(context);
  return [`${file}.old`, file]
    .filter(existsSync)
    .flatMap((part) => readFileSync(part, "utf8").split("\n"))
    .flatMap(parseEntry)
    .filter(({ project }) => context.scope.project?.keys.includes(project ?? "") ?? project === null)
    .reverse();
}

function parseEntry(line: string): RecallLogEntry[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
