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

// Watches a memory's files and the agents' transcripts, and debounces their changes.

export interface MemoryListener {
  /** The path of a file or a folder, as the index names it. */
  onChange(path: string): void;
  /** From now on no change is missed. */
  onReady(): void;
  onError(error: unknown): void;
}

/** The importer announces changes to History itself, and the usage files grow with every read. */
const unwatchedPaths = /(^|\/)(\.|node_modules(\/|$))|^(users\/[^/]+|shared)\/memory\/(history|usage)(\/|$)/;
const recordFile = /^(projects|users\/[^/]+\/memory\/proposals)\/.*\.json$/;

function isIgnored(path: string, user: string, stats?: Stats): boolean {
  const [top, owner = user] = path.split("/");
  if (unwatchedPaths.test(path) || (top === "users" && owner !== user)) return true;
  return stats?.isFile() === true && !markdownExtension.test(path) && !recordFile.test(path) && path !== repoFileName;
}

/** Watches a memory and its attached repositories. Returns a function that stops watching. */
export function watchMemory(
  { repository, attached, user }: MemoryTarget,
  listener: MemoryListener,
): () => Promise<unknown> {
  const folders = [
    { ...repository, prefix: "" },
    ...attached.map((other) => ({ ...other, prefix: attachedPrefix(other.name) })),
  ];
  let pendingScans = folders.length;
  const watchers = folders.map(({ root, prefix }) => {
    const folder = realPath(root);
    const relativePath = (path: string) => relative(folder, path).replaceAll(sep, "/");
    return watch(folder, {
      ignored: (path, stats) => isIgnored(relativePath(path), user, stats),
      ignoreInitial: true,
      followSymlinks: false,
      ignorePermissionErrors: true,
      atomic: false,
    })
      .on("all", (_event, path) => listener.onChange(relativePath(path) && prefix + relativePath(path)))
      .on("ready", () => --pendingScans === 0 && listener.onReady())
      .on("error", listener.onError);
  });
  return () => Promise.all(watchers.map((watcher) => watcher.close()));
}

/** One note is searchable within a second. A burst, as from `git pull`, is waited out. */
const changeDebounce = { quietMs: 120, maxWaitMs: 500 };
const burst = { paths: 20, debounce: { quietMs: 300, maxWaitMs: 10_000 } };
/** Beyond this many paths, a full scan is less work than checking each path. */
const maxPaths = 2000;

/** Collects changed paths and passes them to `update`, one update at a time. Undefined paths mean every file. */
export class ChangeQueue {
  #paths = new Set<string>();
  #needsFullScan = false;
  #isDue = false;
  #running: Promise<void> | undefined;
  readonly #debounce = new Debounce(() => void this.flush());

  constructor(private readonly update: (paths: string[] | undefined) => Promise<void>) {}

  add(path: string): void {
    if (this.#paths.size < maxPaths) this.#paths.add(path);
    else this.#needsFullScan = true;
    this.#debounce.trigger(this.#paths.size < burst.paths ? changeDebounce : burst.debounce);
  }

  /** Like `flush`, but the update checks every file. */
  flushAll(): Promise<void> {
    this.#needsFullScan = true;
    return this.flush();
  }

  /** Resolves when an update has seen every path that was added before the call. */
  flush(): Promise<void> {
    this.#debounce.cancel();
    this.#isDue = true;
    this.#running ??= this.#drain();
    return this.#running;
  }

  async close(): Promise<void> {
    this.#debounce.cancel();
    this.#isDue = false;
    await this.#running;
  }

  async #drain(): Promise<void> {
    while (this.#isDue) {
      const paths = this.#needsFullScan ? undefined : [...this.#paths];
      this.#paths = new Set();
      this.#needsFullScan = false;
      this.#isDue = false;
      await this.update(paths);
    }
    this.#running = undefined;
  }
}

/** An agent writes throughout a turn. A transcript that never goes quiet is still read twice a minute. */
const chatDebounce = { quietMs: 2000, maxWaitMs: 30_000 };
const maxDepth = 6;
/** Reading a database touches its `-shm` file, which must not look like a change. */
const mayHoldChats = /\.(jsonl?|zstd?|txt|db|vscdb)(-wal)?$/;

/** Calls back when the agents' transcripts have changed and gone quiet. */
export class ChatWatcher {
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #debounce: Debounce;

  constructor(onQuiet: () => void) {
    this.#debounce = new Debounce(onQuiet);
  }

  /**
   * Watches the transcript folders that exist now or, with no `env`, none. If watching fails, the timed imports still
   * run.
   */
  watch(env: AgentEnvironment | undefined): void {
    const roots = env
      ? transcriptReaders.flatMap((reader) => reader.watchFolders(env)).filter((root) => existsSync(root))
      : [];
    for (const [root, watcher] of this.#watchers) {
      if (!roots.includes(root) && this.#watchers.delete(root)) void watcher.close();
    }
    for (const root of roots.filter((folder) => !this.#watchers.has(folder))) {
      const onEvent = () => this.#debounce.trigger(chatDebounce);
      const watcher = watch(root, {
        ignored: (path, stats) => stats?.isFile() === true && !mayHoldChats.test(path),
        ignoreInitial: true,
        ignorePermissionErrors: true,
        depth: maxDepth,
        atomic: false,
      });
      watcher
        .on("all", onEvent)
        .on("ready", onEvent)
        .on("error", () => {});
      this.#watchers.set(root, watcher);
    }
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#watchers.values(), (watcher) => watcher.close()));
    this.#debounce.cancel();
  }
}
