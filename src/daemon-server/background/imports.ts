import { existsSync } from "node:fs";
import type { Checkout } from "../../config/projects/checkout.ts";
import type { Settings } from "../../config/settings.ts";
import { backOffMs, Mutex } from "../../platform/async.ts";
import { type ErrorCode, toAmsError } from "../../platform/errors.ts";
import { cachedSettings } from "../callers.ts";
import type { Log } from "../log.ts";
import type { WorkerCall } from "../workers/call.ts";
import type { Workers } from "../workers/threads.ts";
import { type BulkJobQueue, ProgressMeter } from "./jobs.ts";

type Kind = "chats" | "documents";

/** Documents are not watched, a watcher can miss a chat, and a review makes room in the queue. */
const everyMs = 5 * 60_000;

/** Imports the chats and the documents of the projects that use one memory. */
export class ImportScheduler {
  readonly meter = new ProgressMeter();
  readonly #problems = new Map<Kind, string>();
  readonly #turns = new Mutex();
  readonly #queued = new Set<Kind>();
  readonly #closing = new AbortController();
  readonly #worktrees = new Set<string>();
  #nextHandoff: NodeJS.Timeout | undefined;
  #projects: readonly Settings[] = [];
  #followed = "[]";
  #nextRound = 0;

  constructor(
    private readonly services: { engine: Workers; jobs: BulkJobQueue; log: Log },
    /** Resolves when the memory is open. */
    private readonly whenReady: () => Promise<WorkerCall>,
    private readonly onImported: () => void,
    /** Set for a staging repository. */
    private readonly relay?: RelaySender,
  ) {}

  get problem(): string | undefined {
    return this.#problems.get("chats") ?? this.#problems.get("documents") ?? this.relay?.problem;
  }

  get wantsChats(): boolean {
    return this.#checkouts.length > 0;
  }

