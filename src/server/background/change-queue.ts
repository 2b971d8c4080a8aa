import { Debounce } from "../../platform/debounce.ts";

/** One note is searchable within a second. A burst, as from `git pull`, is waited out. */
const patience = { quietMs: 120, atMostMs: 500 };
const burst = { paths: 20, patience: { quietMs: 300, atMostMs: 10_000 } };
/** Past this, one walk is less work than looking each up. */
const maxPaths = 2000;

/** Collects what changed, and hands it to `update`, one update at a time. No paths means every file. */
export class ChangeQueue {
  #paths = new Set<string>();
  #isEverything = false;
  #isDue = false;
  #running: Promise<void> | undefined;
  readonly #soon = new Debounce(() => void this.flush());

  constructor(private readonly update: (within: string[] | undefined) => Promise<void>) {}

  add(path: string): void {
    if (this.#paths.size < maxPaths) this.#paths.add(path);
    else this.#isEverything = true;
    this.#soon.cue(this.#paths.size < burst.paths ? patience : burst.patience);
  }

  everything(): Promise<void> {
    this.#isEverything = true;
    return this.flush();
  }

  /** Resolves when an update has seen all that was added before. */
  flush(): Promise<void> {
    this.#soon.cancel();
    this.#isDue = true;
    this.#running ??= this.#drain();
    return this.#running;
  }

  async close(): Promise<void> {
    this.#soon.cancel();
    this.#isDue = false;
    await this.#running;
  }

  async #drain(): Promise<void> {
    while (this.#isDue) {
      const within = this.#isEverything ? undefined : [...this.#paths];
      [this.#paths, this.#isEverything, this.#isDue] = [new Set(), false, false];
      await this.update(within);
    }
    this.#running = undefined;
  }
}
