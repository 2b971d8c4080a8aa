import { Mutex } from "../../platform/async.ts";
import { flushFiles } from "../../platform/fs/durable.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { fileOfHandoff, findHandoffsQuoting } from "../../store/records/handoffs.ts";
import { dropFacts } from "../backlog/backlog.ts";
import { BacklogStore } from "../backlog/backlog-store.ts";
import type { Retraction } from "./chat-store.ts";
import { saveCursors } from "./cursors.ts";
import type { SourceResult } from "./source-importer.ts";

const checkpointIntervalMs = 1000;

/** Saves an import's progress as it goes. A cursor is saved only after the files that it covers are on the disk. */
export class Checkpoints {
  /** How many facts were added to the backlog. */
  newFactCount = 0;
  readonly #mutex = new Mutex();
  readonly #backlog: BacklogStore;
  #unsavedResults: SourceResult[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly store: MemoryStore) {
    this.#backlog = new BacklogStore(store);
  }

  add(result: SourceResult): void {
    this.#unsavedResults.push(result);
    for (const path of result.written) this.store.changed.add(path);
    // If a timed save fails, its results stay unsaved, and the import's final save reports the error.
    this.#timer ??= setTimeout(() => this.save().catch(() => {}), checkpointIntervalMs);
  }

  save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#mutex.run(async () => {
      const { store } = this;
      const results = [...this.#unsavedResults];
      const paths = results.flatMap((result) => result.written);
      const retractions = results.flatMap((result) => result.retractions);
      const facts = results.flatMap((result) => result.facts);
      const cursors = results.map((result) => result.cursor);

      await flushFiles(store.root, paths);
      if (retractions.length > 0) await store.withLock("files", async () => applyRetractions(store, retractions));
      this.newFactCount += this.#backlog.add(facts);
      saveCursors(store, cursors);
      this.#unsavedResults = this.#unsavedResults.slice(results.length);
    });
  }
}

/**
 * Removes the pending candidates and the hand-offs that were derived from retracted turns. A hand-off is built again
 * when it is needed. The caller holds the `files` lock.
 */
export function applyRetractions(store: MemoryStore, retractions: readonly Retraction[]): void {
  const validQuotes = new Map(retractions.map(({ source, quotes }) => [source, new Set(quotes)]));
  dropFacts(store, ({ source, quote }) => validQuotes.get(source)?.has(quote) === false);
  const chats = retractions.map(({ chat }) => chat);
  for (const handoff of findHandoffsQuoting(store, chats))
    if (chats.some(({ session_id }) => session_id === handoff.session_id)) store.remove(fileOfHandoff(store, handoff));
}
