import type { Evidence, Passage } from "../search/types.ts";

// Nobody asks for an automatic recall, so an item needs far more evidence than it does in a search.

export interface RecallRelevance {
  /** The evidence as a multiple of its threshold. An item needs at least 1. */
  readonly margin: number;
  readonly why: string;
}

/**
 * Each threshold is a multiple of what an unrelated item scores by chance. Keywords that the embedding does not confirm
 * need more.
 */
const thresholds = { meaningAndWords: 1.3, wordsWithoutVector: 1.8, wordsAgainstTheModel: 3, wordsWithName: 1.15 };
/** Outside Knowledge the thresholds are this much higher, because old chats are full of similar prompts. */
const outsideKnowledgeFactor = 1.3;
/** An identifier, such as ECONNREFUSED, TS2345, retry_budget, parseOrder or src/a.ts, rarely matches by chance. */
const identifierPattern = /[A-Z]{4}|[a-z][A-Z]|[A-Za-z]\d\d|[A-Za-z\d][_./][A-Za-z]/;
const logLevelPattern = /^(ERROR|FAIL(ED|URE)?|FATAL|WARN(ING)?|INFO|DEBUG|PASS(ED)?|TODO|NOTE)$/;

/** Returns undefined unless the item is clearly relevant to the text. */
export function judgeRelevance(
  match: Passage,
  text: string,
  evidence: Evidence | undefined,
): RecallRelevance | undefined {
  if (!evidence) return undefined;
  const { meaningAndWords, words, wordsAlone, hasVector } = evidence;
  const times = (factor: number) => `${factor.toFixed(1)} times as well as by chance`;
  const name = text
    .match(/\w[\w./-]{3,}\w/g)
    ?.find(
      (word) =>
        identifierPattern.test(word) &&
        !logLevelPattern.test(word) &&
        `${match.contextPrefix} ${match.text}`.includes(word),
    );
  const candidates = [
    {
      margin: meaningAndWords / thresholds.meaningAndWords,
      why: `its meaning and words match ${times(meaningAndWords)}`,
    },
    {
      margin: words / (hasVector ? thresholds.wordsAgainstTheModel : thresholds.wordsWithoutVector),
      why: `its words match ${times(words)}`,
    },
    {
      margin: name ? wordsAlone / thresholds.wordsWithName : 0,
      why: `it names ${name}, and its words match ${times(words)}`,
    },
  ];
  const best = candidates.reduce((best, candidate) => (candidate.margin > best.margin ? candidate : best));
  const margin = best.margin / (match.tier === "knowledge" ? 1 : outsideKnowledgeFactor);
  return margin >= 1 ? { margin, why: best.why } : undefined;
}
