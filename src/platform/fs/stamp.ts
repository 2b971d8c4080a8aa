import { existsSync, type Stats, statSync } from "node:fs";

/** Changes whenever the file does. It has ctime because a copy or an editor may keep mtime. */
export function stampFromStats({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

/** Undefined if there is no such file. */
export function readStamp(path: string): string | undefined {
  const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return stats && stampFromStats(stats);
}

/** A file system's clock is coarse, so a file this young could change again and keep its stamp. */
const settleMs = 50;

/** Keeps what was read from some files for as long as none of them changes. A stat costs a tenth of a read. */
export class StampedCache<Value> {
  readonly #entries = new Map<string, { value: Value; files: readonly string[]; stamps: string }>();

  constructor(private readonly maxEntries = 256) {}

  /** `distinctSources` names the files and folders that a value came from, or nothing if it is not to be kept. */
  get(key: string, read: () => Value, sourcesOf: (value: Value) => readonly string[] | undefined): Value {
    const kept = this.#entries.get(key);
    if (kept && look(kept.files).stamps === kept.stamps) return kept.value;
    this.#entries.delete(key);
    const began = Date.now();
    const value = read();
    const files = sourcesOf(value);
    const { stamps, lastChange } = look(files ?? []);
    if (this.#entries.size >= this.maxEntries) this.#entries.clear();
    if (files && lastChange < began - settleMs) this.#entries.set(key, { value, files, stamps });
    return value;
  }
}

function look(files: readonly string[]): { stamps: string; lastChange: number } {
  try {
    const all = files.map((file) => statSync(file, { throwIfNoEntry: false }));
    return {
      stamps: all.map((stats) => stats && `${stats.ino} ${stampFromStats(stats)}`).join(),
      lastChange: Math.max(0, ...all.map((stats) => stats?.ctimeMs ?? 0)),
    };
  } catch {
    return { stamps: "unreadable", lastChange: Number.POSITIVE_INFINITY };
  }
}
