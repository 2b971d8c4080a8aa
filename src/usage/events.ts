import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { appendLine } from "../platform/fs/durable.ts";
import { listFolder } from "../platform/fs/paths.ts";
import { fingerprint, randomId } from "../platform/hash.ts";
import { machineId } from "../platform/sqlite/state.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { makeSnippet } from "../text/analysis/snippet.ts";
import { redactInput } from "../text/secrets/screen.ts";

/** What one answer cost in tokens. It never holds the answer's text, and holds only a short label for the task. */
const UsageEvent = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  operation: z.string(),
  task: z.string(),
  tokens: z.int(),
  bytes: z.int(),
  tokenizer: z.string(),
  project: z.string().optional(),
  task_id: z.string().optional(),
  agent: z.string().optional(),
});
export type UsageEvent = z.infer<typeof UsageEvent>;

const maxLabelChars = 60;

/** Appends to a file for this machine and month, so that syncing never conflicts. */
export function recordUsage(store: MemoryStore, event: Omit<UsageEvent, "id" | "at">): void {
  const redacted = redactInput(event, store.scope.allowedSecrets);
  const at = new Date().toISOString();
  const task = makeSnippet(redacted.task, new Map(), maxLabelChars);
  const line = JSON.stringify({ id: randomId(), at, ...redacted, task });
  const name = `${at.slice(0, 7)}/${machineId(store.home)}.jsonl`;
  // A read must add nothing to a folder that is unmanaged or read-only.
  const file = store.scope.policy.file
    ? store.absolutePath(store.userPath(`usage/${name}`))
    : join(localFolder(store), name);
  appendLine(file, line);
}

function localFolder({ home, root, scope }: MemoryStore): string {
  return join(home, "state", "usage", fingerprint(root).slice(0, 16), scope.user);
}

/** Reads the events between two instants, inclusive. A line that a crash truncated is skipped. */
export function readUsageEvents(store: MemoryStore, from: string, to: string): UsageEvent[] {
  const files = [store.absolutePath(store.userPath("usage")), localFolder(store)].flatMap((folder) =>
    listFolder(folder)
      .filter((month) => month >= from.slice(0, 7) && month <= to.slice(0, 7))
      .flatMap((month) => listFolder(join(folder, month)).map((name) => join(folder, month, name))),
  );
  const events = files
    .filter((file) => file.endsWith(".jsonl"))
    .flatMap((file) => readFileSync(file, "utf8").split("\n"))
    .flatMap((line) => parseUsageEvent(line) ?? [])
    .filter(({ at }) => at >= from && at <= to);
  return [...new Map(events.map((event) => [event.id, event])).values()];
}

export function parseUsageEvent(line: string): UsageEvent | undefined {
  try {
    // The event may follow a truncated one on the same line, so parsing starts at the last `{"id":`.
    return UsageEvent.safeParse(JSON.parse(line.slice(Math.max(0, line.lastIndexOf('{"id":"'))))).data;
  } catch {
    return undefined;
  }
}
