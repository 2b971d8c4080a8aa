import { backOffMs, Debounce, Mutex } from "../../platform/async.ts";
import { tryToCommit } from "../../store/git/commit.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { isManaged } from "../../store/repository.ts";

const patience = { quietMs: 300, maxWaitMs: 3000 };

/** Gives one repository's writes their turns, and commits a run of them as one. */
export class Commits {
  readonly turns = new Mutex();
  /** Whose writes await a commit. */
  #ledger: MemoryStore | undefined;
  #failures = 0;
  readonly #soon = new Debounce(() => void this.flush());

  add(store: MemoryStore): void {
    if (!isManaged(store.scope)) return;
    [this.#ledger, this.#failures] = [store, 0];
    this.#soon.trigger(patience);
  }

  /** A commit has one author, so another user's writes go in before this user's begin. */
  asUser<T>(user: string, write: () => Promise<T>): Promise<T> {
    return this.turns.run(async () => {
      if (this.#ledger?.scope.user !== user) await this.#commit();
      return write();
    });
  }

  flush(): Promise<void> {
    this.#soon.cancel();
    return this.turns.run(async () => {
      await this.#commit();
      if (!this.#ledger) return;
      const waitMs = backOffMs(patience.quietMs, ++this.#failures);
      this.#soon.trigger({ quietMs: waitMs, maxWaitMs: waitMs });
    });
  }

  async #commit(): Promise<void> {
    const store = this.#ledger;
    if (!store) return;
    this.#ledger = undefined;
    // A sync may hold git for as long as its remote is slow, and writes must not queue behind that.
    const { failure } = await tryToCommit(store, undefined, { timeoutMs: 0 });
    if (failure) this.#ledger ??= store;
  }

  async close(): Promise<void> {
    await this.flush();
    this.#soon.cancel();
  }
}
