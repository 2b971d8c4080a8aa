import type { Settings } from "../../config/settings.ts";
import { Debounce, Mutex } from "../../platform/async.ts";
import { messageOf, toAmsError } from "../../platform/errors.ts";
import { withSkillsLock } from "../../skills/folders/inventory.ts";
import { isRoundDue, readSkills } from "../../skills/store/records.ts";
import type { Log } from "../log.ts";
import type { SyncTrigger } from "../workers/background-sync.ts";
import { runBulkJob } from "../workers/bulk.ts";
import type { WorkerCall } from "../workers/call.ts";
import type { Workers } from "../workers/threads.ts";
import type { BulkJobQueue } from "./jobs.ts";

const readsHeededEveryMs = 5000;
const longestDebounceMs = 60_000;

/** Hears of the occasions for one memory's sync, and passes them on one at a time. */
export class SyncScheduler {
  readonly #turns = new Mutex();
  readonly #queued = new Set<SyncTrigger>();
  readonly #afterWrites = new Debounce(() => this.on("write"));
  #lastRead = performance.now();
  #isClosed = false;

  constructor(private readonly sync: (occasion: SyncTrigger) => Promise<void>) {}

  on(occasion: SyncTrigger): void {
    if (this.#queued.has(occasion) || this.#isClosed) return;
    this.#queued.add(occasion);
    void this.#turns.run(async () => {
      this.#queued.delete(occasion);
      if (!this.#isClosed) await this.sync(occasion);
    });
  }

  read(): void {
    if (performance.now() - this.#lastRead < readsHeededEveryMs) return;
    this.#lastRead = performance.now();
    this.on("read");
  }

  wrote(debounceSeconds = 5): void {
    const quietMs = 1000 * debounceSeconds;
    if (!this.#isClosed) this.#afterWrites.trigger({ quietMs, maxWaitMs: Math.max(quietMs, longestDebounceMs) });
  }

  /** Makes one last try at whatever has not been pushed. */
  close(): Promise<void> {
    this.#isClosed = true;
    this.#afterWrites.cancel();
    return this.#turns.run(() => this.sync("exit"));
  }
}

/** Distils and reflects on one memory when that is due, in a process of its own and never twice at once. */
export class ReflectionScheduler {
  /** A memory that a request merely named, such as a teammate's, is not sent to this user's model. */
  isWanted = false;
  #running: Promise<void> | undefined;
  #lastFailure: string | undefined;
  readonly #closing = new AbortController();

  constructor(private readonly services: { engine: Workers; jobs: BulkJobQueue; log: Log }) {}

  tick(call: WorkerCall): void {
    if (!this.isWanted || !isScheduled(call.settings) || this.#closing.signal.aborted) return;
    this.#running ??= this.#runIfDue(call).finally(() => {
      this.#running = undefined;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running;
  }

  async #runIfDue(call: WorkerCall): Promise<void> {
    const { engine, jobs, log } = this.services;
    try {
      if (!(await engine.writer.run("isReflectionDue", call))) return;
      const added = await jobs.reflect(call, { signal: this.#closing.signal });
      if (added > 0) log(`Reflection proposed ${added} candidates.`);
      this.#lastFailure = undefined;
    } catch (error) {
      // Only the code: a server's complaint may quote what it was sent.
      const { code } = toAmsError(error);
      if (!this.#closing.signal.aborted && code !== this.#lastFailure)
        log(`Reflection failed (${code}); see ams doctor.`);
      this.#lastFailure = code;
    }
  }
}

const isScheduled = ({ config: { reflection } }: Settings) =>
  Boolean(reflection?.everyHours ?? reflection?.afterSessions);

/** Makes a round of the machine's skills when one is due, in a process of its own and never twice at once. */
export class SkillUpdateScheduler {
  #running: Promise<void> | undefined;
  #finishing: Promise<void> | undefined;
  /** A round that fails before it is put on record must not be tried at every tick. */
  #notBefore = 0;
  readonly #closing = new AbortController();

  constructor(private readonly log: Log) {}

  tick(settings: Settings): void {
    this.#finishing ??= this.#finishChanges(settings.home);
    const hours = settings.config.skills?.everyHours;
    if (!hours || this.#closing.signal.aborted || performance.now() < this.#notBefore) return;
    this.#running ??= this.#runIfDue(settings, hours).finally(() => {
      this.#running = undefined;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#running, this.#finishing]);
  }

  /** A crash in mid-swap leaves a skill's folder out, and nobody may run `ams skills` for weeks. */
  async #finishChanges(home: string): Promise<void> {
    try {
      if (!readSkills(home).some(({ moving }) => moving)) return;
      await withSkillsLock({ home, monitor: { signal: this.#closing.signal, say: this.log } }, async () => {});
    } catch (error) {
      this.log(`A change to a skill could not be finished: ${messageOf(error)}`);
    }
  }

  async #runIfDue(settings: Settings, hours: number): Promise<void> {
    const { signal } = this.#closing;
    try {
      if (!isRoundDue(settings.home, hours)) return;
      const call = { channel: "rest", settings, agent: "daemon" } as const;
      const { skills } = await runBulkJob({ name: "skills", call, input: {} }, { signal, say: this.log });
      for (const { name, outcome, error } of skills)
        if (outcome === "updated" || error) this.log(`The skill ${name}: ${error?.message ?? outcome}`);
    } catch (error) {
      this.#notBefore = performance.now() + hours * 3_600_000;
      if (!signal.aborted) this.log(`The round of skills failed: ${messageOf(error)}`);
    }
  }
}
