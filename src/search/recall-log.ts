import { existsSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import { appendLine } from "../platform/fs/durable.ts";
import { fingerprint } from "../platform/hash.ts";
import { selectValue } from "../platform/sqlite/connection.ts";
import { redactInput } from "../text/secrets/screen.ts";
import type { ReadContext } from "../transactions/read-context.ts";

// Which items were given lately, so that feedback needs no ids. It holds no text, and is only this machine's.

export interface RecallLogEntry {
  readonly at: string;
  readonly operation: string;
  /** Its id, or its name while it has none. Null outside any project. */
  readonly project: string | null;
  readonly agent?: string;
  readonly task_id?: string;
  readonly items: readonly (readonly [id: string, version?: string | null])[];
}

type Owner = Pick<ReadContext, "scope" | "settings">;

const [maxBytes, maxItems] = [256 * 1024, 50];
const files = new WeakMap<Scope, string>();

function fileOf({ scope, settings }: Owner): string {
  const name = () => fingerprint(`${scope.repository.root}\n${scope.user}`).slice(0, 16);
  const file = files.get(scope) ?? join(settings.home, "state", "recalled", `${name()}.jsonl`);
  files.set(scope, file);
  return file;
}

/** An empty answer is logged too, or feedback on it would rate the one before. No answer is withheld because this failed. */
export function logRecall(
  memory: Owner & Partial<Pick<ReadContext, "db">>,
  call: Pick<RecallLogEntry, "operation" | "agent" | "task_id">,
  given: readonly { id: string }[],
): void {
  const sql = "SELECT version FROM names JOIN items ON id = item WHERE name = lower(:id) AND key = :id";
  const items = given.slice(0, maxItems).map(({ id }) => [id, memory.db && selectValue(memory.db, sql, { id })]);
  const file = fileOf(memory);
  try {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > maxBytes) renameSync(file, `${file}.old`);
    const project = memory.scope.project?.keys[0] ?? null;
    const safe = redactInput(call, memory.scope.allowedSecrets);
    appendLine(file, JSON.stringify({ at: new Date().toISOString(), ...safe, project, items }));
  } catch {
    // `feedback --last` then says that it knows of none.
  }
}

/** Those made in this project, from any of its checkouts, the newest first. */
export function readRecallLog(memory: Owner): RecallLogEntry[] {
  const file = fileOf(memory);
  return [`${file}.old`, file]
    .filter(existsSync)
    .flatMap((part) => readFileSync(part, "utf8").split("\n"))
    .flatMap((line): RecallLogEntry[] => {
      try {
        return [JSON.parse(line)];
      } catch {
        return [];
      }
    })
    .filter(({ project }) => memory.scope.project?.keys.includes(project ?? "") ?? project === null)
    .reverse();
}
