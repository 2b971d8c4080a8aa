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

/** What one answer cost. Never the memory that it carried, and of the task only a label. */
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

/** A file for each machine and month, so that machines merge by adding files. */
export function recordUsage(store: MemoryStore, event: Omit<UsageEvent, "id" | "at">): void {
  const safe = redactInput(event, store.scope.allowedSecrets);
  const at = new Date().toISOString();
  const task = makeSnippet(safe.task, new Map(), maxLabelChars);
  const line = JSON.stringify({ id: randomId(), at, ...safe, task });
  const name = `${at.slice(0, 7)}/${machineId(store.home)}.jsonl`;
  // A read adds nothing to a folder that was adopted as it is, or that is read-only.
  appendLine(
    store.scope.policy.file ? store.absolutePath(store.userPath(`usage/${name}`)) : join(localFolder(store), name),
    line,
  );
}

function localFolder({ home, root, scope }: MemoryStore): string {
  return join(home, "state", "usage", fingerprint(root).slice(0, 16), scope.user);
}

/** Between two instants, inclusively. A line that a crash cut short is passed over. */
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
    // From the last opening brace that starts an event: the line may follow a torn one.
    return UsageEvent.safeParse(JSON.parse(line.slice(Math.max(0, line.lastIndexOf('{"id":"'))))).data;
  } catch {
    return undefined;
  }
}
