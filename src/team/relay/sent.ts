import { getState, setState } from "../../platform/state.ts";
import type { MemoryStore } from "../../store/memory-store.ts";

/** What a server has acknowledged. It is only a short cut: sending something again stores nothing twice. */
export class SentList<Entry> {
  readonly entries: Map<string, Entry>;
  readonly #key: string;

  constructor(
    private readonly store: MemoryStore,
    what: string,
  ) {
    this.#key = `${what} sent from ${store.scope.repository.name}`;
    this.entries = new Map(getState<[string, Entry][]>(store.home, this.#key));
  }

  save(): void {
    setState(this.store.home, this.#key, [...this.entries]);
  }
}
