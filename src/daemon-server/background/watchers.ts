import { existsSync, type Stats } from "node:fs";
import { relative, sep } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { transcriptReaders } from "../../agents/clients/transcript-readers.ts";
import type { AgentEnvironment } from "../../agents/folders.ts";
import { repoFileName } from "../../config/files/repo-file.ts";
import type { MemoryTarget } from "../../config/scope.ts";
import { Debounce } from "../../platform/async.ts";
import { realPath } from "../../platform/fs/paths.ts";
import { attachedPrefix } from "../../store/layout.ts";
import { markdownExtension } from "../../text/markdown/links.ts";

export interface MemoryListener {
  /** A file or a folder, named as the index names it. */
  changed(path: string): void;
  /** From now on no change is missed. */
  ready(): void;
  failed(error: unknown): void;
}

/** History is its importer's to announce, and usage grows with every read. */
const unwatched = /(^|\/)(\.|node_modules(\/|$))|^(users\/[^/]+|shared)\/memory\/(history|usage)(\/|$)/;
const record = /^(projects|users\/[^/]+\/memory\/proposals)\/.*\.json$/;

function isIgnored(path: string, user: string, stats?: Stats): boolean {
  const [top, owner = user] = path.split("/");
  if (unwatched.test(path) || (top === "users" && owner !== user)) return true;
  return stats?.isFile() === true && !markdownExtension.test(path) && !record.test(path) && path !== repoFileName;
}

/** Watches a memory and what is attached to it. Returns the way to stop. */
export function watchMemory(
  { repository, attached, user }: MemoryTarget,
  listener: MemoryListener,
): () => Promise<unknown> {
  const folders = [
    { ...repository, prefix: "" },
    ...attached.map((one) => ({ ...one, prefix: attachedPrefix(one.name) })),
  ];
  let scanning = folders.length;
  const watchers = folders.map(({ root, prefix }) => {
    const folder = realPath(root);
    const inside = (path: string) => relative(folder, path).replaceAll(sep, "/");
    return watch(folder, {
      ignored: (path, stats) => isIgnored(inside(path), user, stats),
      ignoreInitial: true,
      followSymlinks: false,
      ignorePermissionErrors: true,
      atomic: false,
    })
      .on("all", (_event, path) => listener.changed(inside(path) && prefix + inside(path)))
      .on("ready", () => --scanning === 0 && listener.ready())
      .on("error", listener.failed);
  });
  return () => Promise.all(watchers.map((watcher) => watcher.close()));
}

/** One note is searchable within a second. A burst, as from `git pull`, is waited out. */
const changeDebounce = { quietMs: 120, maxWaitMs: 500 };
const burst = { paths: 20, patience: { quietMs: 300, maxWaitMs: 10_000 } };
/** Past this, one walk is less work than looking each up. */
const maxPaths = 2000;

/** Collects what changed, and hands it to `update`, one update at a time. No paths means every file. */
export class ChangeQueue {
  #paths = new Set<string>();
  #isEverything = false;
  #isDue = false;
  #running: Promise<void> | undefined;
  readonly #soon = new Debounce(() => void this.flush());

  constructor(private readonly update: (within: string[] | undefined) => Promise<void>) {}

  add(path: string): void {
    if (this.#paths.size < maxPaths) this.#paths.add(path);
    else this.#isEverything = true;
    this.#soon.trigger(this.#paths.size < burst.paths ? changeDebounce : burst.patience);
  }

  everything(): Promise<void> {
    this.#isEverything = true;
    return this.flush();
  }

  /** Resolves when an update has seen all that was added before. */
  flush(): Promise<void> {
    this.#soon.cancel();
    this.#isDue = true;
    this.#running ??= this.#drain();
    return this.#running;
  }

  async close(): Promise<void> {
    this.#soon.cancel();
    this.#isDue = false;
    await this.#running;
  }

  async #drain(): Promise<void> {
    while (this.#isDue) {
      const within = this.#isEverything ? undefined : [...this.#paths];
      [this.#paths, this.#isEverything, this.#isDue] = [new Set(), false, false];
      await this.update(within);
    }
    this.#running = undefined;
  }
}

/** An agent writes all through a turn. One that never rests is still read twice a minute. */
const chatDebounce = { quietMs: 2000, maxWaitMs: 30_000 };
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
  watch(env: AgentEnvironment | undefined): void {
    const roots = env
      ? transcriptReaders.flatMap((reader) => reader.watchFolders(env)).filter((root) => existsSync(root))
      : [];
    for (const [root, watcher] of this.#watchers) {
      if (!roots.includes(root) && this.#watchers.delete(root)) void watcher.close();
    }
    for (const root of roots.filter((one) => !this.#watchers.has(one))) {
      const cue = () => this.#quiet.trigger(chatDebounce);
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
