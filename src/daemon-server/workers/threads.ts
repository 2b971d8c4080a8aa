import { Piscina } from "piscina";
import type { Operation } from "../../operations/operation.ts";
import { parseInput } from "../../operations/perform.ts";
import { Mutex } from "../../platform/async.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { packagePath } from "../../platform/fs/paths.ts";
import type { Log } from "../log.ts";
import { runBulkJob } from "./bulk.ts";
import { unwrapResult, type WorkerCall, type WorkerResult } from "./call.ts";
import type { Tasks } from "./tasks.ts";

/** The threads and processes that run operations, so that the server's event loop only passes messages. */
export class Workers {
  /** The search threads, each of which keeps the model loaded. */
  readonly readers: readonly [WorkerThread, ...WorkerThread[]];
  /** Runs writes, git, and small updates of the index. */
  readonly writer: WorkerThread;
  readonly #startThread: () => WorkerThread;
  #hookWorker: WorkerThread | undefined;
  readonly #indexMutex = new Mutex();
  readonly #stopping = new AbortController();

  constructor(searchThreads: number, log: Log) {
    const start = () => new WorkerThread((error) => log(`A thread crashed, and is replaced: ${messageOf(error)}`));
    this.readers = [start(), ...Array.from({ length: searchThreads - 1 }, start)];
    this.writer = start();
    this.#startThread = start;
  }

  /** The least busy search thread. A tie goes to the first thread, whose caches are the warmest. */
  get reader(): WorkerThread {
    return this.readers.reduce((best, thread) => (thread.load < best.load ? thread : best));
  }

  /**
   * Processes hook events and builds briefs. A hook cannot wait behind a search, a write or a model that is loading.
   */
  get hookWorker(): WorkerThread {
    this.#hookWorker ??= this.#startThread();
    return this.#hookWorker;
  }

  get threads(): WorkerThread[] {
    return [...this.readers, this.writer, ...(this.#hookWorker ? [this.#hookWorker] : [])];
  }

  /** Runs an operation where its effect belongs, and returns the output as JSON. */
  async perform(operation: Operation, input: unknown, call: WorkerCall): Promise<string> {
    if (operation.effect === "read") return this.reader.run("perform", call, operation.name, input);
    if (operation.effect === "write") return this.writer.run("perform", call, operation.name, input);
    const job = { name: "index" as const, call, input: parseInput(operation, input) };
    const report = await this.#indexMutex.run(() => runBulkJob(job, { signal: this.#stopping.signal }));
    return JSON.stringify(report);
  }

  /** Ends the bulk jobs now, and aborts any task that is still waiting after `timeoutMs`. */
  beginShutdown(timeoutMs: number): void {
    this.#stopping.abort(new AmsError("INTERRUPTED", "The server is stopping.", "Try again when it has started."));
    setTimeout(() => Promise.allSettled(this.threads.map((thread) => thread.run("abortWaiting"))), timeoutMs).unref();
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.close()));
  }
}

type TaskOutput<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;

/** A long-lived thread, which keeps its indexes open and its model loaded. Piscina replaces it if it dies. */
export class WorkerThread {
  readonly #pool = new Piscina({
    filename: packagePath("dist", "workers", "engine.js"),
    minThreads: 1,
    maxThreads: 1,
    concurrentTasksPerWorker: Number.MAX_SAFE_INTEGER,
    // The thread's timers and git processes need an event loop that keeps running between tasks.
    atomics: "disabled",
    recordTiming: false,
  });
  /** The number of running tasks. */
  load = 0;

  constructor(onCrash: (error: unknown) => void) {
    this.#pool.on("error", onCrash);
  }

  async run<Name extends keyof Tasks>(name: Name, ...args: Parameters<Tasks[Name]>): Promise<TaskOutput<Name>> {
    this.load++;
    try {
      return unwrapResult((await this.#pool.run({ name, args })) as WorkerResult<TaskOutput<Name>>);
    } finally {
      this.load--;
    }
  }

  async close(): Promise<void> {
    // Ending a thread inside ONNX Runtime aborts the whole process.
    while (this.load > 0) await new Promise((resolve) => setTimeout(resolve, 10));
    await this.run("close");
    await this.#pool.destroy();
  }
}
