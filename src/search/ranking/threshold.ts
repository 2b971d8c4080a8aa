// The relevance threshold decides which hits are worth an agent's tokens. Each threshold is the best score that an
// unrelated chunk reaches by chance. That grows with the number of chunks N as the largest of N normal draws does.

import { clamp, sumBy } from "es-toolkit";
import type { EncoderManifest } from "../../embedding/manifest.ts";
import { isForeign } from "../../text/analysis/language.ts";
import type { FilterMask } from "../filters.ts";
import { thresholdParams } from "../params.ts";
import type { ParsedQuery, QueryVariant } from "../query/parse.ts";
import { idf, totalImportance } from "../query/terms.ts";
import { foreignChunks, type Snapshot } from "../reader/snapshot.ts";
import { type FoundBy, foundByRules } from "../schemas.ts";
import type { Evidence, FusedHit, RetrieverName } from "../types.ts";
import { searchSubstrings } from "./substring-fallback.ts";

export interface Ranking {
  /** Every hit, with its evidence. */
  readonly all: readonly FusedHit[];
  /** The hits that pass the threshold. */
  readonly relevant: readonly FusedHit[];
  /** The hits that may be returned. With a phase these are the relevant ones, and without a phase all of them. */
  readonly selected: readonly FusedHit[];
}

export function applyThreshold(
  snapshot: Snapshot,
  hits: readonly FusedHit[],
  { query, mask }: { query: ParsedQuery; mask: FilterMask },
): Ranking {
  const all = scoreEvidence(snapshot, query, hits);

  // If the query names only a period, everything from that period is relevant and comes first.
  const isFoundByDate = ({ votes }: FusedHit) =>
    query.dateMatch?.isDateOnly && votes.some(({ retriever }) => retriever === "date");
  const relevant = [
    ...all.filter(isFoundByDate).map((hit): FusedHit => ({ ...hit, foundBy: "date" })),
    ...keepRelevant(all).filter((hit) => !isFoundByDate(hit)),
  ];

  const substringHits = relevant.length === 0 ? searchSubstrings(snapshot, query, mask) : [];
  if (substringHits.length > 0) return { all, relevant: substringHits, selected: substringHits };
  return { all, relevant, selected: query.phase ? relevant : all };
}

/** Returns the hits whose evidence is enough, in their order, each with the first rule that accepts it. */
export function keepRelevant(hits: readonly FusedHit[]): FusedHit[] {
  const { looseShare, shareOfBest, entityCoverage } = thresholdParams;
  const best = bestEvidence(hits, "meaningAndWords");
  // Once one hit shows that the query is on topic, the others need less evidence.
  const isOnTopic = best >= 1;
  const looseThreshold = Math.max(looseShare, shareOfBest * best);
  const hasStrongWords = bestEvidence(hits, "wordsAlone") >= 1;

  function findRule({ meaning, meaningAndWords, words, wordsAlone, hasVector }: Evidence): FoundBy | undefined {
    if (isOnTopic && meaningAndWords >= looseThreshold) {
      if (meaning >= 1) return "meaning";
      return meaning >= looseShare / 2 ? "loose_meaning" : "keywords";
    }
    const isSupported = hasVector ? isOnTopic && words >= 1 : hasStrongWords && words >= looseShare;
    return wordsAlone >= 1 || isSupported ? "keywords" : undefined;
  }

  return hits.flatMap((hit) => {
    const rules = (hit.evidence ?? []).map(findRule);
    const isNamedEntity = hit.votes.some(
      (vote) => vote.retriever === "entities" && (vote.hit.coverage ?? 0) >= entityCoverage,
    );
    if (isNamedEntity) rules.push("entity");
    const foundBy = foundByRules.find((rule) => rules.includes(rule));
    return foundBy ? [Object.assign({}, hit, { foundBy })] : [];
  });
}

/** Returns the strongest evidence among the first hits. Further down the ranking, strong evidence is an accident. */
export function bestEvidence(hits: readonly FusedHit[], kind: "meaningAndWords" | "wordsAlone"): number {
  const evidence = hits.slice(0, thresholdParams.topicDepth).flatMap((hit) => hit.evidence ?? []);
  return Math.max(0, ...evidence.map((ofVariant) => ofVariant[kind]));
}

/** Returns the hits with their evidence for each variant of the query. */
export function scoreEvidence(snapshot: Snapshot, query: ParsedQuery, hits: readonly FusedHit[]): FusedHit[] {
  const scorers = query.variants.map((variant, index) => createEvidenceScorer(snapshot, query.model, variant, index));
  return hits.map((hit) => Object.assign({}, hit, { evidence: scorers.map((score) => score(hit)) }));
}

function createEvidenceScorer(
  snapshot: Snapshot,
  model: EncoderManifest | undefined,
  { text, terms, vector }: QueryVariant,
  variantIndex: number,
): (hit: FusedHit) => Evidence {
  const params = thresholdParams;
  // A word that no chunk has counts like one that a single chunk has. In a memory of three notes it would count double.
  const maxIdf = idf(snapshot, 1);
  const importance = totalImportance(terms);
  const cappedImportance = sumBy(terms, (term) => term.importance * (term.frequency ? 1 : maxIdf / idf(snapshot, 0)));
  // A long query needs a smaller share of its words to match.
  const lengthFactor = (cappedImportance / maxIdf) ** params.queryLengthExponent;
  const foreign = snapshot.cached(foreignChunks);
  const isQueryForeign = isForeign(text);
  const sharedLanguage = isQueryForeign ? "foreign" : "english";
  const chanceLevels = snapshot.cached(measureChanceLevels);

  return ({ item, votes, boosts, chunk = 0 }) => {
    const hitFrom = (name: RetrieverName) =>
      votes.find(({ retriever, variant }) => retriever === name && variant === variantIndex)?.hit;
    const chanceLevel = chanceLevels[snapshot.isKnowledge[item] ?? 0] ?? 0;
    const languages = foreign.has(chunk) === isQueryForeign ? sharedLanguage : "across";
    const wordNoise = languages === "foreign" ? params.foreignNoise : 1;
    const closenessThreshold = params.closenessSlope * chanceLevel * (model?.calibration.noise[languages] ?? 1);
    const wordThreshold = (params.wordsIntercept + params.wordsSlope * chanceLevel) * wordNoise;

    const closeness = hitFrom("vector")?.closeness ?? 0;
    const coverage = Math.min(1, ((hitFrom("keyword")?.coverage ?? 0) * importance) / cappedImportance || 0);
    const wordScore = coverage * lengthFactor;
    const words = wordScore / wordThreshold;
    const hasVector = vector !== undefined && !boosts.awaiting_vector;
    return {
      meaning: closeness / closenessThreshold,
      meaningAndWords: hasVector ? (closeness + params.wordsWeight * wordScore) / closenessThreshold : 0,
      words,
      wordsAlone: Math.max(
        words / (hasVector ? params.wordsAloneFactor : 1),
        coverage / (params.wordsAloneCoverage * wordNoise),
        boosts.named ? 1 : 0,
      ),
      hasVector,
    };
  };
}

/**
 * Returns √(ln N) for the other tiers and then for Knowledge. Knowledge counts only its own chunks, so that any number
 * of chats cannot raise the threshold for a few notes.
 */
function measureChanceLevels({ itemOfChunk, isKnowledge, chunkCount }: Snapshot): number[] {
  const knowledgeChunks = itemOfChunk.reduce((count, item) => count + (isKnowledge[item] ?? 0), 0);
  return [chunkCount, knowledgeChunks].map((count) => Math.sqrt(Math.log(clamp(count, 3, thresholdParams.maxChunks))));
}
