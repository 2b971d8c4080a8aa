// Runs `SourceImporter` over the planned sources, on this thread or in workers that are stopped if they hang.

import { sum } from "es-toolkit";
import { type Monitor, startProgress } from "../../platform/progress.ts";
import { runInPool } from "../../platform/worker-pool.ts";
import { blankCursor } from "./cursors.ts";
import { type ChatImportPlan, estimateNewBytes, maxHangs } from "./plan.ts";
import { type ImportJob, SourceImporter, type SourceResult, type SourceTask } from "./source-importer.ts";

/** Up to this much is read in less time than a pool takes to start. */
const maxWithoutPool = { sources: 8, bytes: 2 * 1024 * 1024 };

/** A source that has hung before never fits, because only a worker can be stopped. */
export function fitsOnThisThread({ parallel, sequential }: ChatImportPlan): boolean {
  const tasks = [...parallel, ...sequential];
  return (
    tasks.length <= maxWithoutPool.sources &&
    sum(tasks.map(estimateNewBytes)) <= maxWithoutPool.bytes &&
    !tasks.some(({ cursor }) => cursor?.failure?.hangs)
  );
}

/** With 0 `threads`, the sources are imported on this thread. */
export async function importSources(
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

  function finishSource(result: SourceResult): void {
    onResult(result);
    advance(1);
  }

  async function importInPool(tasks: readonly SourceTask[], maxThreads: number): Promise<void> {
    if (tasks.length === 0) return;
    await runInPool<SourceTask, SourceResult>({
      worker: "import",
      workerData: job,
      threads: Math.min(maxThreads, tasks.length),
      tasksPerThread: 1,
      tasks,
      deadline: { timeoutMs: timeoutMsFor, onTimeout: createTimeoutResult },
      onResult: finishSource,
      signal: monitor.signal,
    });
  }

  if (threads === 0) {
    const importer = new SourceImporter(job);
    for (const task of [...parallel, ...sequential]) finishSource(await importer.importSource(task));
  } else {
    await importInPool(parallel, threads);
    await importInPool(sequential, 1);
  }
}

/** Allows a hundred times what a slow machine needs. */
const timeoutMsFor = ({ source }: SourceTask) => 20_000 + Math.ceil(source.bytes / 1000);

function createTimeoutResult(task: SourceTask): SourceResult {
  const { source, cursor = blankCursor(source) } = task;
  const earlierHangs = cursor.stamp === source.stamp ? (cursor.failure?.hangs ?? 0) : 0;
  const hangs = earlierHangs + 1;
  const nextStep = hangs < maxHangs ? "the next import tries once more" : "it is left for an hour, or until it changes";
  const reason = `reading it took over ${Math.round(timeoutMsFor(task) / 1000)} s; ${nextStep}`;
  return {
    cursor: { ...cursor, stamp: source.stamp, failure: { reason, hangs, atMs: Date.now() } },
    chats: [],
    facts: [],
    retractions: [],
    skipped: [reason],
    written: [],
  };
}
