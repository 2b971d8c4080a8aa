import { sum } from "es-toolkit";
import { countCodePoints, makeExcerpt, type TermWeights, toOneLine } from "../../text/analysis/snippet.ts";
import { type Passage, type SearchResult, toResult } from "../results/passages.ts";

/** Fewer results that can be understood are worth more than many stubs. */
export const minCharsPerResult = 50;
const maxHeadingLength = 80;

/** As many of `matches` as `chars` has room for, with titles and snippets that together fit in it. */
export function fitToChars(
  matches: readonly Passage[],
  weights: TermWeights,
  { chars, longestSnippet }: { chars: number; longestSnippet: number },
): SearchResult[] {
  const wants = matches.slice(0, Math.floor(chars / minCharsPerResult)).map((match, position) => {
    const snippet = Math.min(longestSnippet, countCodePoints(toOneLine(match.text)));
    return { match, position, snippet, whole: snippet + countCodePoints(match.title) };
  });
  const results: SearchResult[] = [];
  let left = chars;
  // The shortest first, so that what they leave of an even share goes to the longer ones.
  for (const [served, { match, position, snippet }] of wants.toSorted((a, b) => a.whole - b.whole).entries()) {
    const share = Math.floor(left / (wants.length - served));
    const title = makeExcerpt(match.title, new Map(), Math.max(share >>> 1, share - snippet));
    const heading = match.heading && makeExcerpt(match.heading, weights, maxHeadingLength);
    const result = toResult({ ...match, title, heading }, weights, Math.min(snippet, share - countCodePoints(title)));
    results[position] = result;
    left -= charsOf([result]);
  }
  return results;
}

export function charsOf(results: readonly SearchResult[]): number {
  return sum(results.map(({ title, snippet }) => countCodePoints(title) + countCodePoints(snippet)));
}
