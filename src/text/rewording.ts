import { functionCharacters } from "./stop-words.ts";
import { fold, termsOfWord, wordsOf } from "./terms.ts";

/** What is left of a statement without its wording. */
export interface Gist {
  readonly terms: ReadonlySet<string>;
  /** Its numbers, whether it forbids, and what it sets something against. A rewording keeps them all. */
  readonly stance: string;
}

const negation = /\b(?:not?|never|cannot|avoid|without|forbidden|disallowed|disabled?)\b|n['’]t\b|[不没别勿禁无]/g;
const contrast =
  /(?:\b(?:instead of|rather than|over|than|from)|, not|而不是|而非|代替|替代)\s*(?:the |an? )?([a-z][\w+#-]*|\p{L})/gu;
/** They add weight to a rule, and no content. */
const emphasis =
  /\b(?:always|must|please|all|every|each|only|ever|really|now|should|needs? to)\b|总是|始终|必须|一律|统一|务必|使(?=用)/g;

export function gistOf(statement: string): Gist {
  const text = fold(statement).toLowerCase();
  const rejected = Array.from(text.matchAll(contrast), (match) => match[1]);
  const rest = text.replace(contrast, " $1");
  const numbers = new Set(text.match(/\d+(?:\.\d+)*/g));
  const terms = wordsOf(rest.replace(negation, " ").replace(emphasis, " "))
    .flatMap((word) => termsOfWord(word.text).parts)
    .filter((term) => !functionCharacters.has(term));
  return { terms: new Set(terms), stance: JSON.stringify([rest.search(negation) >= 0, rejected, [...numbers].sort()]) };
}

export interface Overlap {
  /** Of the two statements' terms together, and of the shorter one's. From 0 to 1. */
  readonly ofBoth: number;
  readonly ofShorter: number;
  readonly shared: number;
}

export function overlapOf(a: Gist, b: Gist): Overlap {
  const shared = [...a.terms].filter((term) => b.terms.has(term)).length;
  return {
    shared,
    ofBoth: (2 * shared) / (a.terms.size + b.terms.size) || 0,
    ofShorter: shared / Math.min(a.terms.size, b.terms.size) || 0,
  };
}

/** By words alone. One word swapped for another may be the whole point, so only a long statement survives that. */
export function isRewording(a: Gist, b: Gist): boolean {
  const { ofBoth, ofShorter } = overlapOf(a, b);
  return a.stance === b.stance && ofBoth >= (ofShorter === 1 ? 0.75 : 0.9);
}
