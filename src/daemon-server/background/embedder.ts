import { backOffMs } from "../../platform/async.ts";
import { toAmsError } from "../../platform/errors.ts";
import type { Log } from "../log.ts";
import type { WorkerCall } from "../workers/call.ts";
import { type BulkJobQueue, ProgressMeter } from "./jobs.ts";

const firstRetryMs = 15_000;
/** The pause after a job that found nothing to do, so that no fault can start jobs in a loop. */
const idlePauseMs = 2000;

/** Embeds one memory's chunks in the background, and backs off while the model is unavailable. */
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
    void this.#embed(call, this.#job.signal).finally(() => {
      this.#job = undefined;
      this.meter.clear();
      this.onEnd();
    });
  }

  /** Also clears the back-off, so that the next start is immediate. */
  stop(): void {
    this.#job?.abort();
    this.#failures = 0;
    this.#notBefore = 0;
  }

  async #embed(call: WorkerCall, signal: AbortSignal): Promise<void> {
    try {
      const report = await this.jobs.embed(call, { signal, progress: this.meter.progress, say: this.log });
      if (report?.embedded) this.log(`Embedded ${report.embedded} chunks.`);
      this.#recordResult(report?.model_problem, report?.embedded === 0 ? idlePauseMs : 0);
    } catch (thrown) {
      if (signal.aborted) return;
      const { code, message } = toAmsError(thrown);
      this.#recordResult(code === "BUSY" ? undefined : message, firstRetryMs);
    }
  }

  #recordResult(problem: string | undefined, pauseMs: number): void {
    if (problem && problem !== this.problem) this.log(problem);
    this.problem = problem;
    this.#failures = problem ? this.#failures + 1 : 0;
    this.#notBefore = performance.now() + (problem ? backOffMs(firstRetryMs, this.#failures) : pauseMs);
  }
}
