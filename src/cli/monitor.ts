import { AmsError } from "../platform/errors.ts";
import type { Monitor, Progress } from "../platform/progress.ts";
import { printable } from "./format.ts";
import { ProgressLine } from "./progress-line.ts";

const stopSignals = ["SIGINT", "SIGTERM"] as const;

/** Shows a command's progress, and turns Ctrl-C into a request to stop. A second Ctrl-C ends it at once. */
export class TerminalMonitor implements Monitor {
  readonly #stop = new AbortController();
  #job: { label: string; line: ProgressLine } | undefined;

  constructor() {
    for (const name of stopSignals) process.on(name, this.#interrupt);
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  progress(progress: Progress): void {
    if (this.#job?.label !== progress.label || progress.done === 0) {
      this.#job?.line.hide();
      this.#job = { label: progress.label, line: new ProgressLine() };
    }
    this.#job.line.update(progress);
  }

  say(message: string): void {
    this.#job?.line.hide();
    process.stderr.write(`${printable(message)}\n`);
  }

  close(): void {
    this.#job?.line.hide();
    for (const name of stopSignals) process.off(name, this.#interrupt);
  }

  readonly #interrupt = (): void => {
    this.close();
    this.#stop.abort(
      new AmsError("INTERRUPTED", "Stopped. The work done so far is kept.", "Run the command again to go on."),
    );
  };
}
