import { packagePath } from "./fs/paths.ts";

export interface PoolJob<Task, Result> {
  /** The name of an entry point in workers/. */
  readonly worker: "parse" | "embed" | "import";
  /** Data that every task needs. Each thread receives it once. */
  readonly workerData?: unknown;
  readonly threads: number;
  /** How many tasks each thread is given at once, so that it stays busy while results are being stored. */
  readonly tasksPerThread: number;
  /** Tasks are pulled only as threads come free, so a generator keeps memory use flat. */
  readonly tasks: Iterable<Task>;
  /** Ends the thread of a task that takes too long. Never set it for a worker that runs a model. */
  readonly deadline?: { timeoutMs(task: Task): number; onTimeout(task: Task): Result };
  /** Runs on the calling thread, in the order in which tasks finish. */
  readonly onResult: (result: Result) => void;
  readonly signal?: AbortSignal;
}

/** Runs every task on a pool of worker threads, and stops at the first failure. */
export async function runInPool<Task, Result>(job: PoolJob<Task, Result>): Promise<void> {
  const { Piscina } = await import("piscina");
  const pool = new Piscina<Task, Result>({
    filename: packagePath("dist", "workers", `${job.worker}.js`),
    workerData: job.workerData,
    minThreads: job.threads,
    maxThreads: job.threads,
    // The workers' garbage is short-lived, so a larger young generation would only cost memory.
    resourceLimits: { maxYoungGenerationSizeMb: 16 },
    concurrentTasksPerWorker: job.tasksPerThread,
  });
  const tasks = job.tasks[Symbol.iterator]();
  const failures: unknown[] = [];

  async function runTask(task: Task): Promise<Result> {
    if (!job.deadline) return pool.run(task);
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), job.deadline.timeoutMs(task));
    try {
      return await pool.run(task, { signal: timeout.signal });
    } catch (error) {
      if (timeout.signal.aborted) return job.deadline.onTimeout(task);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async function runRemainingTasks(): Promise<void> {
    try {
      while (failures.length === 0 && !job.signal?.aborted) {
        const task = tasks.next();
        if (task.done) return;
        job.onResult(await runTask(task.value));
      }
    } catch (error) {
      failures.push(error);
    }
  }

  // Running tasks are always awaited: ending a thread inside ONNX Runtime aborts the whole process.
  await Promise.all(Array.from({ length: job.threads * job.tasksPerThread }, runRemainingTasks));
  await pool.close();
  if (failures.length > 0) throw failures[0];
  job.signal?.throwIfAborted();
}
