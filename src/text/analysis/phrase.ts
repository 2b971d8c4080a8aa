import { fingerprint } from "../../platform/hash.ts";
import { toOneLine } from "./snippet.ts";

const around = 40;

/** Words to look for as they were typed, in any case, and wherever a line was wrapped or quoted between them. */
export class Phrase {
  readonly #pattern: RegExp;

  constructor(text: string) {
    const words = text.trim().split(/\s+/);
    this.#pattern = new RegExp(
      words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("\\s[\\s>]*"),
      "giu",
    );
  }

  isIn(text: string): boolean {
    return text.search(this.#pattern) >= 0;
  }

  /** Its last place, which is past any front matter, with a little of its line on each side. */
  findExcerpt(text: string): string | undefined {
    const match = [...text.matchAll(this.#pattern)].at(-1);
    if (!match) return undefined;
    const before = text.slice(Math.max(0, match.index - around), match.index).replace(/.*\n/s, "");
    const after = text
      .slice(match.index + match[0].length)
      .slice(0, around)
      .replace(/\n.*/s, "");
    return toOneLine(before + match[0] + after).toWellFormed();
  }

  removeMatchingLines(text: string): string {
    let [kept, done] = ["", 0];
    for (const { index, 0: found } of text.matchAll(this.#pattern)) {
      kept += text.slice(done, Math.max(done, text.lastIndexOf("\n", index) + 1));
      done = text.indexOf("\n", index + found.length) + 1 || text.length;
    }
    // The lines on either side of a gap may now say it between them.
    return done === 0 ? text : this.removeMatchingLines(kept + text.slice(done));
  }
}

// Knows a phrase again without keeping it. The sum of its characters spares hashing at nearly every place of a text.

const folded = (text: string) => text.toLowerCase().replace(/\s[\s>]*/g, " ");
const hashOf = (text: string) => fingerprint(text).slice(0, 16);

/** Its length, its sum and its hash. */
export function digestPhrase(phrase: string): string {
  const text = folded(phrase.trim());
  const sum = text.split("").reduce((total, unit) => total + unit.charCodeAt(0), 0);
  return `${text.length} ${sum} ${hashOf(text)}`;
}

/** In any case, and wherever a line was wrapped or quoted, as `Phrase` finds it. */
export function containsDigestedPhrase(written: string, digest: string): boolean {
  const [text, fields] = [folded(written), digest.split(" ")];
  const [length, sum, hash] = [Number(fields[0]), Number(fields[1]), fields[2]];
  let running = 0;
  for (let end = 1; end <= text.length; end++) {
    running += text.charCodeAt(end - 1) - (end > length ? text.charCodeAt(end - 1 - length) : 0);
    if (running === sum && end >= length && hashOf(text.slice(end - length, end)) === hash) return true;
  }
  return false;
}
