import { functionCharacters } from "./language.ts";
import { analyseWord, foldText, splitWords } from "./terms.ts";

/** What is left of a statement without its wording. */
export interface Gist {
  /** In the order that they first come. */
  readonly terms: ReadonlySet<string>;
  /** Its numbers, whether it forbids, and what it sets something against. A rewording keeps them all. */
  readonly stance: string;
  readonly isPassive: boolean;
}

const negation = /\b(?:not?|never|cannot|avoid|without|forbidden|disallowed|disabled?)\b|n['’]t\b|[不没别勿禁无]/g;
const contrast =
  /(?:\b(?:instead of|rather than|over|than|from|to(?<=\bprefer\w* [\w -]{1,30}\w to))|, not|而不是|而非|代替|替代)\s*(?:the |an? )?([a-z][\w+#-]*|\p{L})/gu;
/** They add weight to a rule, and no content. */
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
    .map((term) => term.replace(/i$/, "y")); // `deploy` and `deployment` have different stems
  return {
    terms: new Set(terms),
    stance: JSON.stringify([rest.search(negation) >= 0, rejected, [...numbers].sort()]),
    isPassive: /\b(?:is|are|be|was|were) \w+(?:ed|en|pt|lt)\b|被/.test(text),
  };
}

export interface Overlap {
  /** Of the two statements' terms together, and of the shorter one's. From 0 to 1. */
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

/** Whether nothing in their form sets them against each other. */
export function mayAgree(a: Gist, b: Gist): boolean {
  return a.stance === b.stance && !isSwapped(a, b) && !(a.isPassive === b.isPassive && isReversed(a, b));
}

/** In Chinese each is one character of many, so a long statement would survive the swap. */
function isSwapped(a: Gist, b: Gist): boolean {
  const hasOnly = ({ terms }: Gist, one: string, other: string) => terms.has(one) && !terms.has(other);
  return ["前后", "后前", "开关", "关开", "大小", "小大"].some(
    ([one = "", other = ""]) => hasOnly(a, one, other) && hasOnly(b, other, one),
  );
}

/** "A calls B" and "B calls A". */
function isReversed(a: Gist, b: Gist): boolean {
  if (a.terms.size !== b.terms.size || a.terms.size > 20) return false;
  const [terms, other] = [[...a.terms], [...b.terms].join()];
  return terms
    .slice(1, -1)
    .some((pivot, index) => [...terms.slice(index + 2), pivot, ...terms.slice(0, index + 1)].join() === other);
}

/** Whether `known` has every term of `text` in the same order, so that `text` can be no news. */
export function subsumes(known: Gist, text: Gist): boolean {
  const shared = [...known.terms].filter((term) => text.terms.has(term));
  return known.stance === text.stance && shared.join() === [...text.terms].join();
}

/** By words alone. One word swapped for another may be the whole point, so only a long statement survives that. */
export function isRewording(a: Gist, b: Gist): boolean {
  const { ofBoth, ofShorter } = measureOverlap(a, b);
  return ofBoth >= (ofShorter === 1 ? 0.75 : 0.9) && mayAgree(a, b);
}
