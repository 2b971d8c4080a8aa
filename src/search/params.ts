// Every constant that affects ranking, with the evidence for it. docs/internals/benchmarks.md describes the data sets.
//
// "Suite" figures are nDCG@10 on the built-in suite's 130 English queries, with one constant changed at a time. With
// these values it scores .807. A difference of under .01 there is a query or two, so check the public sets as well.
// "Unmeasured" means that no figure for that value alone is on record. It is held only by the tests and gates named.
// The gates are in bench/gates: ranking.json holds everything, and public.json and chats.json hold the public sets.

/** The weight of each kind of query term. */
export const termParams = {
  part: 1,
  /** The joined form of an identifier repeats what its parts have said. Suite: .808 at 0. */
  compound: 0.75,
  /**
   * A character of an unspaced script is about half a word, and a pair repeats its characters. On CapRetrieval, keyword
   * search scored .658 with pairs alone and .767 with both. The two weights themselves are unmeasured.
   */
  character: 0.5,
  characterPair: 0.15,
  /** A word whose spelling was corrected. Suite: .798 at 0. */
  corrected: 0.7,
  /** A word in more than this share of the chunks, such as `API`, is not a rare name. Unmeasured: languages.test.ts. */
  rareNameShare: 0.05,
};

/** Keyword search as a whole scores .685 on the suite and .706 on SciFact, where plain FTS5 scores .665 and .668. */
export const keywordParams = {
  /** BM25's term saturation and length normalisation. Both are conventional values. */
  k1: 1.5,
  b: 0.75,
  /** How much a term counts if it is in a note but not in its best chunk. Suite: .814 at 0, but its notes are short. */
  otherChunksShare: 0.25,
  /** For a hit among the first `phraseDepth` that has the query word for word. Suite: no change at 1. */
  phraseBoost: 1.3,
  phraseDepth: 20,
  /** An item that the query names scores this many times the best other hit. Unmeasured: keywords.test.ts. */
  namedItemLead: 1.2,
};

/** These were tuned together on LoCoMo, where keyword search puts the right chat first for 76% of the questions. */
export const chatParams = {
  /**
   * The share of a chat's score that comes from the chat as one document. The rest comes from its best exchange.
   * In a prototype, adding the best turn to the whole chat raised hit@1 from 68.8% to 73.4%.
   */
  wholeChatShare: 0.5,
  /** The first `proximityDepth` chats score more if the query's words lie within this many characters. */
  proximityWindow: 100,
  proximityDepth: 10,
  /** A chat with no proximity keeps this share of its score. */
  minProximityFactor: 0.5,
  /** A summary repeats its chat's words, so it is shown only if it scores twice as much. Unmeasured: chats.test.ts. */
  summaryShare: 0.5,
};

export const vectorParams = {
  /** The prefilter keeps this many vectors for each hit. Among 50,588 vectors, it keeps 98.3% of the exact top ten. */
  prefilterFactor: 5,
  /** The share of a hit's closeness to the other hits that is subtracted from its score. Suite: .804 at 0. */
  hubnessPenalty: 0.3,
  /** Fewer hits than this say nothing about what is common. Unmeasured. */
  minHitsForHubness: 30,
  /**
   * Vectors are weighed against keywords by how far each list's first hit leads the hit at this rank. In a prototype,
   * a weight for each query beat a fixed one: .573 to .524 on CoSQA, and .820 to .778 on XQuAD. The rank and the two
   * minimum leads, which bound the weight, are unmeasured.
   */
  leadRank: 10,
  minVectorLead: 0.025,
  minKeywordLead: 0.03,
  /** The most extra weight for a hit in another language. Unmeasured: the gate `cross_language.hybrid.ndcg10`. */
  crossLanguageWeight: 0.5,
};

export const entityParams = {
  /** The list's share of the earlier lists' weight, when names are the whole query. Suite: no change at 0. */
  weight: 0.5,
  /**
   * The weight falls quickly as names become less of the query. On long questions it cost a little and gained nothing.
   */
  coverageExponent: 3,
  /** The strength of matching a part of a compound name, or the start of a name. Unmeasured: entities.test.ts. */
  partMatch: 0.8,
  prefixMatch: 0.6,
  /** A name that more items have is a general subject, which keywords rank better. Unmeasured. */
  maxItems: 200,
};

export const linkParams = {
  /** The list's share of the earlier lists' weight. Suite: .801 at 0. */
  weight: 0.1,
  /** How many of the best hits have their links followed. Unmeasured. */
  seeds: 3,
};

/**
 * In a prototype, making a chat's date searchable raised hit@1 on LoCoMo from 64.9% to 68.8%. These values are
 * unmeasured.
 */
export const dateParams = {
  /** A chunk inside the period gains this share of its keyword score, and then of its fused score. */
  boost: 0.5,
  /** People misremember dates, so a chunk just outside gets this share of the boost, fading to none over `fadeDays`. */
  nearMiss: 0.5,
  fadeDays: 14,
  /** The date list's share of the earlier lists' weight, and the same when the query names nothing but a period. */
  weight: 0.05,
  dateOnlyWeight: 4,
};

