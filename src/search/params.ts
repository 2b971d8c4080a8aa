export const termParams = {
  part: 1,
  compound: 0.75,
  character: 0.5,
  characterPair: 0.15,
  corrected: 0.7,
  rareNameShare: 0.05,
};
export const keywordParams = {
  k1: 1.5,
  b: 0.75,
  otherChunksShare: 0.25,
  phraseBoost: 1.3,
  phraseDepth: 20,
  namedItemLead: 1.2,
};
export const chatParams = {
  wholeChatShare: 0.5,
  proximityWindow: 100,
  proximityDepth: 10,
  minProximityFactor: 0.5,
  summaryShare: 0.5,
};
export const vectorParams = {
  prefilterFactor: 5,
  hubnessPenalty: 0.3,
  minHitsForHubness: 30,
  leadRank: 10,
  minVectorLead: 0.025,
  minKeywordLead: 0.03,
  crossLanguageWeight: 0.5,
};
export const entityParams = { weight: 0.5, coverageExponent: 3, partMatch: 0.8, prefixMatch: 0.6, maxItems: 200 };
export const linkParams = { weight: 0.1, seeds: 3 };
export const dateParams = { boost: 0.5, nearMiss: 0.5, fadeDays: 14, weight: 0.05, dateOnlyWeight: 4 };
export const fusionParams = {
  k: 100,
  depth: 100,
  minCoverageFactor: 0.25,
  vectorExponent: 1.3,
  minVariantWeight: 0.1,
  keywordChunkPreference: 3,
};
export const boostParams = { knowledge: 1.15, pinned: 1.15, retired: 0.5, named: 2, phase: 1.2, recentDays: 14 };
export const thresholdParams = {
  closenessSlope: 0.38,
  wordsIntercept: 0.12,
  wordsSlope: 0.23,
  maxChunks: 20_000,
  foreignNoise: 1.22,
  queryLengthExponent: 0.45,
  wordsWeight: 0.5,
  topicDepth: 10,
  looseShare: 0.72,
  shareOfBest: 0.52,
  wordsAloneFactor: 2.5,
  wordsAloneCoverage: 0.75,
  entityCoverage: 0.95,
};
export const rerankParams = { depth: 20, passageLength: 500, trustPerLead: 0.03, chatTrust: 0.5, proseExponent: 4 };
export const dedupeParams = { minSimilarity: 0.8, spares: 10 };
export const feedbackParams = {
  signalWeights: { helpful: 1, worked: 1, used: 0, not_helpful: -1, failed: -1, stale: -2, wrong: -2 },
  bandShare: 0.8,
};
export const relatedParams = { links: 2, vector: 1, entities: 1, tags: 0.5, keyword: 0.5 };
