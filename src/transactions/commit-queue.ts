import type { CommitScheduler } from "../operations/operation.ts";
import { backOffMs, Debounce, Mutex } from "../platform/async.ts";
import type { CommitResult } from "../store/git/commit.ts";
import type { StoreChange } from "../store/git/journal.ts";
import type { MemoryStore } from "../store/memory-store.ts";

// Committing is slow, so a write is acknowledged once its files are flushed, and is committed afterwards.
// `queueCommit` adds each write to the queue of the process. A command flushes the queue after it has printed its
// answer, and the daemon's queue flushes itself. If the process dies first, the journal keeps the commit messages.

const autoFlushDelays = { quietMs: 300, maxWaitMs: 3000 };

/** The writes to one repository that await a commit. */
interface Batch {
  readonly store: MemoryStore;
  readonly changes: StoreChange[];
}

export interface FlushResult extends CommitResult {
  /** The writes that the commit was meant to include. */
  readonly changes: readonly StoreChange[];
}

interface RepositoryQueue {
  readonly mutex: Mutex;
  readonly timer: Debounce;
  batch: Batch | undefined;
  consecutiveFailures: number;
}

/** Collects the writes of one process, and commits each repository's writes together. */
export class CommitQueue implements CommitScheduler {
  readonly #queuesByRoot = new Map<string, RepositoryQueue>();
  readonly #autoFlush: boolean;

  /** With `autoFlush`, the queue commits shortly after the last write, and retries a commit that fails. */
  constructor({ autoFlush = false } = {}) {
    this.#autoFlush = autoFlush;
  }

  add(store: MemoryStore, change: StoreChange): void {
    const queue = this.#queueOf(store.root);
    const changes = queue.batch?.changes ?? [];
    changes.push(change);
    queue.batch = { store, changes };
    queue.consecutiveFailures = 0;
    if (this.#autoFlush) queue.timer.trigger(autoFlushDelays);
  }

  /** Runs a repository's writes one at a time. A commit has one author, so another user's writes are committed first. */
  runAsUser<T>(root: string, user: string, write: () => Promise<T>): Promise<T> {
    const queue = this.#queueOf(root);
    return queue.mutex.run(async () => {
      if (queue.batch?.store.scope.user !== user) await this.#commit(queue);
      return write();
    });
  }

  /** Commits everything that is queued, and returns a result for each repository that had writes. */
  async flush(): Promise<FlushResult[]> {
    const results = await Promise.all(Array.from(this.#queuesByRoot.values(), (queue) => this.#flushQueue(queue)));
    return results.filter((result) => result !== undefined);
  }

  /** Flushes for the last time, and cancels any retry. */
  async close(): Promise<void> {
    await this.flush();
    for (const { timer } of this.#queuesByRoot.values()) timer.cancel();
  }

  #flushQueue(queue: RepositoryQueue): Promise<FlushResult | undefined> {
    queue.timer.cancel();
    return queue.mutex.run(async () => {
      const result = await this.#commit(queue);
      if (this.#autoFlush && queue.batch) {
        const waitMs = backOffMs(autoFlushDelays.quietMs, ++queue.consecutiveFailures);
        queue.timer.trigger({ quietMs: waitMs, maxWaitMs: waitMs });
      }
      return result;
    });
  }

  async #commit(queue: RepositoryQueue): Promise<FlushResult | undefined> {
    const { batch } = queue;
    if (!batch) return undefined;
    queue.batch = undefined;
    // Every command makes a queue, and most commands never write.
    const { tryToCommit } = await import("../store/git/commit.ts");
    // A sync holds git for as long as its remote is slow, and the daemon's writes must not wait behind that.
    const { blocked, failure } = this.#autoFlush
      ? await tryToCommit(batch.store, undefined, { timeoutMs: 0 })
      : await tryToCommit(batch.store, batch.changes[0]);
    if (failure && this.#autoFlush) queue.batch ??= { store: batch.store, changes: [] };
    return { blocked, failure, changes: batch.changes };
  }

  #queueOf(root: string): RepositoryQueue {
    const queue: RepositoryQueue = this.#queuesByRoot.get(root) ?? {
      mutex: new Mutex(),
      timer: new Debounce(() => void this.#flushQueue(queue)),
      batch: undefined,
      consecutiveFailures: 0,
    };
    this.#queuesByRoot.set(root, queue);
    return queue;
  }
}
