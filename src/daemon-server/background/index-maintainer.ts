import { setTimeout as sleep } from "node:timers/promises";
import { repoFileName } from "../../config/files/repo-file.ts";
import type { MemoryTarget } from "../../config/scope.ts";
import type { Settings } from "../../config/settings.ts";
import type { MemoryStatus } from "../../daemon-client/status.ts";
import { backOffMs } from "../../platform/async.ts";
import { messageOf } from "../../platform/errors.ts";
import type { Log } from "../log.ts";
import type { SyncTrigger } from "../workers/background-sync.ts";
import type { WorkerCall } from "../workers/call.ts";
import { BackgroundEmbedder } from "./embedder.ts";
import { ImportScheduler, RelaySender } from "./imports.ts";
import { type DaemonServices, ProgressMeter } from "./jobs.ts";
import { ReflectionScheduler, SyncScheduler } from "./schedulers.ts";
import { ChangeQueue, watchMemory } from "./watchers.ts";

/** How long the first reads of a memory wait for its indexing, before they answer from what is indexed so far. */
const firstReadTimeoutMs = 8000;
/** Every file is checked this often, because a watcher can miss a change, such as across a system sleep. */
const fullScanIntervalMs = 5 * 60_000;
const firstRetryMs = 5000;

/**
 * Keeps one user's index of one repository current, and schedules that memory's embedding, imports, syncs and
 * reflection.
 */
export class IndexMaintainer {
  readonly firstUpdate: Promise<unknown>;
  readonly imports: ImportScheduler;
  readonly reflections: ReflectionScheduler;
  lastUsed = performance.now();
  readonly #changes = new ChangeQueue((paths) => this.#update(paths));
  readonly #syncs = new SyncScheduler((trigger) => this.#sync(trigger));
  readonly #embedder: BackgroundEmbedder;
  readonly #indexingMeter = new ProgressMeter();
  readonly #closing = new AbortController();
  readonly #stopWatching: () => Promise<unknown>;
  #watcherState: "starting" | "ready" | "failed" = "starting";
  #indexState: WorkerCall["indexState"];
  #lastSeen = { revision: "", lastChunk: 0, pending: 0, needsEmbedding: false };
  #updateCount = 0;
  #nextFullScan = 0;
  #failures = 0;
  #indexProblem: string | undefined;
  #syncProblem: string | undefined;

