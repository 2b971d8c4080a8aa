import { type Monitor, startProgress } from "../../platform/progress.ts";
import { runInPool } from "../../platform/worker-pool.ts";
import { blankCursor } from "./cursors.ts";
import { type ChatImportPlan, maxHangs } from "./plan.ts";
import { type ImportJob, SourceImporter, type SourceResult, type SourceTask } from "./source-importer.ts";

/** In the pool, or with no `threads` on this one. */
export async function readSources(
  job: ImportJob,
  { parallel, sequential }: ChatImportPlan,
  threads: number,
  monitor: Monitor,
  onResult: (result: SourceResult) => void,
): Promise<void> {
  const advance = startProgress(monitor, {
    label: "Importing",
    unit: "files",
    total: parallel.length + sequential.length,
  });
  function finish(result: SourceResult): void {
    onResult(result);
    advance(1);
  }
  if (threads === 0) {
    const reader = new SourceImporter(job);
    for (const task of [...parallel, ...sequential]) finish(await reader.importSource(task));
    return;
  }
  for (const [tasks, width] of [
    [parallel, threads],
    [sequential, 1],
  ] as const) {
    if (tasks.length === 0) continue;
    await runInPool<SourceTask, SourceResult>({
      worker: "import",
      workerData: job,
      threads: Math.min(width, tasks.length),
      tasksPerThread: 1,
      tasks,
      deadline: { timeoutMs: timeoutMsFor, onTimeout: hung },
      onResult: finish,
      signal: monitor.signal,
    });
  }
}

/** A hundred times what a slow machine needs. */
const timeoutMsFor = ({ source }: SourceTask) => 20_000 + Math.ceil(source.bytes / 1000);

function hung(task: SourceTask): SourceResult {
  const { source, cursor = blankCursor(source) } = task;
  const hangs = (cursor.stamp === source.stamp ? (cursor.failure?.hangs ?? 0) : 0) + 1;
  const then = hangs < maxHangs ? "the next import tries once more" : "it is left for an hour, or until it changes";
  const reason = `reading it took over ${Math.round(timeoutMsFor(task) / 1000)} s; ${then}`;
  return {
    cursor: { ...cursor, stamp: source.stamp, failure: { reason, hangs, atMs: Date.now() } },
    chats: [],
    findings: [],
    retractions: [],
    skipped: [reason],
    written: [],
  };
}
