import { existsSync } from "node:fs";
import { type FSWatcher, watch } from "chokidar";
import type { Environment } from "../../agents/transcripts/reader.ts";
import { readers } from "../../agents/transcripts/readers.ts";
import { Debounce } from "../../platform/debounce.ts";

/** An agent writes all through a turn. One that never rests is still read twice a minute. */
const patience = { quietMs: 2000, atMostMs: 30_000 };
const deepest = 6;
/** Reading a database touches its `-shm`, which must not look like news. */
const mayHoldChats = /\.(jsonl?|zstd?|txt|db|vscdb)(-wal)?$/;

/** Says when the agents' chat files have changed and gone quiet. */
export class ChatWatcher {
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #quiet: Debounce;

  constructor(onQuiet: () => void) {
    this.#quiet = new Debounce(onQuiet);
  }

  /** The folders that exist by now; with no `env`, none. Where watching fails, the imports on a timer remain. */
  watch(env: Environment | undefined): void {
    const roots = env ? readers.flatMap((reader) => reader.roots(env)).filter((root) => existsSync(root)) : [];
    for (const [root, watcher] of this.#watchers) {
      if (!roots.includes(root) && this.#watchers.delete(root)) void watcher.close();
    }
    for (const root of roots.filter((one) => !this.#watchers.has(one))) {
      const cue = () => this.#quiet.cue(patience);
      const watcher = watch(root, {
        ignored: (path, stats) => stats?.isFile() === true && !mayHoldChats.test(path),
        ignoreInitial: true,
        ignorePermissionErrors: true,
        depth: deepest,
        atomic: false,
      });
      this.#watchers.set(
        root,
        watcher
          .on("all", cue)
          .on("ready", cue)
          .on("error", () => {}),
      );
    }
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#watchers.values(), (watcher) => watcher.close()));
    this.#quiet.cancel();
  }
}
