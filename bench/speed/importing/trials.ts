import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../../../src/config/settings.ts";
import { historyImport } from "../../../src/importing/chats/operations.ts";
import { createContext } from "../../../src/operations/context.ts";
import { perform } from "../../../src/operations/operation.ts";
import { tryToCommit } from "../../../src/store/git/commit.ts";

/** Of every thread, and on Linux of the child processes that have ended. */
function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  const fields = existsSync("/proc/self/stat")
    ? readFileSync("/proc/self/stat", "utf8").replace(/.*\) /s, "").split(" ")
    : [];
  return (user + system) / 1000 + 10 * (Number(fields[13] ?? 0) + Number(fields[14] ?? 0));
}

async function measured<T>(work: () => T | Promise<T>): Promise<{ value: T; ms: number; cpu_ms: number }> {
  const [started, used] = [performance.now(), cpuMs()];
  const value = await work();
  return { value, ms: performance.now() - started, cpu_ms: cpuMs() - used };
}

export function bareParse({ folder }: { folder: string }) {
  return measured(() => {
    let rows = 0;
    for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((one) =>
      one.endsWith(".jsonl"),
    ))
      for (const line of readFileSync(join(folder, name), "utf8").split("\n")) if (line && JSON.parse(line)) rows++;
    return rows;
  });
}

/** Until the chats are searchable, and then the commit, which a command makes after it has answered. */
export async function amsImport(input: { all_projects: boolean }) {
  const writes: Parameters<typeof tryToCommit>[] = [];
  const context = createContext(loadSettings(), { channel: "cli", onWrite: (...write) => writes.push(write) });
  const imported = await measured(() => perform(historyImport, input, context));
  const { cpu_ms: commit_cpu_ms } = await measured(async () => {
    for (const write of writes) await tryToCommit(...write);
  });
  return { ...imported, commit_cpu_ms };
}
