import type { Settings } from "../../config/settings.ts";
import { backOffMs } from "../../platform/debounce.ts";
import { toAmsError } from "../../platform/errors.ts";
import { Mutex } from "../../platform/mutex.ts";
import type { Log } from "../log.ts";
import type { Call } from "../workers/call.ts";
import type { Engine } from "../workers/engine.ts";
import { tryEach } from "./try-each.ts";

const [firstRetryMs, longestRetryMs] = [2000, 60_000];

/** Sends a staging repository's chats and hand-offs to its server, and tries again until the server has them. */
export class Relay {
  problem: string | undefined;
  readonly #turns = new Mutex();
  #next: { call: Call; projects: readonly Settings[] } | undefined;
  #retry: NodeJS.Timeout | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(private readonly services: { engine: Engine; log: Log }) {}

  /** Nothing waits for it: hand-offs on this machine go on while the server is away. */
  cue(call: Call, projects: readonly Settings[]): void {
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
