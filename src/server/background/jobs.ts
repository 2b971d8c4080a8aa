import { availableParallelism } from "node:os";
import type { Projects } from "../../importing/chats/destinations.ts";
import type { IndexReport } from "../../indexing/update.ts";
import { Mutex } from "../../platform/mutex.ts";
import type { Monitor } from "../../platform/progress.ts";
import { runBulk } from "../workers/bulk.ts";
import type { Call } from "../workers/call.ts";

/** After this, a memory's pass two goes to the back of the queue. */
const turnMs = 10 * 60_000;

/** The machine's bulk work: one job of each kind at a time, so that hours of embedding hold up no keywords. */
export class Jobs {
  readonly #passOne = new Mutex();
  readonly #imports = new Mutex();
  readonly #passTwo = new Mutex();
  readonly #thinking = new Mutex();
  /** Half the cores, and a bound on memory: nobody asked for this work. */
  readonly #workers = Math.min(4, Math.ceil(availableParallelism() / 2));

  read(call: Call, monitor: Monitor): Promise<IndexReport> {
    return this.#passOne.run(() => runBulk({ name: "index", call, input: { embed: false } }, monitor));
  }

  importChats(call: Call, projects: Projects, monitor: Monitor) {
    return this.#imports.run(() => runBulk({ name: "importChats", call, input: { projects } }, monitor));
  }

  think(call: Call, monitor: Monitor): Promise<number> {
    return this.#thinking.run(() => runBulk({ name: "think", call, input: {} }, monitor));
  }

  /** Undefined if its turn ran out. */
  embed(call: Call, monitor: Monitor & { signal: AbortSignal }): Promise<IndexReport | undefined> {
    return this.#passTwo.run(async () => {
      const turn = new AbortController();
      let timer: NodeJS.Timeout | undefined;
      const progress: Monitor["progress"] = (step) => {
        // The model's download does not count, or a slow line would never finish it.
        if (step.unit === "chunks") timer ??= setTimeout(() => turn.abort(), turnMs);
        monitor.progress?.(step);
      };
      try {
        const signal = AbortSignal.any([monitor.signal, turn.signal]);
        return await runBulk(
          { name: "index", call, input: { workers: this.#workers, givesWay: true } },
          { ...monitor, signal, progress },
        );
      } catch (error) {
        if (turn.signal.aborted) return undefined;
        throw error;
      } finally {
        clearTimeout(timer);
      }
    });
  }
}
