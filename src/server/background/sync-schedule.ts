import { Debounce } from "../../platform/debounce.ts";
import { Mutex } from "../../platform/mutex.ts";
import type { Occasion } from "../workers/background-sync.ts";

const readsHeededEveryMs = 5000;
const longestDebounceMs = 60_000;

/** Hears of the occasions for one memory's sync, and passes them on one at a time. */
export class SyncSchedule {
  readonly #turns = new Mutex();
  readonly #queued = new Set<Occasion>();
  readonly #afterWrites = new Debounce(() => this.on("write"));
  #lastRead = performance.now();
  #isClosed = false;

  constructor(private readonly sync: (occasion: Occasion) => Promise<void>) {}

  on(occasion: Occasion): void {
    if (this.#queued.has(occasion) || this.#isClosed) return;
    this.#queued.add(occasion);
    void this.#turns.run(async () => {
      this.#queued.delete(occasion);
      if (!this.#isClosed) await this.sync(occasion);
    });
  }

  read(): void {
    if (performance.now() - this.#lastRead < readsHeededEveryMs) return;
    this.#lastRead = performance.now();
    this.on("read");
  }

  wrote(debounceSeconds = 5): void {
    const quietMs = 1000 * debounceSeconds;
    if (!this.#isClosed) this.#afterWrites.cue({ quietMs, atMostMs: Math.max(quietMs, longestDebounceMs) });
  }

  /** Makes one last try at whatever has not been pushed. */
  close(): Promise<void> {
    this.#isClosed = true;
    this.#afterWrites.cancel();
    return this.#turns.run(() => this.sync("exit"));
  }
}
