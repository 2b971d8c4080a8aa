import { asProse, type JsonObject } from "../../json-values.ts";

/**
 * What was typed while the agent worked. An entry that is taken off the queue becomes an ordinary `user` row. One that is removed
 * was given to the model in mid-turn, and is recorded by that removal, by an attachment, or by both in either order.
 */
export class PromptQueue {
  #waiting: { readonly text: string; isAttached?: boolean }[] = [];
  /** Those whose attachment may still come. */
  #removed: string[] = [];
  #wasDequeued = false;

  get isSettled(): boolean {
    return this.#waiting.length + this.#removed.length === 0;
  }

  /** A `queue-operation` row. Returns the text that reached the model by it, unless that is known already. */
  apply({ operation, content, reason }: JsonObject): string | undefined {
    const text = asProse(content);
    if (operation === "enqueue") this.#waiting.push({ text });
    else if (operation === "popAll") this.#waiting = [];
    else if (operation === "dequeue") {
      this.#waiting.shift();
      this.#wasDequeued = true;
    } else if (operation === "remove") {
      // Older versions name neither the entry nor the reason.
      const entry = text ? (this.#take(text) ?? { text }) : this.#waiting.shift();
      if (!entry || entry.isAttached || (reason ?? "absorbed_mid_turn") !== "absorbed_mid_turn") return undefined;
      this.#removed.push(entry.text);
      return entry.text;
    }
    return undefined;
  }

  /** A `queued_command` attachment. Returns its text, unless that is known already. */
  attached(text: string): string | undefined {
    const removed = this.#removed.indexOf(text);
    if (removed >= 0) return void this.#removed.splice(removed, 1);
    const entry = this.#waiting.find((one) => one.text === text && !one.isAttached);
    if (entry) entry.isAttached = true;
    return text;
  }

  /** A prompt in a `user` row. If it did not come off the queue, whatever is still there was lost when the client quit. */
  sent(text: string): void {
    if (this.#wasDequeued) this.#take(text);
    else this.#waiting = [];
    [this.#removed, this.#wasDequeued] = [[], false];
  }

  #take(text: string) {
    const position = this.#waiting.findIndex((one) => one.text === text);
    return position < 0 ? undefined : this.#waiting.splice(position, 1)[0];
  }
}
