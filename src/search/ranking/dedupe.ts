import { stopWords } from "../../text/analysis/language.ts";
import type { TermWeights } from "../../text/analysis/snippet.ts";
import { foldText, splitWords, stem } from "../../text/analysis/terms.ts";
import { dedupeParams } from "../params.ts";
import type { Passage, PipelineRequest, SearchOutcome } from "../types.ts";

/** These words can reverse the meaning of a rule. */
const polarityWord =
  /^(not?|never|always|\w+n['’]t|cannot|allowed|forbidden|enabled|disabled|true|false|[不没别勿禁无])$/;

/** What two passages are compared by. */
interface Shingles {
  /** Each pair of neighbouring words, including those of the title and headings. */
  readonly pairs: ReadonlySet<string>;
  /** The words of the text, without stop words and without numbers that only repeat the item's path or title. */
  readonly words: ReadonlySet<string>;
}

/** Cuts the passages to the limit. With a phase, near-duplicates are dropped first, because an agent pays for each. */
export function dedupe(outcome: SearchOutcome, { phase, limit }: PipelineRequest): SearchOutcome {
  if (!phase) return { ...outcome, passages: outcome.passages.slice(0, limit) };
  const { kept, duplicates } = dropDuplicates(outcome.passages, limit, outcome.termWeights);
  return { ...outcome, passages: kept, duplicates };
}

/** Returns the first `count` passages that do not repeat a better one, and how many duplicates were skipped. */
export function dropDuplicates<T extends Passage>(
  passages: readonly T[],
  count: number,
  queryTerms: TermWeights,
): { kept: T[]; duplicates: number } {
  const kept = new Map<T, Shingles>();
  let duplicates = 0;
  for (const passage of passages) {
    if (kept.size === count) break;
    const shingles = toShingles(passage);
    if ([...kept.values()].some((better) => isDuplicate(shingles, better, queryTerms))) duplicates++;
    else kept.set(passage, shingles);
  }
  return { kept: [...kept.keys()], duplicates };
}

/**
 * Hiding a rule that contradicts a similar one is far worse than showing a repeat, so any real difference keeps both.
 */
function isDuplicate(worse: Shingles, better: Shingles, queryTerms: TermWeights): boolean {
  const sharedPairs = worse.pairs.size - subtract(worse.pairs, better.pairs).length;
  const allPairs = worse.pairs.size + better.pairs.size - sharedPairs;
  if (sharedPairs < dedupeParams.minSimilarity * allPairs) return false;

  const added = subtract(worse.words, better.words);
  const removed = subtract(better.words, worse.words);
  const replacesSeveralWords = Math.min(added.length, removed.length) >= 2;
  const addsQueryTerm = added.some((word) => queryTerms.has(stem(word)));
  const changesPolarityOrNumber = [...added, ...removed].some((word) => polarityWord.test(word) || /\d/.test(word));
  return !replacesSeveralWords && !addsQueryTerm && !changesPolarityOrNumber;
}

function toShingles({ path, title, contextPrefix, text }: Passage): Shingles {
  const allWords = tokenize(`${contextPrefix} ${text}`);
  const serialNumbers = new Set<string>(`${path} ${title}`.match(/\d+/g));
  return {
    pairs: new Set(allWords.map((word, index) => `${word} ${allWords[index + 1] ?? ""}`)),
    words: new Set(tokenize(text).filter((word) => !stopWords.has(word) && !serialNumbers.has(word))),
  };
}

function tokenize(text: string): string[] {
  return splitWords(foldText(text)).flatMap((word) => (word.isUnspaced ? Array.from(word.text) : word.text));
}

function subtract(values: ReadonlySet<string>, others: ReadonlySet<string>): string[] {
  return [...values].filter((value) => !others.has(value));
}
