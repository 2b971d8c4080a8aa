import type { Settings } from "../../config/settings.ts";
import { Debounce, Mutex } from "../../platform/async.ts";
import { messageOf, toAmsError } from "../../platform/errors.ts";
import { withSkillsLock } from "../../skills/folders/inventory.ts";
import { isRoundDue, readSkills } from "../../skills/store/records.ts";
import type { Log } from "../log.ts";
import type { SyncTrigger } from "../workers/background-sync.ts";
import { runBulkJob } from "../workers/bulk.ts";
import type { WorkerCall } from "../workers/call.ts";
import type { DaemonServices } from "./jobs.ts";

// Decides when the daemon syncs a memory, reflects on it, and updates the machine's skills.

const minReadIntervalMs = 5000;
const maxDebounceMs = 60_000;

/** Collects the triggers for one memory's sync, and runs the syncs one at a time. */
export class SyncScheduler {
  readonly #mutex = new Mutex();
  readonly #queued = new Set<SyncTrigger>();
  readonly #afterWrites = new Debounce(() => this.request("write"));
  #lastRead = performance.now();
  #isClosed = false;

  constructor(private readonly sync: (trigger: SyncTrigger) => Promise<void>) {}

  request(trigger: SyncTrigger): void {
    if (this.#queued.has(trigger) || this.#isClosed) return;
    this.#queued.add(trigger);
    void this.#mutex.run(async () => {
      this.#queued.delete(trigger);
      if (!this.#isClosed) await this.sync(trigger);
    });
  }

  onRead(): void {
    if (performance.now() - this.#lastRead < minReadIntervalMs) return;
    this.#lastRead = performance.now();
    this.request("read");
  }

  onWrite(debounceSeconds = 5): void {
    const quietMs = 1000 * debounceSeconds;
    if (!this.#isClosed) this.#afterWrites.trigger({ quietMs, maxWaitMs: Math.max(quietMs, maxDebounceMs) });
  }

  /** Makes a last attempt to push whatever has not been pushed. */
  close(): Promise<void> {
    this.#isClosed = true;
    this.#afterWrites.cancel();
    return this.#mutex.run(() => this.sync("exit"));
  }
}

/** Runs one memory's scheduled reflection when it is due, in a bulk process and never twice at once. */
export class ReflectionScheduler {
  /** A memory that a request merely named, such as a teammate's, is not sent to this user's model. */
  isEnabled = false;
  #running: Promise<void> | undefined;
  #lastFailure: string | undefined;
  readonly #closing = new AbortController();

  constructor(private readonly services: DaemonServices) {}

  tick(call: WorkerCall): void {
    if (!this.isEnabled || !isScheduled(call.settings) || this.#closing.signal.aborted) return;
    this.#running ??= this.#runIfDue(call).finally(() => {
      this.#running = undefined;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running;
  }

  async #runIfDue(call: WorkerCall): Promise<void> {
    const { workers, jobs, log } = this.services;
    try {
      if (!(await workers.writer.run("isReflectionDue", call))) return;
      const added = await jobs.reflect(call, { signal: this.#closing.signal });
      if (added > 0) log(`Reflection proposed ${added} candidates.`);
      this.#lastFailure = undefined;
    } catch (error) {
      // Only the code is logged, because a model provider's error may quote what it was sent.
      const { code } = toAmsError(error);
      if (!this.#closing.signal.aborted && code !== this.#lastFailure)
        log(`Reflection failed (${code}); see ams doctor.`);
      this.#lastFailure = code;
    }
  }
}

const isScheduled = ({ config: { reflection } }: Settings) =>
  Boolean(reflection?.everyHours ?? reflection?.afterSessions);

/** Updates the machine's skills when a round of updates is due, in a bulk process and never twice at once. */
export class SkillUpdateScheduler {
  #running: Promise<void> | undefined;
  #recovery: Promise<void> | undefined;
  /** A round that fails before it is recorded must not be retried at every tick. */
  #notBefore = 0;
  readonly #closing = new AbortController();

  constructor(private readonly log: Log) {}

  tick(settings: Settings): void {
    this.#recovery ??= this.#finishInterruptedSwaps(settings.home);
    const hours = settings.config.skills?.everyHours;
    if (!hours || this.#closing.signal.aborted || performance.now() < this.#notBefore) return;
    this.#running ??= this.#runIfDue(settings, hours).finally(() => {
      this.#running = undefined;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#running, this.#recovery]);
  }

  /** A crash during a swap leaves a skill's folder missing, and nobody may run `ams skills` for weeks. */
  async #finishInterruptedSwaps(home: string): Promise<void> {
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
      if (!signal.aborted) this.log(`Updating the skills failed: ${messageOf(error)}`);
    }
  }
}
