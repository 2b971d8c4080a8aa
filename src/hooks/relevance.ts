import type { Evidence } from "../search/ranking/threshold.ts";
import type { Passage } from "../search/results/passages.ts";

// Nobody asked for a recall, so it takes far more evidence than a search does.

export interface RecallRelevance {
  /** 1 at the bar. */
  readonly margin: number;
  readonly why: string;
}

/** In times what an unrelated item reaches by chance. Words that the model has not borne out need more. */
const bars = { meaningAndWords: 1.3, wordsUnmeasured: 1.8, wordsAgainstTheModel: 3, wordsWithName: 1.15 };
/** Old chats are full of prompts like this one. */
const barOutsideKnowledge = 1.3;
/** Such as ECONNREFUSED, TS2345, retry_budget, parseOrder or src/a.ts: unlike a word, it rarely meets by chance. */
const looksLikeName = /[A-Z]{4}|[a-z][A-Z]|[A-Za-z]\d\d|[A-Za-z\d][_./][A-Za-z]/;
const isShouting = /^(ERROR|FAIL(ED|URE)?|FATAL|WARN(ING)?|INFO|DEBUG|PASS(ED)?|TODO|NOTE)$/;

/** Undefined unless the item is clearly relevant to the text. */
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
      (word) => looksLikeName.test(word) && !isShouting.test(word) && `${match.lead} ${match.text}`.includes(word),
    );
  const best = [
    { margin: meaningAndWords / bars.meaningAndWords, why: `its meaning and words match ${times(meaningAndWords)}` },
    {
      margin: words / (hasVector ? bars.wordsAgainstTheModel : bars.wordsUnmeasured),
      why: `its words match ${times(words)}`,
    },
    {
      margin: name ? wordsAlone / bars.wordsWithName : 0,
      why: `it names ${name}, and its words match ${times(words)}`,
    },
  ].reduce((one, other) => (other.margin > one.margin ? other : one));
  const margin = best.margin / (match.tier === "knowledge" ? 1 : barOutsideKnowledge);
  return margin >= 1 ? { margin, why: best.why } : undefined;
}
