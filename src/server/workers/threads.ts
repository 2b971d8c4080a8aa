import { Piscina } from "piscina";
import { packagePath } from "../../platform/paths.ts";
import { type Outcome, valueIn } from "./call.ts";
import type { Tasks } from "./tasks.ts";

type Result<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;

/** A long-lived thread, which keeps its indexes open and its model loaded. Piscina replaces it if it dies. */
export class Thread {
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
      return valueIn((await this.#pool.run({ name, args })) as Outcome<Result<Name>>);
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