/** In a prototype, plain RRF lost to keywords alone: .416 to .453 on LoCoMo, and .734 to .767 on CapRetrieval. */
export const fusionParams = {
  /** RRF's constant. Suite: .809 at the conventional 60. */
  k: 100,
  /**
   * How many hits each retriever returns for each tier. The score at this depth stands for an unrelated item's.
   * Scaling votes by their scores, with vectors at a weight of 0.7, raised those two figures to .483 and .819.
   */
  depth: 100,
  /** What is left of a vote when its hit covers none of the query. Suite: .784 at 1. */
  minCoverageFactor: 0.25,
  /**
   * Cosines fall off more gently than keyword scores do, so their prominence is raised to this power. Suite: .803 at 1.
   */
  vectorExponent: 1.3,
  /** The least that a query variant counts. Unmeasured: the gate `english_wordings.together.hit_rate`. */
  minVariantWeight: 0.1,
  /** A result shows its keyword hit's chunk unless another vote is this many times larger. Unmeasured. */
  keywordChunkPreference: 3,
};

/** Boosts are product rules rather than tuned values. A small one wins a close call, and loses to a better match. */
export const boostParams = {
  /** Approved Knowledge beats a chat that matches equally. Suite: .816 at 1, so this rule costs a little there. */
  knowledge: 1.15,
  /** Unmeasured. */
  pinned: 1.15,
  /** For an item that is superseded or deprecated. Suite: .809 at 1. */
  outdated: 0.5,
  /** For an item whose title, alias, path or id is the query. Suite: no change at 1. */
  named: 2,
  /**
   * For a kind of item that the phase favours. The suite's phases find an answer for 112 queries, with it or without.
   */
  phase: 1.2,
  /** A chat or record of this age counts as the kind `recent`. */
  recentDays: 14,
};

/**
 * These were fitted together on the public sets and on memories of three notes, with each model's `calibration`. With
 * the English model, those sets refuse 97.3% or more of queries from other fields, and lose at most 1.4% of answers. On
 * the suite, the phases answer 112 of 130 queries and refuse 57 of 60 unrelated ones, written below as 112/57.
 */
export const thresholdParams = {
  /** By chance, closeness reaches this times √(ln N) among N chunks. Suite: 116/54 at 0.33, and 109/58 at 0.43. */
  closenessSlope: 0.38,
  /** By chance, the word score reaches the intercept plus the slope times √(ln N). */
  wordsIntercept: 0.12,
  wordsSlope: 0.23,
  /** N stops here, because a higher threshold would lose more answers than it stops accidents. */
  maxChunks: 20_000,
  /** Two texts that are not in English share more terms by chance, because each character may be a term. */
  foreignNoise: 1.22,
  /** The word score is the coverage times the query's length to this power. */
  queryLengthExponent: 0.45,
  /** What the word score is worth in closeness. Suite: 105/59 at 0. */
  wordsWeight: 0.5,
  /** This many of the first hits decide whether the query is on topic. */
  topicDepth: 10,
  /** If it is, a hit needs only this share of the threshold. Suite: 111/57 at 1. */
  looseShare: 0.72,
  /** Such a hit also needs this share of the best hit's evidence. */
  shareOfBest: 0.52,
  /**
   * Words that the vectors do not support must pass their threshold by this factor, or cover this much of the query.
   */
  wordsAloneFactor: 2.5,
  wordsAloneCoverage: 0.75,
  /** If entity names are this much of the query, any item that has them is relevant. */
  entityCoverage: 0.95,
};

/**
 * Used alone, the cross-encoder loses .05 of nDCG on bug titles and .12 on code, so it only adjusts the fused scores.
 * With these values it raises LoCoMo's turns from .493 to .570, and changes those two sets by .005 at most.
 */
export const rerankParams = {
  /** How many passages it reads. Twenty took 100 to 270 ms in a prototype. */
  depth: 20,
  /** Its time grows with the text, so it reads only this many characters around the query's words. */
  passageLength: 500,
  /**
   * What a unit of logit is worth in the logarithm of a score, for each unit by which the best logit leads the tenth.
   */
  trustPerLead: 0.03,
  /** It sees only a little of a chat, so it is trusted less there. It raises LoCoMo's hit@1 from 78.4% to 80.1%. */
  chatTrust: 0.5,
  /** Trust is multiplied by the share of the text that is prose, to this power. */
  proseExponent: 4,
};

/** Unmeasured: phases.test.ts. */
export const dedupeParams = {
  /** Two passages may be duplicates if they share this much of their word pairs (Jaccard similarity). */
  minSimilarity: 0.8,
  /** How many extra passages are read to replace duplicates. */
  spares: 10,
};

/** Unmeasured, because the benchmarks have no ratings. The feedback tests hold these. */
export const feedbackParams = {
  /** That an item was used says nothing about whether it was useful. */
  signalWeights: { helpful: 1, worked: 1, used: 0, not_helpful: -1, failed: -1, stale: -2, wrong: -2 },
  /** Results that have this share of a result's score are about as relevant as it is. */
  bandShare: 0.8,
};

/** The weight of each list in `ams related`. Unmeasured: browse.test.ts. */
export const relatedParams = { links: 2, vector: 1, entities: 1, tags: 0.5, keyword: 0.5 };
