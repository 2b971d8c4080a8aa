import fc from "fast-check";

/** What any parser may meet. */
const awkward = [
  ...[" ", "\t", "\n", "\r\n", "\r", "\0", "\\", '"', "'", "a", "A", "0", "-", ".", "/", "a ", "a\n", "\u001b["],
  ...["\ufeff", "\u2028", "\u200b", "\u0301", "\ud800", "鉴", "İ", "ﷺ", "👩‍👩‍👧", "__proto__", "constructor", "$&"],
];
const oddValues = [
  ...[null, true, 0, -1, 0.5, 2 ** 31, 2 ** 53, 1e308, "", "__proto__", "constructor", "../..", "\0"],
  ...[[], [null], [[]], {}, { toString: 1 }, [{ toString: 1 }], { length: 2 ** 32 }],
];
/** Stands for nesting that JSON.stringify could not write. */
const abyss = "<nested without end>";
const depth = 20_000;

export const deepened = (json) => json.replaceAll(`"${abyss}"`, "[".repeat(depth) + "]".repeat(depth));

/**
 * Damages valid input by a grammar: `words` of the format, and `pairs` that open and close.
 * One that `grows` also makes one part so long or so deep that only a linear parser gets through it.
 */
export class Mutator {
  /** What was done, for the report. */
  notes = [];
  #numbers;
  #grows;

  constructor(seed, { grows }) {
    [this.#numbers] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1, unbiased: true });
    this.#grows = grows;
  }

  /** Whether the next text will be the overgrown one. */
  get grows() {
    return this.#grows;
  }

  below(bound) {
    return this.#numbers.next().value % bound;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** A choice that the report names. */
  choose(choices) {
    const chosen = this.pick(choices);
    this.notes.push(chosen);
    return chosen;
  }

  text(original, grammar) {
    let text = original;
    for (let edits = this.below(this.#grows ? 2 : 6); edits > 0; edits--) text = this.#edit(text, grammar);
    if (this.#grows) return this.#grow(text, grammar);
    this.notes.push(JSON.stringify(text.slice(0, 400)));
    return text;
  }

  /** A copy with one value somewhere inside it changed, and no other. Pass its JSON through `deepened`. */
  data(value, grammar) {
    if (typeof value === "string" && (this.#grows || this.below(2))) return this.text(value, grammar);
    const keys = value && typeof value === "object" ? Object.keys(value) : [];
    if (keys.length === 0 || this.below(8) === 0) {
      const odd = this.below(8) === 0 ? abyss : this.pick(oddValues);
      this.notes.push(JSON.stringify(odd));
      return structuredClone(odd);
    }
    const [copy, key] = [Array.isArray(value) ? [...value] : { ...value }, this.choose(keys)];
    if (this.below(10) === 0) delete copy[key];
    else copy[key] = this.data(value[key], grammar);
    return copy;
  }

  bytes(original) {
    const bytes = Buffer.from(original);
    // Headers come first, and decide the most.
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
    return this.pick(this.pick([awkward, words, words, pairs.flat()]));
  }

  /** Most often where a line or a word starts or ends, since that is where syntax is. */
  #place(text) {
    const at = this.below(text.length + 1);
    const edge = text.slice(at).search(this.pick([/\n/, /(?<=\n)/, /\b/, /^/]));
    return edge < 0 ? text.length : at + edge;
  }

  #edit(text, grammar) {
    const start = this.#place(text);
    const end = start + this.#place(text.slice(start, start + 80));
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
    const at = this.#place(text);
    const [open, close] = this.pick([
      () => [this.#word(grammar), ""],
      () => [this.pick([" ", " ", "\n", "\r\n", "a", "1"]), ""],
      () => [this.#word(grammar) + this.#word(grammar), ""],
      () => this.pick(grammar.pairs),
    ])();
    const times = Math.ceil((grammar.longest ?? 200_000) / (open + close).length);
    // A word with %d is different each time.
    const opened = open.includes("%d")
      ? Array.from({ length: times }, (_, count) => open.replaceAll("%d", count)).join("")
      : open.repeat(times);
    const [before, last, after] = [text.slice(0, at), this.pick(["", "x", "\nx"]), text.slice(at)];
    const shown = [before.slice(-40), open, close, last + after.slice(0, 20)].map((part) => JSON.stringify(part));
    this.notes.push(`${shown[0]} + ${times} × ${shown[1]}${close && ` … ${shown[2]}`} + ${shown[3]}`);
    return before + opened + close.repeat(times) + last + after;
  }
}
