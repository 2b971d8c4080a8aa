import { fold, wordsOf } from "../text/terms.ts";
import type { Match } from "./results.ts";

/** Of their word pairs. High, since `use npm` and `use pnpm` differ in the one word that matters. */
const sameEnough = 0.8;

/** The first `count` matches that do not repeat a better one, and how many repeats were passed over. */
export function distinct<Found extends Match>(
  matches: readonly Found[],
  count: number,
): { kept: Found[]; duplicates: number } {
  const kept: { match: Found; pairs: Set<string> }[] = [];
  let duplicates = 0;
  for (const match of matches) {
    if (kept.length === count) break;
    const pairs = wordPairsOf(match);
    if (kept.some((earlier) => overlap(earlier.pairs, pairs) >= sameEnough)) duplicates++;
    else kept.push({ match, pairs });
  }
  return { kept: kept.map(({ match }) => match), duplicates };
}

function wordPairsOf({ title, text }: Match): Set<string> {
  // A very short text, such as `Yes.`, says what it does only under its title.
  const words = wordsOf(fold(text.length < 20 ? `${title} ${text}` : text)).flatMap((word) =>
    word.isUnspaced ? Array.from(word.text) : word.text,
  );
  return new Set(words.map((word, index) => `${word} ${words[index + 1] ?? ""}`));
}

function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const pair of a) if (b.has(pair)) shared++;
  return shared / (a.size + b.size - shared);
}
