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
import type { Workers } from "../workers/threads.ts";
import { BackgroundEmbedder } from "./embedder.ts";
import { ImportScheduler, RelaySender } from "./imports.ts";
import { type BulkJobQueue, ProgressMeter } from "./jobs.ts";
import { ReflectionScheduler, SyncScheduler } from "./schedulers.ts";
import { ChangeQueue, watchMemory } from "./watchers.ts";

export interface DaemonServices {
  readonly engine: Workers;
  readonly jobs: BulkJobQueue;
  readonly log: Log;
}

/** How long the first reads of a memory wait for it to be indexed, before they answer with what there is. */
const firstReadMs = 8000;
/** A watcher can miss a change, as across a sleep. */
const walkEveryMs = 5 * 60_000;

/** Keeps one user's index of one repository current, its vectors filled, and its files in sync. */
export class IndexMaintainer {
  readonly firstUpdate: Promise<unknown>;
  lastUsed = performance.now();
  readonly #changes = new ChangeQueue((within) => this.#update(within));
  readonly #syncs = new SyncScheduler((occasion) => this.#sync(occasion));
  readonly #vectors: BackgroundEmbedder;
  readonly imports: ImportScheduler;
  readonly reflections: ReflectionScheduler;
  readonly #reading = new ProgressMeter();
  readonly #closing = new AbortController();
  readonly #stopWatching: () => Promise<unknown>;
  #watcher: "starting" | "ready" | "failed" = "starting";
  #upkeep: WorkerCall["upkeep"];
  #seen = { revision: "", lastChunk: 0, pending: 0, needsPassTwo: false };
  #updates = 0;
  #nextWalk = 0;
  #failures = 0;
  #problem: string | undefined;
  #syncProblem: string | undefined;

