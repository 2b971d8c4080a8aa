import { createRequire } from "node:module";
import type { SingleBar } from "cli-progress";
import { AmsError } from "../../platform/errors.ts";
import type { Monitor, Progress } from "../../platform/progress.ts";
import { formatCount, formatDuration, printable } from "./format.ts";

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

/** A job that ends within this time shows no progress. */
const quietMs = 400;
/** Without a terminal, progress is printed as one line at this interval. */
const logIntervalMs = 5000;

/** One job's progress on standard error: a bar on a terminal, and a line now and then anywhere else. */
class ProgressLine {
  readonly #started = performance.now();
  /** Rates count from the end of the first step, because that step includes starting the workers. */
  #firstStep: { at: number; done: number } | undefined;
  #lastLogged = this.#started;
  #bar: SingleBar | undefined;

  update(progress: Progress): void {
    const now = performance.now();
    if (progress.done > 0) this.#firstStep ??= { at: now, done: progress.done };
    if (now - this.#started < quietMs || progress.done >= progress.total) return;
    const status = this.#status(progress, now);
    if (process.stderr.isTTY) {
      this.#bar ??= startBar(progress, status);
      this.#bar.update(progress.done, { status });
    } else if (now - this.#lastLogged >= logIntervalMs) {
      this.#lastLogged = now;
      process.stderr.write(`${progress.label}: ${status}\n`);
    }
  }

  /** Clears the bar. The next update draws it again. */
  hide(): void {
    this.#bar?.stop();
    this.#bar = undefined;
  }

  #status({ unit, done, total }: Progress, now: number): string {
    const amount = (value: number) => (unit === "bytes" ? (value / 1e6).toFixed(1) : formatCount(value));
    const name = unit === "bytes" ? "MB" : unit;
    const position = `${amount(done)}/${amount(total)} ${name}`;
    const first = this.#firstStep;
    if (!first || done <= first.done) return position;
    const perMs = (done - first.done) / (now - first.at);
    return `${position} · ${amount(perMs * 1000)}/s · ${formatDuration((total - done) / perMs)} left`;
  }
}

function startBar({ label, done, total }: Progress, status: string): SingleBar {
  const { SingleBar } = createRequire(import.meta.url)("cli-progress") as typeof import("cli-progress");
  const bar = new SingleBar({
    format: "{label} {bar} {status}",
    barsize: 20,
    barCompleteChar: "█",
    barIncompleteChar: "░",
    clearOnComplete: true,
    linewrap: true,
  });
  bar.start(total, done, { label, status });
  return bar;
}
