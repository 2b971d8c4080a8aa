import { fingerprint } from "../../platform/hash.ts";
import { toOneLine } from "./snippet.ts";

/** How many characters of context an excerpt shows on each side. */
const contextLength = 40;

/** Finds an exact phrase in any letter case, even if a line was wrapped or quoted between its words. */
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

  /**
   * Returns the phrase with a little of its line on each side. It uses the last match, which is past any front matter.
   */
  findExcerpt(text: string): string | undefined {
    const match = [...text.matchAll(this.#pattern)].at(-1);
    if (!match) return undefined;
    const before = text.slice(Math.max(0, match.index - contextLength), match.index).replace(/.*\n/s, "");
    const after = text
      .slice(match.index + match[0].length)
      .slice(0, contextLength)
      .replace(/\n.*/s, "");
    return toOneLine(before + match[0] + after).toWellFormed();
  }

  removeMatchingLines(text: string): string {
    let result = "";
    let offset = 0;
    for (const { index, 0: match } of text.matchAll(this.#pattern)) {
      result += text.slice(offset, Math.max(offset, text.lastIndexOf("\n", index) + 1));
      offset = text.indexOf("\n", index + match.length) + 1 || text.length;
    }
    // The lines on either side of a removed line may now form the phrase together.
    return offset === 0 ? text : this.removeMatchingLines(result + text.slice(offset));
  }
}

// A digest recognises a phrase without storing it. It includes the sum of the phrase's character codes, so that a
// rolling sum can rule out nearly every position in a text without hashing.

const normalise = (text: string) => text.toLowerCase().replace(/\s[\s>]*/g, " ");
const hashPhrase = (text: string) => fingerprint(text).slice(0, 16);

/** Returns the phrase's length, character sum and hash, separated by spaces. */
export function digestPhrase(phrase: string): string {
  const text = normalise(phrase.trim());
  const sum = text.split("").reduce((total, unit) => total + unit.charCodeAt(0), 0);
  return `${text.length} ${sum} ${hashPhrase(text)}`;
}

/** Matches as `Phrase` does: in any letter case, and across wrapped or quoted lines. */
export function containsDigestedPhrase(original: string, digest: string): boolean {
  const text = normalise(original);
  const [lengthField, sumField, hash] = digest.split(" ");
  const length = Number(lengthField);
  const sum = Number(sumField);
  let rollingSum = 0;
  for (let end = 1; end <= text.length; end++) {
    rollingSum += text.charCodeAt(end - 1) - (end > length ? text.charCodeAt(end - 1 - length) : 0);
    if (rollingSum === sum && end >= length && hashPhrase(text.slice(end - length, end)) === hash) return true;
  }
  return false;
}
