import { functionCharacters } from "./language.ts";
import { analyseWord, foldText, splitWords } from "./terms.ts";

// Tells by words alone whether two statements say the same thing, in English or Chinese.

/** The content of a statement, without its particular wording. */
export interface Gist {
  /** The terms, in order of first occurrence. */
  readonly terms: ReadonlySet<string>;
  /**
   * The statement's numbers, whether it is negated, and what it rejects ("X instead of Y"). A rewording keeps all
   * three.
   */
  readonly stance: string;
  readonly isPassive: boolean;
}

const negation = /\b(?:not?|never|cannot|avoid|without|forbidden|disallowed|disabled?)\b|n['’]t\b|[不没别勿禁无]/g;
const contrast =
  /(?:\b(?:instead of|rather than|over|than|from|to(?<=\bprefer\w* [\w -]{1,30}\w to))|, not|而不是|而非|代替|替代)\s*(?:the |an? )?([a-z][\w+#-]*|\p{L})/gu;
/** These words strengthen a rule without adding content. */
const emphasis =
  /\b(?:always|must|please|all|every|each|full|whole|entire|only|ever|really|now|should|needs? to|make sure)\b|总是|始终|必须|一律|统一|务必|全部|所有|每次|使(?=用)|[之以](?=[前后])/g;
const numberWords = "two three four five six seven eight nine ten".split(" ");

export const hasNegation = (text: string) => text.toLowerCase().search(negation) >= 0;

export function extractGist(statement: string): Gist {
  const text = foldText(statement)
    .toLowerCase()
    .replace(/\b[tfsen][a-z]{2,4}\b/g, (word) =>
      numberWords.includes(word) ? String(numberWords.indexOf(word) + 2) : word,
    );
  const rejected = Array.from(text.matchAll(contrast), (match) => match[1]);
  const rest = text.replace(contrast, " $1");
  const numbers = new Set(text.match(/\d+(?:\.\d+)*/g));
  const terms = splitWords(rest.replace(negation, " ").replace(emphasis, " "))
    .flatMap((word) => analyseWord(word.text).parts)
    .filter((term) => !functionCharacters.has(term))
    // `deploy` and `deployment` would otherwise have different stems.
    .map((term) => term.replace(/i$/, "y"));
  return {
    terms: new Set(terms),
    stance: JSON.stringify([rest.search(negation) >= 0, rejected, [...numbers].sort()]),
    isPassive: /\b(?:is|are|be|was|were) \w+(?:ed|en|pt|lt)\b|被/.test(text),
  };
}

export interface Overlap {
  /** The share of shared terms, from 0 to 1: among both statements' terms, and among the shorter statement's. */
  readonly ofBoth: number;
  readonly ofShorter: number;
  readonly shared: readonly string[];
}

export function measureOverlap(a: Gist, b: Gist): Overlap {
  const shared = [...a.terms].filter((term) => b.terms.has(term));
  return {
    shared,
    ofBoth: (2 * shared.length) / (a.terms.size + b.terms.size) || 0,
    ofShorter: shared.length / Math.min(a.terms.size, b.terms.size) || 0,
  };
}

/** Whether two statements have the same stance, and neither swaps the roles or opposites in the other. */
export function mayAgree(a: Gist, b: Gist): boolean {
  return a.stance === b.stance && !swapsOpposites(a, b) && !(a.isPassive === b.isPassive && swapsRoles(a, b));
}

/** Pairs of Chinese opposites: before and after, on and off, large and small. */
const opposites = ["前后", "后前", "开关", "关开", "大小", "小大"];

/** Each opposite is one character among many, so term overlap alone would miss the swap in a long statement. */
function swapsOpposites(a: Gist, b: Gist): boolean {
  const hasOnly = ({ terms }: Gist, term: string, opposite: string) => terms.has(term) && !terms.has(opposite);
  return opposites.some(([term = "", opposite = ""]) => hasOnly(a, term, opposite) && hasOnly(b, opposite, term));
}

/** Detects "A calls B" against "B calls A". */
function swapsRoles(a: Gist, b: Gist): boolean {
  if (a.terms.size !== b.terms.size || a.terms.size > 20) return false;
  const terms = [...a.terms];
  const other = [...b.terms].join();
  return terms
    .slice(1, -1)
    .some((pivot, index) => [...terms.slice(index + 2), pivot, ...terms.slice(0, index + 1)].join() === other);
}

/** Whether `known` has every term of `text` in the same order, so that `text` adds nothing new. */
export function subsumes(known: Gist, text: Gist): boolean {
  const shared = [...known.terms].filter((term) => text.terms.has(term));
  return known.stance === text.stance && shared.join() === [...text.terms].join();
}

/** Replacing one word may change the whole meaning, so only a long statement can do that and still be a rewording. */
export function isRewording(a: Gist, b: Gist): boolean {
  const { ofBoth, ofShorter } = measureOverlap(a, b);
  return ofBoth >= (ofShorter === 1 ? 0.75 : 0.9) && mayAgree(a, b);
}
