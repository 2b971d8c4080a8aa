import { tryToCommit } from "../../ledger/git/commit.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { isOwned } from "../../ledger/repository.ts";
import { backOffMs, Debounce } from "../../platform/debounce.ts";
import { Turns } from "../../platform/turns.ts";

const patience = { quietMs: 300, atMostMs: 3000 };

/** Gives one repository's writes their turns, and commits a run of them as one. */
export class Commits {
  readonly turns = new Turns();
  /** Whose writes await a commit. */
  #ledger: Ledger | undefined;
  #failures = 0;
  readonly #soon = new Debounce(() => void this.flush());

  add(ledger: Ledger): void {
    if (!isOwned(ledger.scope)) return;
    [this.#ledger, this.#failures] = [ledger, 0];
    this.#soon.cue(patience);
  }

  /** A commit has one author, so another user's writes go in before this user's begin. */
  asUser<T>(user: string, write: () => Promise<T>): Promise<T> {
    return this.turns.take(async () => {
      if (this.#ledger?.scope.user !== user) await this.#commit();
      return write();
    });
  }

  flush(): Promise<void> {
    this.#soon.cancel();
    return this.turns.take(async () => {
      await this.#commit();
      if (!this.#ledger) return;
      const waitMs = backOffMs(patience.quietMs, ++this.#failures);
      this.#soon.cue({ quietMs: waitMs, atMostMs: waitMs });
    });
  }

  async #commit(): Promise<void> {
    const ledger = this.#ledger;
    if (!ledger) return;
    this.#ledger = undefined;
    // A sync may hold git for as long as its remote is slow, and writes must not queue behind that.
    const { failure } = await tryToCommit(ledger, undefined, { patienceMs: 0 });
    if (failure) this.#ledger ??= ledger;
  }

  async close(): Promise<void> {
    await this.flush();
    this.#soon.cancel();
  }
}
