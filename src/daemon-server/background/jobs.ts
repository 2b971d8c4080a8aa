import { availableParallelism } from "node:os";
import type { JobProgress } from "../../daemon-client/status.ts";
import type { ProjectFilter } from "../../importing/chats/destinations.ts";
import type { IndexReport } from "../../indexing/update.ts";
import { Mutex } from "../../platform/async.ts";
import type { Monitor, Progress } from "../../platform/progress.ts";
import { runBulkJob } from "../workers/bulk.ts";
import type { WorkerCall } from "../workers/call.ts";

/** After this, a memory's pass two goes to the back of the queue. */
const turnMs = 10 * 60_000;

/** The machine's bulk work: one job of each kind at a time, so that hours of embedding hold up no keywords. */
export class BulkJobQueue {
  readonly #passOne = new Mutex();
  readonly #imports = new Mutex();
  readonly #passTwo = new Mutex();
  readonly #thinking = new Mutex();
  /** Half the cores, and a bound on memory: nobody asked for this work. */
  readonly #workers = Math.min(4, Math.ceil(availableParallelism() / 2));

  indexText(call: WorkerCall, monitor: Monitor): Promise<IndexReport> {
    return this.#passOne.run(() => runBulkJob({ name: "index", call, input: { embed: false } }, monitor));
  }

  importChats(call: WorkerCall, projects: ProjectFilter, monitor: Monitor) {
    return this.#imports.run(() => runBulkJob({ name: "importChats", call, input: { projects } }, monitor));
  }

  reflect(call: WorkerCall, monitor: Monitor): Promise<number> {
    return this.#thinking.run(() => runBulkJob({ name: "think", call, input: {} }, monitor));
  }

  /** Undefined if its turn ran out. */
  embed(call: WorkerCall, monitor: Monitor & { signal: AbortSignal }): Promise<IndexReport | undefined> {
    return this.#passTwo.run(async () => {
      const turn = new AbortController();
      let timer: NodeJS.Timeout | undefined;
      const progress: Monitor["progress"] = (step) => {
        // The model's download does not count, or a slow line would never finish it.
        if (step.unit === "chunks") timer ??= setTimeout(() => turn.abort(), turnMs);
        monitor.progress?.(step);
      };
      try {
        const signal = AbortSignal.any([monitor.signal, turn.signal]);
        return await runBulkJob(
          { name: "index", call, input: { workers: this.#workers, givesWay: true } },
          { ...monitor, signal, progress },
        );
      } catch (error) {
        if (turn.signal.aborted) return undefined;
        throw error;
      } finally {
        clearTimeout(timer);
      }
    });
  }
}

/** Turns a job's progress into what `status` shows. */
export class ProgressMeter {
  current: JobProgress | undefined;
  /** Rates count from the first step, which includes starting the workers. */
  #first: { at: number; done: number } | undefined;

  readonly progress = (progress: Progress): void => {
    const { label, done, total } = progress;
    const at = performance.now();
    if (done === 0 || label !== this.current?.label) this.#first = undefined;
    if (done > 0) this.#first ??= { at, done };
    const first = this.#first;
    const secondsEach = first && done > first.done ? (at - first.at) / 1000 / (done - first.done) : undefined;
    this.current = { ...progress, seconds_left: secondsEach ? Math.ceil((total - done) * secondsEach) : null };
  };

  clear(): void {
    this.current = undefined;
  }
}
