import { Piscina } from "piscina";
import { type Operation, parseInput } from "../../operations/operation.ts";
import { Mutex } from "../../platform/async.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { packagePath } from "../../platform/fs/paths.ts";
import type { Log } from "../log.ts";
import { runBulkJob } from "./bulk.ts";
import { unwrapResult, type WorkerCall, type WorkerResult } from "./call.ts";
import type { Tasks } from "./tasks.ts";

/** Where operations run, so that the event loop only passes messages. */
export class Workers {
  readonly readers: readonly [WorkerThread, ...WorkerThread[]];
  /** Writes, git, and small updates of the index. */
  readonly writer: WorkerThread;
  readonly #start: () => WorkerThread;
  #greeter: WorkerThread | undefined;
  readonly #indexing = new Mutex();
  readonly #stopping = new AbortController();

  constructor(searchThreads: number, log: Log) {
    const start = () => new WorkerThread((error) => log(`A thread crashed, and is replaced: ${messageOf(error)}`));
    this.readers = [start(), ...Array.from({ length: searchThreads - 1 }, start)];
    this.writer = start();
    this.#start = start;
  }

  /** The first of the least busy, whose caches are the warmest. */
  get reader(): WorkerThread {
    return this.readers.reduce((best, thread) => (thread.load < best.load ? thread : best));
  }

  /** Takes cues and gives hand-offs. A hook cannot wait behind a search, a write or a model that is loading. */
  get hookWorker(): WorkerThread {
    this.#greeter ??= this.#start();
    return this.#greeter;
  }

  get threads(): WorkerThread[] {
    return [...this.readers, this.writer, ...(this.#greeter ? [this.#greeter] : [])];
  }

  /** Gives the output as JSON. */
  async perform(operation: Operation, input: unknown, call: WorkerCall): Promise<string> {
    if (operation.effect !== "index")
      return (operation.effect === "read" ? this.reader : this.writer).run("perform", call, operation.name, input);
    const options = parseInput(operation, input);
    return JSON.stringify(
      await this.#indexing.run(() =>
        runBulkJob({ name: "index", call, input: options }, { signal: this.#stopping.signal }),
      ),
    );
  }

  /** Ends the bulk jobs now, and after `timeoutMs` whatever is still waiting. */
  beginShutdown(timeoutMs: number): void {
    this.#stopping.abort(new AmsError("INTERRUPTED", "The server is stopping.", "Try again when it has started."));
    setTimeout(() => Promise.allSettled(this.threads.map((thread) => thread.run("giveUp"))), timeoutMs).unref();
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.close()));
  }
}

type Result<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;

/** A long-lived thread, which keeps its indexes open and its model loaded. Piscina replaces it if it dies. */
export class WorkerThread {
  readonly #pool = new Piscina({
    filename: packagePath("dist", "workers", "engine.js"),
    minThreads: 1,
    maxThreads: 1,
    concurrentTasksPerWorker: Number.MAX_SAFE_INTEGER,
    // Its timers and its git processes need an event loop that runs between tasks.
    atomics: "disabled",
    recordTiming: false,
  });
  /** Tasks in hand. */
  load = 0;

  constructor(onCrash: (error: unknown) => void) {
    this.#pool.on("error", onCrash);
  }

  async run<Name extends keyof Tasks>(name: Name, ...args: Parameters<Tasks[Name]>): Promise<Result<Name>> {
    this.load++;
    try {
      return unwrapResult((await this.#pool.run({ name, args })) as WorkerResult<Result<Name>>);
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
