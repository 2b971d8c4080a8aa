import type { Activity } from "../../client/status.ts";
import type { Progress } from "../../platform/progress.ts";

/** Turns a job's progress into what `status` shows. */
export class ActivityMeter {
  current: Activity | undefined;
  /** Rates count from the first step, which includes starting the workers. */
  #first: { at: number; done: number } | undefined;

  readonly progress = (progress: Progress): void => {
    const { label, done, total } = progress;
    const at = performance.now();
    if (done === 0 || label !== this.current?.label) this.#first = undefined;
    if (done > 0) this.#first ??= { at, done };
    const first = this.#first;
    const secondsEach = first && done > first.done ? (at - first.at) / 1000 / (done - first.done) : undefined;
    this.current = { ...progress, seconds_left: secondsEach ? Math.ceil((total - done) * secondsEach) : null };
  };

  clear(): void {
    this.current = undefined;
  }
}
