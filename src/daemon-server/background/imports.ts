import { existsSync } from "node:fs";
import type { Checkout } from "../../config/projects/checkout.ts";
import type { Settings } from "../../config/settings.ts";
import { backOffMs, Mutex } from "../../platform/async.ts";
import { type ErrorCode, toAmsError } from "../../platform/errors.ts";
import { cachedSettings } from "../callers.ts";
import type { WorkerCall } from "../workers/call.ts";
import { type DaemonServices, ProgressMeter } from "./jobs.ts";

type ImportKind = "chats" | "documents";

/**
 * Imports also run on a timer: documents are not watched, a watcher can miss a chat, and a review makes room in the
 * queue.
 */
const importIntervalMs = 5 * 60_000;

/** Imports the chats and the documents of the projects that use one memory, and writes their hand-offs. */
export class ImportScheduler {
  readonly meter = new ProgressMeter();
  readonly #problems = new Map<ImportKind, string>();
  readonly #mutex = new Mutex();
  readonly #queued = new Set<ImportKind>();
  readonly #closing = new AbortController();
  readonly #worktrees = new Set<string>();
  #handoffTimer: NodeJS.Timeout | undefined;
  #projects: readonly Settings[] = [];
  #projectsKey = "[]";
  #nextImport = 0;

  constructor(
    private readonly services: DaemonServices,
    /** Resolves when the memory is open. */
    private readonly whenReady: () => Promise<WorkerCall>,
    private readonly onImported: () => void,
    /** Set for a team client's staging repository. */
    private readonly relay?: RelaySender,
  ) {}

  get problem(): string | undefined {
    return this.#problems.get("chats") ?? this.#problems.get("documents") ?? this.relay?.problem;
  }

  get importsChats(): boolean {
    return this.#checkouts.length > 0;
  }

