/** Runs work one piece at a time, in the order it was given. */
export class Mutex {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => T | Promise<T>): Promise<T> {
    const turn = this.#last.then(work);
    this.#last = turn.catch(() => {});
    return turn;
  }
}

export interface DebounceDelays {
  readonly quietMs: number;
  /** From the first cue, however many follow. */
  readonly maxWaitMs: number;
}

/** Acts once for a run of cues. */
export class Debounce {
  #timer: NodeJS.Timeout | undefined;
  #firstCue = 0;

  constructor(private readonly act: () => void) {}

  trigger({ quietMs, maxWaitMs }: DebounceDelays): void {
    if (!this.#timer) this.#firstCue = performance.now();
    clearTimeout(this.#timer);
    const leftMs = Math.max(0, this.#firstCue + maxWaitMs - performance.now());
    this.#timer = setTimeout(
      () => {
        this.#timer = undefined;
        this.act();
      },
      Math.min(quietMs, leftMs),
    );
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

/** The wait after some failures in a row: it doubles with each, up to an hour. */
export function backOffMs(firstMs: number, failures: number): number {
  return Math.min(3_600_000, firstMs * 2 ** (failures - 1));
}

/** Aborts with `signal`, or after `ms`. Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` holds. */
export function withDeadline(signal: AbortSignal | undefined, ms: number): AbortSignal {
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(new DOMException("The time is up.", "TimeoutError")), ms).unref();
  return signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
}
