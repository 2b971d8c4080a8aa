import { limitAsync } from "es-toolkit";

// Helpers for ordering and timing work within one process.

/** Runs tasks one at a time, in the order in which they were submitted. A task that fails does not stop the next. */
export class Mutex {
  readonly #runAlone = limitAsync(async (task: () => unknown) => task(), 1);

  run<T>(task: () => T | Promise<T>): Promise<T> {
    return this.#runAlone(task) as Promise<T>;
  }
}

export interface DebounceDelays {
  /** How long to wait after the last trigger. */
  readonly quietMs: number;
  /** The longest wait after the first trigger, however many more follow. */
  readonly maxWaitMs: number;
}

/** Runs an action once for a burst of triggers. Unlike es-toolkit's `debounce`, each trigger can set new delays. */
export class Debounce {
  #timer: NodeJS.Timeout | undefined;
  #firstTriggerAt = 0;

  constructor(private readonly action: () => void) {}

  trigger({ quietMs, maxWaitMs }: DebounceDelays): void {
    if (!this.#timer) this.#firstTriggerAt = performance.now();
    clearTimeout(this.#timer);
    const remainingMs = Math.max(0, this.#firstTriggerAt + maxWaitMs - performance.now());
    this.#timer = setTimeout(() => this.#fire(), Math.min(quietMs, remainingMs));
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #fire(): void {
    this.#timer = undefined;
    this.action();
  }
}

const maxBackOffMs = 3_600_000;

/** How long to wait after several failures in a row. The wait doubles with each failure, up to an hour. */
export function backOffMs(firstMs: number, failures: number): number {
  return Math.min(maxBackOffMs, firstMs * 2 ** (failures - 1));
}

/**
 * Returns a signal that aborts with `signal`, or after `timeoutMs`. It keeps its own timer, because Node 20 may
 * garbage-collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to.
 */
export function withDeadline(signal: AbortSignal | undefined, timeoutMs: number): AbortSignal {
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(new DOMException("The time is up.", "TimeoutError")), timeoutMs).unref();
  return signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
}
