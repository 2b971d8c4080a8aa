import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../platform/errors.ts";
import { holdingSkills } from "../../skills/roster.ts";
import { isRoundDue } from "../../skills/schedule.ts";
import { readSkills } from "../../skills/store/records.ts";
import type { Log } from "../log.ts";
import { runBulk } from "../workers/bulk.ts";

/** Makes a round of the machine's skills when one is due, in a process of its own and never twice at once. */
export class SkillRounds {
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
      await holdingSkills({ home, monitor: { signal: this.#closing.signal, say: this.log } }, async () => {});
    } catch (error) {
      this.log(`A change to a skill could not be finished: ${messageOf(error)}`);
    }
  }

  async #runIfDue(settings: Settings, hours: number): Promise<void> {
    const { signal } = this.#closing;
    try {
      if (!isRoundDue(settings.home, hours)) return;
      const call = { channel: "rest", settings, agent: "daemon" } as const;
      const { skills } = await runBulk({ name: "skills", call, input: {} }, { signal, say: this.log });
      for (const { name, outcome, error } of skills)
        if (outcome === "updated" || error) this.log(`The skill ${name}: ${error?.message ?? outcome}`);
    } catch (error) {
      this.#notBefore = performance.now() + hours * 3_600_000;
      if (!signal.aborted) this.log(`The round of skills failed: ${messageOf(error)}`);
    }
  }
}