  constructor(
    readonly place: MemoryTarget,
    private settings: Settings,
    private readonly services: DaemonServices,
  ) {
    this.#vectors = new BackgroundEmbedder(services.jobs, this.#log, () => this.#look());
    const ready = () => this.firstUpdate.then(() => this.#call);
    const relay = place.repository.server && new RelaySender({ ...services, log: this.#log });
    this.imports = new ImportScheduler({ ...services, log: this.#log }, ready, () => this.#look(), relay);
    this.reflections = new ReflectionScheduler({ ...services, log: this.#log });
    this.#stopWatching = watchMemory(place, {
      changed: (path) => {
        if (path === "" || path === repoFileName) this.#look("at everything");
        else this.#changes.add(path);
        this.#syncs.wrote(this.settings.config.sync?.debounceSeconds);
      },
      ready: () => {
        if (this.#watcher === "starting") this.#watcher = "ready";
        this.#look("at everything");
      },
      failed: (error) => {
        if (this.#watcher !== "failed")
          this.#log(`Watching failed, so each read looks at the files: ${messageOf(error)}`);
        [this.#watcher, this.#upkeep] = ["failed", undefined];
      },
    });
    this.firstUpdate = Promise.race([this.#changes.everything(), sleep(firstReadMs, undefined, { ref: false })]);
    void this.firstUpdate.then(() => this.#syncs.on("start"));
  }

  /** What a read may assume of the index. */
  get upkeep(): WorkerCall["upkeep"] {
    return this.#upkeep;
  }

  get status(): MemoryStatus {
    const problem = this.#problem ?? this.imports.problem ?? this.#vectors.problem ?? this.#syncProblem;
    return {
      repository: this.place.repository.name,
      user: this.place.user,
      watched: this.#upkeep === "current",
      updates: this.#updates,
      pending_vectors: this.#seen.pending,
      activity: this.#reading.current ?? this.imports.meter.current ?? this.#vectors.meter.current ?? null,
      ...(problem && { problem }),
    };
  }

  read(): void {
    this.#syncs.read();
  }

  tick(): void {
    const isWalkDue = performance.now() >= this.#nextWalk;
    if (isWalkDue || this.#failures === 0) this.#look(isWalkDue ? "at everything" : undefined);
    this.#syncs.on("timer");
    this.imports.tick();
    if (this.#upkeep !== "busy" && this.#updates > 0) this.reflections.tick(this.#call);
  }

  reconfigure(settings: Settings): void {
    const earlier = this.settings;
    this.settings = settings;
    if (settings.config.indexingPaused || settings.model !== earlier.model) this.#vectors.stop();
    this.#look();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#vectors.stop();
    await Promise.all([this.imports.close(), this.reflections.close()]);
    await Promise.all([this.#stopWatching(), this.#changes.close(), this.#syncs.close()]);
    await Promise.allSettled(this.services.engine.threads.map((thread) => thread.run("release", this.place)));
  }

  get #call(): WorkerCall {
    const { repository, user } = this.place;
    return { channel: "rest", settings: this.settings, repository: repository.name, user, upkeep: "current" };
  }

  readonly #log: Log = (message) => this.services.log(`${this.place.repository.name}: ${message}`);

  #look(where?: "at everything"): void {
    if (!this.#closing.signal.aborted) void (where ? this.#changes.everything() : this.#changes.flush());
  }

  async #update(within: string[] | undefined): Promise<void> {
    // After a failure, what it was to take in is no longer known.
    const isWalk = within === undefined || this.#failures > 0;
    const missesNothing = this.#watcher === "ready" && (isWalk || this.#upkeep !== undefined);
    try {
      const { revision, lastChunk } = await this.#catchUp(isWalk ? undefined : within);
      this.#upkeep = missesNothing && this.#watcher === "ready" ? "current" : undefined;
      if (isWalk) this.#nextWalk = performance.now() + walkEveryMs;
      [this.#failures, this.#problem] = [0, undefined];
      await this.#follow(revision, lastChunk);
    } catch (error) {
      if (this.#closing.signal.aborted) return;
      if (this.#problem !== messageOf(error)) this.#log(`The index was not updated: ${messageOf(error)}`);
      [this.#upkeep, this.#problem] = [undefined, messageOf(error)];
      this.#nextWalk = performance.now() + backOffMs(5000, ++this.#failures);
    }
  }

  async #catchUp(within: string[] | undefined) {
    const { engine, jobs } = this.services;
    for (let paths = within; ; paths = undefined) {
      const state = await engine.writer.run("catchUp", this.#call, paths);
      if (state.isCurrent) return state;
      this.#upkeep = "busy";
      const { added, updated, removed } = await jobs
        .indexText(this.#call, { signal: this.#closing.signal, progress: this.#reading.progress })
        .finally(() => this.#reading.clear());
      this.#log(`Indexed a large change: ${added} added, ${updated} updated, ${removed} removed.`);
    }
  }

  /** What comes after pass one: vectors for what is new, and warm readers. */
  async #follow(revision: string, lastChunk: number): Promise<void> {
    // A staging repository is never searched, so it needs no model. With no update counted, it gets no reflection.
    if (this.place.repository.server) return;
    const { engine } = this.services;
    const [call, seen] = [this.#call, this.#seen];
    const mayEmbed = !this.settings.config.indexingPaused && !this.#closing.signal.aborted;
    const isNews = revision !== seen.revision;
    if (isNews) this.#updates++;
    // What fails here fails in the pool too, which reports it.
    if (mayEmbed && lastChunk !== seen.lastChunk)
      await engine.reader.run("embedNewest", call, seen.lastChunk).catch(() => {});
    const backlog = await engine.writer.run("backlog", call);
    if (isNews || backlog.needsPassTwo !== seen.needsPassTwo)
      void Promise.allSettled(engine.readers.map((reader) => reader.run("warmUp", call)));
    this.#seen = { revision, lastChunk, ...backlog };
    if (backlog.needsPassTwo && mayEmbed && !this.#closing.signal.aborted) this.#vectors.start(call);
  }

  async #sync(occasion: SyncTrigger): Promise<void> {
    const { pulled, problems, failure } = await this.services.engine.writer
      .run("sync", this.#call, occasion)
      .catch(() => ({ pulled: 0, problems: [], failure: undefined })); // a memory that cannot be opened is the index's problem too
    this.#syncProblem = failure && `It was not synced: ${failure}`;
    for (const problem of problems) this.services.log(problem);
    if (pulled === 0) return;
    this.#log(`Pulled ${pulled} files.`);
    this.#look("at everything");
  }
}