  /** A project that is new, or that has just turned importing on, is imported at once. */
  follow(users: readonly Settings[]): void {
    this.#projects = users.filter(({ checkout }) => checkout);
    const followed = JSON.stringify(
      this.#projects.map(({ checkout, config }) => [checkout?.folder, config.history, config.docs]),
    );
    if (followed !== this.#followed) this.#round();
    this.#followed = followed;
  }

  follows({ checkout }: Settings): boolean {
    return this.#projects.some((project) => project.checkout?.mainFolder === checkout?.mainFolder);
  }

  /** A hook has fired, perhaps in a worktree, which no configuration lists. */
  cue({ settings }: WorkerCall, { hasNews }: { hasNews: boolean }): void {
    const { checkout } = settings;
    if (checkout && checkout.folder !== checkout.mainFolder) this.#worktrees.add(checkout.folder);
    if (hasNews) this.#enqueue("chats");
  }

  chatsChanged(): void {
    this.#enqueue("chats");
  }

  tick(): void {
    if (performance.now() >= this.#nextRound) this.#round();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#nextHandoff);
    await Promise.all([this.#turns.run(() => {}), this.relay?.close()]);
  }

  get #checkouts(): Checkout[] {
    return this.#projects.flatMap(({ checkout, config }) =>
      checkout && config.history?.auto !== false ? checkout : [],
    );
  }

  #round(): void {
    this.#nextRound = performance.now() + everyMs;
    this.#enqueue("chats");
    if (!this.relay) this.#enqueue("documents");
  }

  #enqueue(kind: Kind): void {
    if (this.#queued.has(kind) || this.#projects.length === 0) return;
    this.#queued.add(kind);
    void this.#turns.run(async () => {
      const call = await this.whenReady();
      this.#queued.delete(kind);
      try {
        this.#closing.signal.throwIfAborted();
        await (kind === "chats" ? this.#importChats(call) : this.#importDocuments(call));
        this.#problems.delete(kind);
      } catch (error) {
        const problem = `Its ${kind} were not imported: ${toAmsError(error).message}`;
        if (this.#closing.signal.aborted || problem === this.#problems.get(kind)) return;
        this.#problems.set(kind, problem);
        this.services.log(problem);
      }
    });
  }

  async #importChats(call: WorkerCall): Promise<void> {
    const [{ engine, jobs, log }, checkouts] = [this.services, this.#checkouts];
    if (checkouts.length === 0) return this.relay?.cue(call, this.#projects);
    const { imported, updated } = await engine.writer.run("importChats", call, checkouts).catch((error) => {
      if (toAmsError(error).code !== "BUSY") throw error;
      const monitor = { signal: this.#closing.signal, progress: this.meter.progress };
      return jobs.importChats(call, checkouts, monitor).finally(() => this.meter.clear());
    });
    if (imported > 0) log(`Imported ${imported} chats.`);
    if (imported + updated > 0) this.onImported();
    await this.#leaveHandoffs(call).finally(() => this.relay?.cue(call, this.#projects));
  }

  /** A killed agent fires no hook, so a timer looks again when the next chat will have been quiet for long enough. */
  async #leaveHandoffs(call: WorkerCall): Promise<void> {
    for (const folder of this.#worktrees) if (!existsSync(folder)) this.#worktrees.delete(folder);
    const places = [...this.#projects, ...[...this.#worktrees].flatMap((folder) => cachedSettings(folder) ?? [])];
    const waits: number[] = [];
    const steps = places
      .filter(({ config }) => config.enabled !== false)
      .map((settings) => async () => {
        const waitMs = await this.services.engine.writer.run("leaveHandoffs", { ...call, settings });
        if (waitMs) waits.push(waitMs);
      });
    await tryEach(steps).finally(() => {
      clearTimeout(this.#nextHandoff);
      if (waits.length > 0 && !this.#closing.signal.aborted)
        this.#nextHandoff = setTimeout(() => this.#enqueue("chats"), Math.min(everyMs, ...waits));
    });
  }

  #importDocuments(call: WorkerCall): Promise<void> {
    const steps = this.#projects
      .filter(({ config }) => config.docs?.auto !== false)
      .map((settings) => async () => {
        this.#closing.signal.throwIfAborted();
        await this.services.engine.writer.run("perform", { ...call, settings }, "docs_import", {});
      });
    return tryEach(steps);
  }
}

const [firstRetryMs, longestRetryMs] = [2000, 60_000];

/** Sends a staging repository's chats and hand-offs to its server, and tries again until the server has them. */
export class RelaySender {
  problem: string | undefined;
  readonly #turns = new Mutex();
  #next: { call: WorkerCall; projects: readonly Settings[] } | undefined;
  #retry: NodeJS.Timeout | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(private readonly services: { engine: Workers; log: Log }) {}

  /** Nothing waits for it: hand-offs on this machine go on while the server is away. */
  cue(call: WorkerCall, projects: readonly Settings[]): void {
    const isQueued = this.#next !== undefined;
    this.#next = { call, projects };
    if (!isQueued) void this.#turns.run(() => this.#send());
  }

  close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    return this.#turns.run(() => {});
  }

  async #send(): Promise<void> {
    const [{ engine, log }, next] = [this.services, this.#next];
    this.#next = undefined;
    clearTimeout(this.#retry);
    if (!next || this.#isClosed) return;
    const { call, projects } = next;
    try {
      await tryEach([
        // First, since someone may be about to open another laptop.
        ...projects.map((settings) => () => engine.writer.run("exchangeHandoffs", { ...call, settings })),
        () => engine.writer.run("deliverChats", call),
      ]);
      [this.problem, this.#failures] = [undefined, 0];
    } catch (thrown) {
      if (this.#isClosed) return;
      const { code, message } = toAmsError(thrown);
      const problem = code === "BUSY" ? this.problem : `Its chats were not sent: ${message}`;
      if (problem && problem !== this.problem) log(problem);
      this.problem = problem;
      const waitMs = Math.min(longestRetryMs, backOffMs(firstRetryMs, ++this.#failures));
      this.#retry = setTimeout(() => this.cue(call, projects), waitMs);
    }
  }
}

/** The next step would meet these too, and wait as long for them. */
const shared: readonly ErrorCode[] = ["BUSY", "DAEMON_UNAVAILABLE", "INTERRUPTED"];

/** Runs the steps in order, and only then throws the first failure: one broken project must not starve the others. */
export async function tryEach(steps: readonly (() => Promise<unknown>)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      failures.push(error);
      if (shared.includes(toAmsError(error).code)) break;
    }
  }
  if (failures.length > 0) throw failures[0];
}
