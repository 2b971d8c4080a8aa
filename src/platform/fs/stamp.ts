import { existsSync, type Stats, statSync } from "node:fs";
import { LRUCache } from "lru-cache";

// A stamp is a cheap fingerprint of a file's metadata, which shows whether the file changed without reading it.

/** The stamp includes ctime, because a copy or an editor may preserve mtime. */
export function stampFromStats({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

/** Returns undefined if the file does not exist. */
export function readStamp(path: string): string | undefined {
  const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return stats && stampFromStats(stats);
}

/** A file system's clock is coarse, so a file that changed this recently could change again and keep its stamp. */
const settleMs = 50;

/** Caches values that were read from files, until one of those files changes. A stat costs a tenth of a read. */
export class StampedCache<Value> {
  readonly #entries: LRUCache<string, { value: Value; files: readonly string[]; stamps: string }>;

  constructor(maxEntries = 256) {
    this.#entries = new LRUCache({ max: maxEntries });
  }

  /** `listSources` returns the files and folders that a value came from, or undefined to leave the value uncached. */
  get(key: string, read: () => Value, listSources: (value: Value) => readonly string[] | undefined): Value {
    const cached = this.#entries.get(key);
    if (cached && stampFiles(cached.files).stamps === cached.stamps) return cached.value;
    this.#entries.delete(key);
    const readAt = Date.now();
    const value = read();
    const files = listSources(value);
    const { stamps, lastChange } = stampFiles(files ?? []);
    if (files && lastChange < readAt - settleMs) this.#entries.set(key, { value, files, stamps });
    return value;
  }
}

function stampFiles(files: readonly string[]): { stamps: string; lastChange: number } {
  try {
    const allStats = files.map((file) => statSync(file, { throwIfNoEntry: false }));
    return {
      stamps: allStats.map((stats) => stats && `${stats.ino} ${stampFromStats(stats)}`).join(),
      lastChange: Math.max(0, ...allStats.map((stats) => stats?.ctimeMs ?? 0)),
    };
  } catch {
    return { stamps: "unreadable", lastChange: Number.POSITIVE_INFINITY };
  }
}
