import { Mutex } from "../../platform/async.ts";
import { flushFiles } from "../../platform/fs/durable.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { fileOfHandoff, findHandoffsQuoting } from "../../store/records/handoffs.ts";
import { dropFacts } from "../backlog/backlog.ts";
import { BacklogStore } from "../backlog/backlog-store.ts";
import type { Retraction } from "./chat-store.ts";
import { saveCursors } from "./cursors.ts";
import type { SourceResult } from "./source-importer.ts";

const checkpointMs = 1000;

/** Saves cursors as an import goes, each only after the files that it stands for are on the disk. */
export class Checkpoints {
  /** How many new ones were kept. */
  findings = 0;
  readonly #turns = new Mutex();
  readonly #store: BacklogStore;
  #waiting: SourceResult[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly store: MemoryStore) {
    this.#store = new BacklogStore(store);
  }

  add(result: SourceResult): void {
    this.#waiting.push(result);
    for (const path of result.written) this.store.changed.add(path);
    // What fails here stays waiting, and fails the last save too.
    this.#timer ??= setTimeout(() => this.save().catch(() => {}), checkpointMs);
  }

  save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#turns.run(async () => {
      const { store } = this;
      const results = [...this.#waiting];
      await flushFiles(
        store.root,
        results.flatMap(({ written }) => written),
      );
      const retractions = results.flatMap(({ retractions }) => retractions);
      if (retractions.length > 0) await store.withLock("files", async () => applyRetractions(store, retractions));
      this.findings += this.#store.keep(results.flatMap(({ findings }) => findings));
      saveCursors(
        store,
        results.map(({ cursor }) => cursor),
      );
      this.#waiting = this.#waiting.slice(results.length);
    });
  }
}

/**
 * Takes back the waiting candidates and the hand-offs that rest on turns that no longer count. A hand-off that is needed is built again.
 * The caller holds the `files` lock.
 */
export function applyRetractions(store: MemoryStore, retractions: readonly Retraction[]): void {
  const quotes = new Map(retractions.map(({ source, quotes }) => [source, new Set(quotes)]));
  dropFacts(store, ({ source, quote }) => quotes.get(source)?.has(quote) === false);
  for (const handoff of findHandoffsQuoting(
    store,
    retractions.map(({ chat }) => chat),
  ))
    if (retractions.some(({ chat }) => chat.session_id === handoff.session_id))
      store.remove(fileOfHandoff(store, handoff));
}
