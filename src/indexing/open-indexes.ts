import { existsSync } from "node:fs";
import type { Scope } from "../config/scope.ts";
import type { Context } from "../operations/operation.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { type IndexFile, indexFolderOf, openIndex, openIndexIn } from "./db/index-file.ts";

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

/** Indexes that stay open between operations. Closing one flushes its log, which no answer should wait for. */
export class OpenIndexes {
  readonly #open = new Map<string, { index: IndexFile; users: number }>();

  async use<T>(scope: Scope, work: (index: IndexFile) => Promise<T>): Promise<T> {
    const folder = indexFolderOf(scope);
    if (this.#open.get(folder)?.index.isCurrent === false) this.release(folder);
    const earlier = this.#open.get(folder);
    if (earlier) earlier.index.replacedBecause = undefined;
    const held = earlier ?? { index: openIndexIn(folder), users: 0 };
    this.#open.set(folder, held);
    held.users++;
    try {
      return await work(held.index);
    } finally {
      if (--held.users === 0 && this.#open.get(folder) !== held) held.index.close();
    }
  }

  /** Closes one, once the work in hand is done with it. */
  release(folder: string): void {
    const held = this.#open.get(folder);
    this.#open.delete(folder);
    if (held?.users === 0) held.index.close();
  }

  close(): void {
    for (const folder of this.#open.keys()) this.release(folder);
  }
}
