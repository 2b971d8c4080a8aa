import { availableParallelism } from "node:os";
import type { JobProgress } from "../../daemon-client/status.ts";
import type { ProjectFilter } from "../../importing/chats/destinations.ts";
import type { IndexReport } from "../../indexing/update.ts";
import { Mutex } from "../../platform/async.ts";
import type { Monitor, Progress } from "../../platform/progress.ts";
import type { Log } from "../log.ts";
import { runBulkJob } from "../workers/bulk.ts";
import type { WorkerCall } from "../workers/call.ts";
import type { Workers } from "../workers/threads.ts";

/** What every background task works with. */
export interface DaemonServices {
  readonly workers: Workers;
  readonly jobs: BulkJobQueue;
  readonly log: Log;
}

/** After this long, a memory's embedding job goes to the back of the queue. */
const timeSliceMs = 10 * 60_000;

/** Runs the machine's bulk jobs, one of each kind at a time, so that hours of embedding never delay text indexing. */
export class BulkJobQueue {
  readonly #textIndexing = new Mutex();
  readonly #imports = new Mutex();
  readonly #embedding = new Mutex();
  readonly #reflection = new Mutex();
  /** Nobody asked for this work, so it takes half the cores at most. The cap bounds its RAM. */
  readonly #embeddingWorkers = Math.min(4, Math.ceil(availableParallelism() / 2));

  indexText(call: WorkerCall, monitor: Monitor): Promise<IndexReport> {
    return this.#textIndexing.run(() => runBulkJob({ name: "index", call, input: { embed: false } }, monitor));
  }

  importChats(call: WorkerCall, projects: ProjectFilter, monitor: Monitor) {
    return this.#imports.run(() => runBulkJob({ name: "importChats", call, input: { projects } }, monitor));
  }

  reflect(call: WorkerCall, monitor: Monitor): Promise<number> {
    return this.#reflection.run(() => runBulkJob({ name: "reflect", call, input: {} }, monitor));
  }

  /** Returns undefined if the job's time slice ran out. */
  embed(call: WorkerCall, monitor: Monitor & { signal: AbortSignal }): Promise<IndexReport | undefined> {
    return this.#embedding.run(async () => {
      const timeSlice = new AbortController();
      let timer: NodeJS.Timeout | undefined;
      const progress: Monitor["progress"] = (step) => {
        // The time slice starts after the model's download, which a slow connection would otherwise never finish.
        if (step.unit === "chunks") timer ??= setTimeout(() => timeSlice.abort(), timeSliceMs);
        monitor.progress?.(step);
      };
      try {
        const signal = AbortSignal.any([monitor.signal, timeSlice.signal]);
        return await runBulkJob(
          { name: "index", call, input: { workers: this.#embeddingWorkers, givesWay: true } },
          { ...monitor, signal, progress },
        );
      } catch (error) {
        if (timeSlice.signal.aborted) return undefined;
        throw error;
      } finally {
        clearTimeout(timer);
      }
    });
  }
}

/** Turns a job's progress into what `ams daemon status` shows. */
export class ProgressMeter {
  current: JobProgress | undefined;
  /** The rate is measured from the end of the first step, because that step includes starting the workers. */
  #firstStep: { at: number; done: number } | undefined;

  readonly progress = (progress: Progress): void => {
    const { label, done, total } = progress;
    const at = performance.now();
    if (done === 0 || label !== this.current?.label) this.#firstStep = undefined;
    if (done > 0) this.#firstStep ??= { at, done };
    const first = this.#firstStep;
    const secondsEach = first && done > first.done ? (at - first.at) / 1000 / (done - first.done) : undefined;
    this.current = { ...progress, seconds_left: secondsEach ? Math.ceil((total - done) * secondsEach) : null };
  };

  clear(): void {
    this.current = undefined;
  }
}
