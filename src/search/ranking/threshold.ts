import { sum } from "es-toolkit";
import { isForeign } from "../../text/analysis/language.ts";
import type { ParsedQuery, QueryVariant } from "../query/parse.ts";
import { rarityOf } from "../query/terms.ts";
import { foreignChunks, type Snapshot } from "../reader/snapshot.ts";
import type { Ranked } from "./boosts.ts";

// What is relevant enough to be paid for. Each bar is the best that an unrelated chunk does by chance,
// which grows with the number of chunks as the largest of N normal draws does.

export const steps = ["meaning", "loose_meaning", "keywords", "entity", "date", "substring"] as const;
export type Step = (typeof steps)[number];

/** Whether a query is on topic is judged by its first candidates. Further down, a high score is an accident. */
const leaders = 10;
/** Past this many chunks, a higher bar would cost more answers than it stops accidents. */
const maxChunks = 20_000;
const closenessByChance = (spread: number) => 0.38 * spread;
const wordsByChance = (spread: number) => 0.12 + 0.23 * spread;
/** Two texts in a language other than English share more terms by chance: each character is one. */
const foreignNoise = 1.22;
/** What a unit of word evidence is worth in closeness. */
const wordsInCloseness = 0.5;
/** Once the query is known to be on topic, an item needs this share of its bar, and this share of the best. */
const [looseShare, shareOfBest] = [0.72, 0.52];
/** Words that the model does not bear out must clear their bar this many times over, or be this much of the query. */
const [timesOver, mostOfTheQuery] = [2.5, 0.75];

/** A query that is this much names is answered by whatever is about them. */
const onlyNames = 0.95;

/** The evidence for one item under one wording. Each number is 1 at its bar. */
export interface Evidence {
  readonly meaning: number;
  readonly meaningAndWords: number;
  readonly words: number;
  /** Against the bar for words that nothing else bears out. */
  readonly wordsAlone: number;
  /** Whether the model had a say. */
  readonly hasVector: boolean;
}

export interface Weighed {
  readonly ranked: Ranked;
  /** For each wording. */
  readonly evidence: readonly Evidence[];
}

export function scoreEvidence(snapshot: Snapshot, question: ParsedQuery, candidates: readonly Ranked[]): Weighed[] {
  const scales = question.variants.map((wording, index) => scaleOf(snapshot, question, wording, index));
  return candidates.map((ranked) => ({ ranked, evidence: scales.map((scale) => scale(ranked)) }));
}

/** The relevant candidates, in their order, each with the first step that accepts it. */
export function applyFloor(weighed: readonly Weighed[]): { ranked: Ranked; step: Step }[] {
  const best = bestOf(weighed, "meaningAndWords");
  const isOnTopic = best >= 1;
  const loose = Math.max(looseShare, shareOfBest * best);
  const hasStrongWords = bestOf(weighed, "wordsAlone") >= 1;

  function stepOf({ meaning, meaningAndWords, words, wordsAlone, hasVector }: Evidence): Step | undefined {
    if (isOnTopic && meaningAndWords >= loose) {
      return meaning >= 1 ? "meaning" : meaning >= looseShare / 2 ? "loose_meaning" : "keywords";
    }
    const backsAnAnswer = hasVector ? isOnTopic && words >= 1 : hasStrongWords && words >= looseShare;
    return wordsAlone >= 1 || backsAnAnswer ? "keywords" : undefined;
  }

  return weighed.flatMap(({ ranked, evidence }) => {
    const accepted = evidence.map(stepOf);
    const isNamed = ranked.votes.some(({ stream, hit }) => stream === "entities" && (hit.coverage ?? 0) >= onlyNames);
    const step = steps.find((earliest) => accepted.includes(earliest)) ?? (isNamed && "entity");
    return step ? [{ ranked, step }] : [];
  });
}

export function bestOf(weighed: readonly Weighed[], kind: "meaningAndWords" | "wordsAlone"): number {
  return weighed
    .slice(0, leaders)
    .reduce((best, { evidence }) => Math.max(best, ...evidence.map((each) => each[kind])), 0);
}

function scaleOf(snapshot: Snapshot, { model }: ParsedQuery, { text, terms, vector }: QueryVariant, index: number) {
  // A word that the memory lacks counts as one that a single chunk has; in three notes it would count double.
  const unique = rarityOf(snapshot, 1);
  const whole = sum(terms.map(({ importance }) => importance));
  const capped = sum(
    terms.map(({ importance, frequency }) => importance * (frequency ? 1 : unique / rarityOf(snapshot, 0))),
  );
  // A long query needs a smaller share of its words.
  const lengthFactor = (capped / unique) ** 0.45;
  const [foreign, asksInForeign] = [snapshot.cached(foreignChunks), isForeign(text)];
  const spreads = snapshot.cached(spreadOfTiers);

  return ({ item, votes, lifts, chunk = 0 }: Ranked): Evidence => {
    const hitOf = (name: string) => votes.find(({ stream, wording }) => stream === name && wording === index)?.hit;
    const spread = spreads[snapshot.isKnowledge[item] ?? 0] ?? 0;
    const languages = foreign.has(chunk) !== asksInForeign ? "across" : asksInForeign ? "foreign" : "english";
    const noise = languages === "foreign" ? foreignNoise : 1;
    const bar = closenessByChance(spread) * (model?.calibration.noise[languages] ?? 1);
    const closeness = hitOf("vector")?.closeness ?? 0;
    const coverage = Math.min(1, ((hitOf("keyword")?.coverage ?? 0) * whole) / capped || 0);
    const words = coverage * lengthFactor;
    const overChance = words / (wordsByChance(spread) * noise);
    const wasMeasured = vector !== undefined && !lifts.awaiting_vector;
    return {
      meaning: closeness / bar,
      meaningAndWords: wasMeasured ? (closeness + wordsInCloseness * words) / bar : 0,
      words: overChance,
      wordsAlone: Math.max(
        overChance / (wasMeasured ? timesOver : 1),
        coverage / (mostOfTheQuery * noise),
        lifts.named ? 1 : 0,
      ),
      hasVector: wasMeasured,
    };
  };
}

/** For the rest, then for Knowledge, which counts only itself: any number of chats must not raise the bar for a few notes. */
function spreadOfTiers({ itemOfChunk, isKnowledge, chunkCount }: Snapshot): number[] {
  const inKnowledge = itemOfChunk.reduce((count, item) => count + (isKnowledge[item] ?? 0), 0);
  return [chunkCount, inKnowledge].map((count) => Math.sqrt(Math.log(Math.min(maxChunks, Math.max(3, count)))));
}
