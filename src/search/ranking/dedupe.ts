import { stopWords } from "../../text/analysis/language.ts";
import type { TermWeights } from "../../text/analysis/snippet.ts";
import { foldText, splitWords, stem } from "../../text/analysis/terms.ts";
import type { Passage } from "../results/passages.ts";

/** Of their word pairs, titles included. */
const sameEnough = 0.8;
/** Words that can turn a rule around. */
const polarity = /^(not?|never|always|\w+n['’]t|cannot|allowed|forbidden|enabled|disabled|true|false|[不没别勿禁无])$/;

interface Wording {
  readonly pairs: ReadonlySet<string>;
  /** The words of its text, less any that only repeat its name, such as a serial number. */
  readonly words: ReadonlySet<string>;
}

/** The first `count` matches that do not repeat a better one, and how many repeats were passed over. */
export function dropDuplicates<Found extends Passage>(
  matches: readonly Found[],
  count: number,
  weights: TermWeights,
): { kept: Found[]; duplicates: number } {
  const kept = new Map<Found, Wording>();
  let duplicates = 0;
  for (const match of matches) {
    if (kept.size === count) break;
    const wording = wordingOf(match);
    if ([...kept.values()].some((better) => repeats(wording, better, weights))) duplicates++;
    else kept.set(match, wording);
  }
  return { kept: [...kept.keys()], duplicates };
}

/** Hiding a rule that contradicts its twin is far worse than showing a repeat, so any telling difference keeps both. */
function repeats(later: Wording, better: Wording, weights: TermWeights): boolean {
  const shared = later.pairs.size - onlyIn(later.pairs, better.pairs).length;
  if (shared < sameEnough * (later.pairs.size + better.pairs.size - shared)) return false;
  const [added, removed] = [onlyIn(later.words, better.words), onlyIn(better.words, later.words)];
  return (
    Math.min(added.length, removed.length) < 2 &&
    !added.some((word) => weights.has(stem(word))) &&
    ![...added, ...removed].some((word) => polarity.test(word) || /\d/.test(word))
  );
}

function wordingOf({ path, title, lead, text }: Passage): Wording {
  const split = (written: string) =>
    splitWords(foldText(written)).flatMap((word) => (word.isUnspaced ? Array.from(word.text) : word.text));
  const all = split(`${lead} ${text}`);
  const serials = new Set<string>(`${path} ${title}`.match(/\d+/g));
  return {
    pairs: new Set(all.map((word, index) => `${word} ${all[index + 1] ?? ""}`)),
    words: new Set(split(text).filter((word) => !stopWords.has(word) && !serials.has(word))),
  };
}

function onlyIn(some: ReadonlySet<string>, others: ReadonlySet<string>): string[] {
  return [...some].filter((value) => !others.has(value));
}
