import { existsSync } from "node:fs";
import type { Scope } from "../config/scope.ts";
import type { Context } from "../operations/operation.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { type IndexFile, indexFolderOf, openIndex, openIndexIn } from "./db/index-file.ts";

/**
 * Runs `work` with the scope's index: the caller's open one if it has any, and otherwise one that is closed afterwards.
 */
export async function withIndex<T>(
  { scope, settings, monitor, indexes }: Context,
  work: (index: IndexFile) => Promise<T>,
): Promise<T> {
  if (!existsSync(scope.repository.root)) {
    const { requireRepository } = await import("../store/repository.ts");
    await requireRepository(new MemoryStore(scope, settings.home), monitor);
  }
  if (indexes) return indexes.use(scope, work);
  const index = openIndex(scope);
  try {
    return await work(index);
  } finally {
    index.close();
  }
}

/** Keeps indexes open between operations. Closing an index flushes its log, which no answer should wait for. */
export class OpenIndexes {
  readonly #byFolder = new Map<string, { index: IndexFile; users: number }>();

  async use<T>(scope: Scope, work: (index: IndexFile) => Promise<T>): Promise<T> {
    const folder = indexFolderOf(scope);
    if (this.#byFolder.get(folder)?.index.isCurrent === false) this.release(folder);
    const existing = this.#byFolder.get(folder);
    // Only the operation that met a damaged index reports its replacement.
    if (existing) existing.index.replacedBecause = undefined;
    const entry = existing ?? { index: openIndexIn(folder), users: 0 };
    this.#byFolder.set(folder, entry);
    entry.users++;
    try {
      return await work(entry.index);
    } finally {
      entry.users--;
      const wasReleased = this.#byFolder.get(folder) !== entry;
      if (wasReleased && entry.users === 0) entry.index.close();
    }
  }

  /** Closes the index in `folder` as soon as no operation is using it. */
  release(folder: string): void {
    const entry = this.#byFolder.get(folder);
    this.#byFolder.delete(folder);
    if (entry?.users === 0) entry.index.close();
  }

  close(): void {
    for (const folder of this.#byFolder.keys()) this.release(folder);
  }
}
