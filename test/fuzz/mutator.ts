import fc from "fast-check";

/** Text that tends to trip up any parser. */
const commonTokens = [
  ...[" ", "\t", "\n", "\r\n", "\r", "\0", "\\", '"', "'", "a", "A", "0", "-", ".", "/", "a ", "a\n", "\u001b["],
  ...["\ufeff", "\u2028", "\u200b", "\u0301", "\ud800", "鉴", "İ", "ﷺ", "👩‍👩‍👧", "__proto__", "constructor", "$&"],
];
const oddValues = [
  ...[null, true, 0, -1, 0.5, 2 ** 31, 2 ** 53, 1e308, "", "__proto__", "constructor", "../..", "\0"],
  ...[[], [null], [[]], {}, { toString: 1 }, [{ toString: 1 }], { length: 2 ** 32 }],
];
/** A placeholder for nesting that is too deep for JSON.stringify to write. */
const deepNesting = "<nested without end>";
const depth = 20_000;

export const expandDeepNesting = (json) => json.replaceAll(`"${deepNesting}"`, "[".repeat(depth) + "]".repeat(depth));

/**
 * Mutates valid input with a grammar: the format's `words`, and `pairs` that open and close. If `grows` is set, it also
 * makes one part so long or so deep that only a linear-time parser gets through it.
 */
export class Mutator {
  /** Descriptions of the mutations, for the report. */
  notes = [];
  #numbers;
  #grows;

  constructor(seed, { grows }) {
    [this.#numbers] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1, unbiased: true });
    this.#grows = grows;
  }

  /** True if the next text will be made oversized. */
  get grows() {
    return this.#grows;
  }

  below(bound) {
    return this.#numbers.next().value % bound;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Like `pick`, but records the choice in the report. */
  choose(choices) {
    const choice = this.pick(choices);
    this.notes.push(choice);
    return choice;
  }

  text(original, grammar) {
    let text = original;
    for (let edits = this.below(this.#grows ? 2 : 6); edits > 0; edits--) text = this.#edit(text, grammar);
    if (this.#grows) return this.#grow(text, grammar);
    this.notes.push(JSON.stringify(text.slice(0, 400)));
    return text;
  }

  /** Returns a copy with exactly one nested value changed. Pass its JSON through `expandDeepNesting`. */
  data(value, grammar) {
    if (typeof value === "string" && (this.#grows || this.below(2))) return this.text(value, grammar);
    const keys = value && typeof value === "object" ? Object.keys(value) : [];
    if (keys.length === 0 || this.below(8) === 0) {
      const odd = this.below(8) === 0 ? deepNesting : this.pick(oddValues);
      this.notes.push(JSON.stringify(odd));
      return structuredClone(odd);
    }
    const copy = Array.isArray(value) ? [...value] : { ...value };
    const key = this.choose(keys);
    if (this.below(10) === 0) delete copy[key];
    else copy[key] = this.data(value[key], grammar);
    return copy;
  }

  bytes(original) {
    const bytes = Buffer.from(original);
    // Bytes near the start are favoured, because a header affects the most.
    const at = this.below(Math.min(bytes.length, this.pick([16, 256, bytes.length])) || 1);
    if (this.below(4) === 0) {
      this.notes.push(`cut at byte ${at}`);
      return bytes.subarray(0, at);
    }
    bytes[at] = this.pick([0, 0x7f, 0x80, 0xff, this.below(256)]);
    this.notes.push(`byte ${at} is ${bytes[at]}`);
    return bytes;
  }

  #word({ words, pairs }) {
    return this.pick(this.pick([commonTokens, words, words, pairs.flat()]));
  }

  /** Picks a position, usually at the edge of a line or a word, because that is where syntax is. */
  #position(text) {
    const at = this.below(text.length + 1);
    const edge = text.slice(at).search(this.pick([/\n/, /(?<=\n)/, /\b/, /^/]));
    return edge < 0 ? text.length : at + edge;
  }

  #edit(text, grammar) {
    const start = this.#position(text);
    const end = start + this.#position(text.slice(start, start + 80));
    const [before, part, after] = [text.slice(0, start), text.slice(start, end), text.slice(end)];
    const [open, close] = this.pick(grammar.pairs);
    return this.pick([
      () => before + this.#word(grammar) + part + after,
      () => before + this.#word(grammar) + after,
      () => before + open + part + close + after,
      () => before + part + part + after,
      () => before + after + part,
      () => before + after,
      () => (this.below(3) ? text : before),
    ])();
  }

  #grow(text, grammar) {
    this.#grows = false;
    const at = this.#position(text);
    const [open, close] = this.pick([
      () => [this.#word(grammar), ""],
      () => [this.pick([" ", " ", "\n", "\r\n", "a", "1"]), ""],
      () => [this.#word(grammar) + this.#word(grammar), ""],
      () => this.pick(grammar.pairs),
    ])();
    const times = Math.ceil((grammar.maxLength ?? 200_000) / (open + close).length);
    // Each repetition replaces %d with a different number.
    const opened = open.includes("%d")
      ? Array.from({ length: times }, (_, count) => open.replaceAll("%d", count)).join("")
      : open.repeat(times);
    const before = text.slice(0, at);
    const last = this.pick(["", "x", "\nx"]);
    const after = text.slice(at);
    const excerpts = [before.slice(-40), open, close, last + after.slice(0, 20)].map((part) => JSON.stringify(part));
    this.notes.push(`${excerpts[0]} + ${times} × ${excerpts[1]}${close && ` … ${excerpts[2]}`} + ${excerpts[3]}`);
    return before + opened + close.repeat(times) + last + after;
  }
}
