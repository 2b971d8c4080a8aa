import { packagePath } from "./paths.ts";

export interface PoolJob<Task, Result> {
  /** An entry point in workers/. */
  readonly worker: "parse" | "embed";
  readonly threads: number;
  /** Enough that a thread does not run dry while results are being stored. */
  readonly tasksPerThread: number;
  /** Pulled only as threads come free, so a generator keeps memory flat. */
  readonly tasks: Iterable<Task>;
  /** Runs on this thread, in the order that tasks finish. */
  readonly onResult: (result: Result) => void;
  readonly signal?: AbortSignal;
}

export async function runInPool<Task, Result>(job: PoolJob<Task, Result>): Promise<void> {
  const { Piscina } = await import("piscina");
  const pool = new Piscina<Task, Result>({
    filename: packagePath("dist", "workers", `${job.worker}.js`),
    minThreads: job.threads,
    maxThreads: job.threads,
    // Garbage dies young here, and a larger nursery only costs memory.
    resourceLimits: { maxYoungGenerationSizeMb: 16 },
    concurrentTasksPerWorker: job.tasksPerThread,
  });
  const tasks = job.tasks[Symbol.iterator]();
  const failures: unknown[] = [];

  async function feed(): Promise<void> {
    try {
      while (failures.length === 0 && !job.signal?.aborted) {
        const task = tasks.next();
        if (task.done) return;
        job.onResult(await pool.run(task.value));
      }
    } catch (error) {
      failures.push(error);
    }
  }

  // Running tasks are always awaited: ending a thread inside ONNX Runtime aborts the whole process.
  await Promise.all(Array.from({ length: job.threads * job.tasksPerThread }, feed));
  await pool.close();
  if (failures.length > 0) throw failures[0];
  job.signal?.throwIfAborted();
}