  /** A project that is new, or that has just turned importing on, is imported at once. */
  setProjects(projects: readonly Settings[]): void {
    this.#projects = projects.filter(({ checkout }) => checkout);
    const key = JSON.stringify(
      this.#projects.map(({ checkout, config }) => [checkout?.folder, config.history, config.docs]),
    );
    if (key !== this.#projectsKey) this.#importAll();
    this.#projectsKey = key;
  }

  hasProject({ checkout }: Settings): boolean {
    return this.#projects.some((project) => project.checkout?.mainFolder === checkout?.mainFolder);
  }

  /** No configuration lists a project's worktrees, so they are learned from the hooks that fire in them. */
  onHookEvent({ settings }: WorkerCall, { hasNewTurns }: { hasNewTurns: boolean }): void {
    const { checkout } = settings;
    if (checkout && checkout.folder !== checkout.mainFolder) this.#worktrees.add(checkout.folder);
    if (hasNewTurns) this.#enqueue("chats");
  }

  onChatsChanged(): void {
    this.#enqueue("chats");
  }

  tick(): void {
    if (performance.now() >= this.#nextImport) this.#importAll();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#handoffTimer);
    await Promise.all([this.#mutex.run(() => {}), this.relay?.close()]);
  }

  get #checkouts(): Checkout[] {
    return this.#projects.flatMap(({ checkout, config }) =>
      checkout && config.history?.auto !== false ? checkout : [],
    );
  }

  #importAll(): void {
    this.#nextImport = performance.now() + importIntervalMs;
    this.#enqueue("chats");
    if (!this.relay) this.#enqueue("documents");
  }

  #enqueue(kind: ImportKind): void {
    if (this.#queued.has(kind) || this.#projects.length === 0) return;
    this.#queued.add(kind);
    void this.#mutex.run(async () => {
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
    const { workers, jobs, log } = this.services;
    const checkouts = this.#checkouts;
    if (checkouts.length === 0) return this.relay?.schedule(call, this.#projects);
    const { imported, updated } = await workers.writer.run("importChats", call, checkouts).catch((error) => {
      // BUSY means that the import is too large for the write thread.
      if (toAmsError(error).code !== "BUSY") throw error;
      const monitor = { signal: this.#closing.signal, progress: this.meter.progress };
      return jobs.importChats(call, checkouts, monitor).finally(() => this.meter.clear());
    });
    if (imported > 0) log(`Imported ${imported} chats.`);
    if (imported + updated > 0) this.onImported();
    await this.#writeHandoffs(call).finally(() => this.relay?.schedule(call, this.#projects));
  }

  /** A killed agent fires no hook, so a timer checks again when the next chat will have been quiet for long enough. */
  async #writeHandoffs(call: WorkerCall): Promise<void> {
    for (const folder of this.#worktrees) if (!existsSync(folder)) this.#worktrees.delete(folder);
    const worktrees = [...this.#worktrees].flatMap((folder) => cachedSettings(folder) ?? []);
    const delaysMs: number[] = [];
    const steps = [...this.#projects, ...worktrees]
      .filter(({ config }) => config.enabled !== false)
      .map((settings) => async () => {
        const nextDueMs = await this.services.workers.writer.run("writeHandoffs", { ...call, settings });
        if (nextDueMs) delaysMs.push(nextDueMs);
      });
    await tryEach(steps).finally(() => {
      clearTimeout(this.#handoffTimer);
      if (delaysMs.length > 0 && !this.#closing.signal.aborted)
        this.#handoffTimer = setTimeout(() => this.#enqueue("chats"), Math.min(importIntervalMs, ...delaysMs));
    });
  }

  #importDocuments(call: WorkerCall): Promise<void> {
    const steps = this.#projects
      .filter(({ config }) => config.docs?.auto !== false)
      .map((settings) => async () => {
        this.#closing.signal.throwIfAborted();
        await this.services.workers.writer.run("perform", { ...call, settings }, "docs_import", {});
      });
    return tryEach(steps);
  }
}

const firstRetryMs = 2000;
const maxRetryMs = 60_000;

/** Sends a staging repository's chats and hand-offs to its team server, and retries until the server has them. */
export class RelaySender {
  problem: string | undefined;
  readonly #mutex = new Mutex();
  #next: { call: WorkerCall; projects: readonly Settings[] } | undefined;
  #retryTimer: NodeJS.Timeout | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(private readonly services: DaemonServices) {}

  /** Returns at once, so that hand-offs on this machine go on while the server is unreachable. */
  schedule(call: WorkerCall, projects: readonly Settings[]): void {
    const isQueued = this.#next !== undefined;
    this.#next = { call, projects };
    if (!isQueued) void this.#mutex.run(() => this.#send());
  }

  close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retryTimer);
    return this.#mutex.run(() => {});
  }

  async #send(): Promise<void> {
    const { workers, log } = this.services;
    const next = this.#next;
    this.#next = undefined;
    clearTimeout(this.#retryTimer);
    if (!next || this.#isClosed) return;
    const { call, projects } = next;
    try {
      await tryEach([
        // Hand-offs go first, because the user may be about to continue on another machine.
        ...projects.map((settings) => () => workers.writer.run("syncHandoffs", { ...call, settings })),
        () => workers.writer.run("syncChats", call),
      ]);
      this.problem = undefined;
      this.#failures = 0;
    } catch (thrown) {
      if (this.#isClosed) return;
      const { code, message } = toAmsError(thrown);
      const problem = code === "BUSY" ? this.problem : `Its chats were not sent: ${message}`;
      if (problem && problem !== this.problem) log(problem);
      this.problem = problem;
      const waitMs = Math.min(maxRetryMs, backOffMs(firstRetryMs, ++this.#failures));
      this.#retryTimer = setTimeout(() => this.schedule(call, projects), waitMs);
    }
  }
}

/** The next step would meet these errors too, and would wait as long for them. */
const errorsThatStopAll: readonly ErrorCode[] = ["BUSY", "DAEMON_UNAVAILABLE", "INTERRUPTED"];

/** Runs the steps in order, and only then throws the first failure: one broken project must not starve the others. */
export async function tryEach(steps: readonly (() => Promise<unknown>)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      failures.push(error);
      if (errorsThatStopAll.includes(toAmsError(error).code)) break;
    }
  }
  if (failures.length > 0) throw failures[0];
}
