import { backOffMs } from "../../platform/async.ts";
import { toAmsError } from "../../platform/errors.ts";
import type { Log } from "../log.ts";
import type { WorkerCall } from "../workers/call.ts";
import { type BulkJobQueue, ProgressMeter } from "./jobs.ts";

const firstRetryMs = 15_000;
/** After a job that found nothing to do, so that no fault can start them in a loop. */
const idleRestMs = 2000;

/** One memory's pass two in the background. It backs off while the model cannot be had. */
export class BackgroundEmbedder {
  readonly meter = new ProgressMeter();
  problem: string | undefined;
  #job: AbortController | undefined;
  #failures = 0;
  #notBefore = 0;

  constructor(
    private readonly jobs: BulkJobQueue,
    private readonly log: Log,
    private readonly onEnd: () => void,
  ) {}

  start(call: WorkerCall): void {
    if (this.#job || performance.now() < this.#notBefore) return;
    this.#job = new AbortController();
    void this.#fill(call, this.#job.signal).finally(() => {
      this.#job = undefined;
      this.meter.clear();
      this.onEnd();
    });
  }

  /** The next start is at once, whatever failed before. */
  stop(): void {
    this.#job?.abort();
    [this.#failures, this.#notBefore] = [0, 0];
  }

  async #fill(call: WorkerCall, signal: AbortSignal): Promise<void> {
    try {
      const report = await this.jobs.embed(call, { signal, progress: this.meter.progress, say: this.log });
      if (report?.embedded) this.log(`Embedded ${report.embedded} chunks.`);
      this.#settle(report?.model_problem, report?.embedded === 0 ? idleRestMs : 0);
    } catch (thrown) {
      if (signal.aborted) return;
      const { code, message } = toAmsError(thrown);
      this.#settle(code === "BUSY" ? undefined : message, firstRetryMs);
    }
  }

  #settle(problem: string | undefined, restMs: number): void {
    if (problem && problem !== this.problem) this.log(problem);
    this.problem = problem;
    this.#failures = problem ? this.#failures + 1 : 0;
    this.#notBefore = performance.now() + (problem ? backOffMs(firstRetryMs, this.#failures) : restMs);
  }
}
