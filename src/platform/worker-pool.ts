import { packagePath } from "./fs/paths.ts";

export interface PoolJob<Task, Result> {
  /** An entry point in workers/. */
  readonly worker: "parse" | "embed" | "import";
  /** What every task needs, sent once. */
  readonly workerData?: unknown;
  readonly threads: number;
  /** Enough that a thread does not run dry while results are being stored. */
  readonly tasksPerThread: number;
  /** Pulled only as threads come free, so a generator keeps memory flat. */
  readonly tasks: Iterable<Task>;
  /** Ends the thread of a task that takes too long. Never for one that runs a model. */
  readonly deadline?: { timeoutMs(task: Task): number; onTimeout(task: Task): Result };
  /** Runs on this thread, in the order that tasks finish. */
  readonly onResult: (result: Result) => void;
  readonly signal?: AbortSignal;
}

export async function runInPool<Task, Result>(job: PoolJob<Task, Result>): Promise<void> {
  const { Piscina } = await import("piscina");
  const pool = new Piscina<Task, Result>({
    filename: packagePath("dist", "workers", `${job.worker}.js`),
    workerData: job.workerData,
    minThreads: job.threads,
    maxThreads: job.threads,
    // Garbage dies young here, and a larger nursery only costs memory.
    resourceLimits: { maxYoungGenerationSizeMb: 16 },
    concurrentTasksPerWorker: job.tasksPerThread,
  });
  const tasks = job.tasks[Symbol.iterator]();
  const failures: unknown[] = [];

  async function run(task: Task): Promise<Result> {
    if (!job.deadline) return pool.run(task);
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), job.deadline.timeoutMs(task));
    try {
      return await pool.run(task, { signal: late.signal });
    } catch (error) {
      if (late.signal.aborted) return job.deadline.onTimeout(task);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async function feed(): Promise<void> {
    try {
      while (failures.length === 0 && !job.signal?.aborted) {
        const task = tasks.next();
        if (task.done) return;
        job.onResult(await run(task.value));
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
