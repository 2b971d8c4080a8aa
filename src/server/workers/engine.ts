import { type Operation, parseInput } from "../../operations/operation.ts";
import { AmsError, messageOf } from "../../platform/errors.ts";
import { Mutex } from "../../platform/mutex.ts";
import type { Log } from "../log.ts";
import { runBulk } from "./bulk.ts";
import type { Call } from "./call.ts";
import { Thread } from "./threads.ts";

/** Where operations run, so that the event loop only passes messages. */
export class Engine {
  readonly readers: readonly [Thread, ...Thread[]];
  /** Writes, git, and small updates of the index. */
  readonly writer: Thread;
  readonly #start: () => Thread;
  #greeter: Thread | undefined;
  readonly #indexing = new Mutex();
  readonly #stopping = new AbortController();

  constructor(searchThreads: number, log: Log) {
    const start = () => new Thread((error) => log(`A thread crashed, and is replaced: ${messageOf(error)}`));
    this.readers = [start(), ...Array.from({ length: searchThreads - 1 }, start)];
    this.writer = start();
    this.#start = start;
  }

  /** The first of the least busy, whose caches are the warmest. */
  get reader(): Thread {
    return this.readers.reduce((best, thread) => (thread.load < best.load ? thread : best));
  }

  /** Takes cues and gives hand-offs. A hook cannot wait behind a search, a write or a model that is loading. */
  get greeter(): Thread {
    this.#greeter ??= this.#start();
    return this.#greeter;
  }

  get threads(): Thread[] {
    return [...this.readers, this.writer, ...(this.#greeter ? [this.#greeter] : [])];
  }

  /** Gives the output as JSON. */
  async perform(operation: Operation, input: unknown, call: Call): Promise<string> {
    if (operation.effect !== "index")
      return (operation.effect === "read" ? this.reader : this.writer).run("perform", call, operation.name, input);
    const options = parseInput(operation, input);
    return JSON.stringify(
      await this.#indexing.run(() =>
        runBulk({ name: "index", call, input: options }, { signal: this.#stopping.signal }),
      ),
    );
  }

  /** Ends the bulk jobs now, and after `timeoutMs` whatever is still waiting. */
  windDown(timeoutMs: number): void {
    this.#stopping.abort(new AmsError("INTERRUPTED", "The server is stopping.", "Try again when it has started."));
    setTimeout(() => Promise.allSettled(this.threads.map((thread) => thread.run("giveUp"))), timeoutMs).unref();
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.close()));
  }
}
