import { createHash } from "node:crypto";

/** Seeded random choices. Each name has its own sequence, so one actor's pace does not change another's choices. */
export class SeededRandom {
  #draws = 0;

  constructor(seed, name) {
    this.key = `${seed} ${name}`;
  }

  bytes(count) {
    return createHash("shake128", { outputLength: count })
      .update(`${this.key} ${this.#draws++}`)
      .digest();
  }

  below(limit) {
    return this.bytes(6).readUIntBE(0, 6) % Math.max(1, limit);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Yields names for ever, from shuffled decks in which each name appears as often as its weight. */
  *deal(weights) {
    for (;;) {
      const deck = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
      while (deck.length > 0) yield deck.splice(this.below(deck.length), 1)[0];
    }
  }
}