  constructor(
    readonly target: MemoryTarget,
    private settings: Settings,
    private readonly services: DaemonServices,
  ) {
    const ownServices = { ...services, log: this.#log };
    const whenReady = () => this.firstUpdate.then(() => this.#call);
    const relay = target.repository.server && new RelaySender(ownServices);
    this.#embedder = new BackgroundEmbedder(services.jobs, this.#log, () => this.#requestUpdate());
    this.imports = new ImportScheduler(ownServices, whenReady, () => this.#requestUpdate(), relay);
    this.reflections = new ReflectionScheduler(ownServices);
    this.#stopWatching = watchMemory(target, {
      onChange: (path) => this.#onFileChange(path),
      onReady: () => this.#onWatcherReady(),
      onError: (error) => this.#onWatcherError(error),
    });
    this.firstUpdate = Promise.race([this.#changes.flushAll(), sleep(firstReadTimeoutMs, undefined, { ref: false })]);
    void this.firstUpdate.then(() => this.#syncs.request("start"));
  }

  /** What a read may assume about the index. */
  get indexState(): WorkerCall["indexState"] {
    return this.#indexState;
  }

  get status(): MemoryStatus {
    const problem = this.#indexProblem ?? this.imports.problem ?? this.#embedder.problem ?? this.#syncProblem;
    return {
      repository: this.target.repository.name,
      user: this.target.user,
      watched: this.#indexState === "current",
      updates: this.#updateCount,
      pending_vectors: this.#lastSeen.pending,
      activity: this.#indexingMeter.current ?? this.imports.meter.current ?? this.#embedder.meter.current ?? null,
      ...(problem && { problem }),
    };
  }

  onRead(): void {
    this.#syncs.onRead();
  }

  tick(): void {
    if (performance.now() >= this.#nextFullScan) this.#requestFullScan();
    else if (this.#failures === 0) this.#requestUpdate();
    this.#syncs.request("timer");
    this.imports.tick();
    if (this.#indexState !== "busy" && this.#updateCount > 0) this.reflections.tick(this.#call);
  }

  reconfigure(settings: Settings): void {
    const previous = this.settings;
    this.settings = settings;
    if (settings.config.indexingPaused || settings.model !== previous.model) this.#embedder.stop();
    this.#requestUpdate();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#embedder.stop();
    await Promise.all([this.imports.close(), this.reflections.close()]);
    await Promise.all([this.#stopWatching(), this.#changes.close(), this.#syncs.close()]);
    await Promise.allSettled(this.services.workers.threads.map((thread) => thread.run("closeIndex", this.target)));
  }

  get #call(): WorkerCall {
    const { repository, user } = this.target;
    return { channel: "rest", settings: this.settings, repository: repository.name, user, indexState: "current" };
  }

  readonly #log: Log = (message) => this.services.log(`${this.target.repository.name}: ${message}`);

  #onFileChange(path: string): void {
    if (path === "" || path === repoFileName) this.#requestFullScan();
    else this.#changes.add(path);
    this.#syncs.onWrite(this.settings.config.sync?.debounceSeconds);
  }

  #onWatcherReady(): void {
    if (this.#watcherState === "starting") this.#watcherState = "ready";
    this.#requestFullScan();
  }

  #onWatcherError(error: unknown): void {
    if (this.#watcherState !== "failed")
      this.#log(`Watching failed, so each read looks at the files: ${messageOf(error)}`);
    this.#watcherState = "failed";
    this.#indexState = undefined;
  }

  #requestUpdate(): void {
    if (!this.#closing.signal.aborted) void this.#changes.flush();
  }

  #requestFullScan(): void {
    if (!this.#closing.signal.aborted) void this.#changes.flushAll();
  }

  /** Indexes the changed paths or, with no paths, every file. */
  async #update(paths: string[] | undefined): Promise<void> {
    // The paths of a failed update are lost, so the next update scans everything.
    const isFullScan = paths === undefined || this.#failures > 0;
    const coversEveryChange = this.#watcherState === "ready" && (isFullScan || this.#indexState !== undefined);
    try {
      const { revision, lastChunk } = await this.#indexText(isFullScan ? undefined : paths);
      this.#indexState = coversEveryChange && this.#watcherState === "ready" ? "current" : undefined;
      if (isFullScan) this.#nextFullScan = performance.now() + fullScanIntervalMs;
      this.#failures = 0;
      this.#indexProblem = undefined;
      await this.#embedAndWarmUp(revision, lastChunk);
    } catch (error) {
      if (this.#closing.signal.aborted) return;
      if (this.#indexProblem !== messageOf(error)) this.#log(`The index was not updated: ${messageOf(error)}`);
      this.#indexState = undefined;
      this.#indexProblem = messageOf(error);
      this.#nextFullScan = performance.now() + backOffMs(firstRetryMs, ++this.#failures);
    }
  }

  /**
   * The write thread indexes a small change. A large change goes to a bulk job, after which every file is checked
   * again.
   */
  async #indexText(changedPaths: string[] | undefined) {
    const { workers, jobs } = this.services;
    for (let paths = changedPaths; ; paths = undefined) {
      const state = await workers.writer.run("indexText", this.#call, paths);
      if (state.isCurrent) return state;
      this.#indexState = "busy";
      const { added, updated, removed } = await jobs
        .indexText(this.#call, { signal: this.#closing.signal, progress: this.#indexingMeter.progress })
        .finally(() => this.#indexingMeter.clear());
      this.#log(`Indexed a large change: ${added} added, ${updated} updated, ${removed} removed.`);
    }
  }

  async #embedAndWarmUp(revision: string, lastChunk: number): Promise<void> {
    // A staging repository is never searched, so it needs no model. Its update count stays 0, so it gets no reflection.
    if (this.target.repository.server) return;
    const { workers } = this.services;
    const call = this.#call;
    const lastSeen = this.#lastSeen;
    const mayEmbed = !this.settings.config.indexingPaused && !this.#closing.signal.aborted;
    const hasChanged = revision !== lastSeen.revision;
    if (hasChanged) this.#updateCount++;
    // Whatever fails here also fails in the bulk job, which reports it.
    if (mayEmbed && lastChunk !== lastSeen.lastChunk)
      await workers.reader.run("embedNewChunks", call, lastSeen.lastChunk).catch(() => {});
    const backlog = await workers.writer.run("readEmbeddingBacklog", call);
    if (hasChanged || backlog.needsEmbedding !== lastSeen.needsEmbedding)
      void Promise.allSettled(workers.readers.map((reader) => reader.run("warmUpSearch", call)));
    this.#lastSeen = { revision, lastChunk, ...backlog };
    if (backlog.needsEmbedding && mayEmbed && !this.#closing.signal.aborted) this.#embedder.start(call);
  }

  async #sync(trigger: SyncTrigger): Promise<void> {
    const { pulled, problems, failure } = await this.services.workers.writer
      .run("sync", this.#call, trigger)
      // A memory that cannot be opened is reported as the index's problem.
      .catch(() => ({ pulled: 0, problems: [], failure: undefined }));
    this.#syncProblem = failure && `It was not synced: ${failure}`;
    for (const problem of problems) this.services.log(problem);
    if (pulled === 0) return;
    this.#log(`Pulled ${pulled} files.`);
    this.#requestFullScan();
  }
}
