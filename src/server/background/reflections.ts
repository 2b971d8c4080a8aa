import type { Settings } from "../../config/settings.ts";
import { toAmsError } from "../../platform/errors.ts";
import type { Log } from "../log.ts";
import type { Call } from "../workers/call.ts";
import type { Engine } from "../workers/engine.ts";
import type { Jobs } from "./jobs.ts";

/** Distils and reflects on one memory when that is due, in a process of its own and never twice at once. */
export class Reflections {
  /** A memory that a request merely named, such as a teammate's, is not sent to this user's model. */
  isWanted = false;
  #running: Promise<void> | undefined;
  #lastFailure: string | undefined;
  readonly #closing = new AbortController();

  constructor(private readonly services: { engine: Engine; jobs: Jobs; log: Log }) {}

  tick(call: Call): void {
    if (!this.isWanted || !isScheduled(call.settings) || this.#closing.signal.aborted) return;
    this.#running ??= this.#runIfDue(call).finally(() => {
      this.#running = undefined;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#running;
  }

  async #runIfDue(call: Call): Promise<void> {
    const { engine, jobs, log } = this.services;
    try {
      if (!(await engine.writer.run("isReflectionDue", call))) return;
      const added = await jobs.think(call, { signal: this.#closing.signal });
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
