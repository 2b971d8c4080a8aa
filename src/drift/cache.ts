import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { appendLine } from "../platform/fs/durable.ts";
import { fingerprint } from "../platform/hash.ts";

const maxEntries = 50_000;
const openCaches = new Map<string, DriftCache>();

type Entry = [key: string, value: string | null];

/**
 * Keeps what has been learnt about one checkout in a file, because asking git takes longer than a search.
 * Each line of the file is a JSON array of entries. The file is safe to delete.
 */
export class DriftCache {
  readonly #entries: Map<string, string | null>;
  #unsaved: Entry[] = [];

  private constructor(private readonly file: string) {
    this.#entries = new Map(readEntries(file));
  }

  static open(checkoutFolder: string, home: string): DriftCache {
    const file = join(home, "cache", "drift", `${fingerprint(checkoutFolder).slice(0, 16)}.jsonl`);
    const cache = openCaches.get(file) ?? new DriftCache(file);
    openCaches.set(file, cache);
    return cache;
  }

  /** Returns null if git had no answer, and undefined if it has not been asked. */
  get(key: string): string | null | undefined {
    return this.#entries.get(key);
  }

  set(key: string, value: string | null): void {
    this.#entries.set(key, value);
    this.#unsaved.push([key, value]);
  }

  save(): void {
    if (this.#unsaved.length === 0) return;
    try {
      if (this.#entries.size > maxEntries) {
        this.#entries.clear();
        rmSync(this.file, { force: true });
      }
      appendLine(this.file, JSON.stringify(this.#unsaved));
    } catch {
      // Nothing is lost, because the next process asks git again.
    }
    this.#unsaved = [];
  }
}

function readEntries(file: string): Entry[] {
  try {
    // A line that a crash cut short does not end in "]]".
    const completeLines = readFileSync(file, "utf8")
      .split("\n")
      .filter((line) => line.endsWith("]]"));
    return completeLines.flatMap((line): Entry[] => JSON.parse(line));
  } catch {
    return [];
  }
}
