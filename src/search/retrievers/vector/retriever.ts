import { calibrateCosine, type EncoderManifest } from "../../../embedding/manifest.ts";
import { dot } from "../../../embedding/vectors.ts";
import { selectValue } from "../../../platform/sqlite/connection.ts";
import { isForeign } from "../../../text/analysis/language.ts";
import { vectorParams } from "../../params.ts";
import { topHits } from "../../ranking/top-k.ts";
import { foreignChunks, type Snapshot } from "../../reader/snapshot.ts";
import { readVectors } from "../../reader/vectors.ts";
import type { Hit } from "../../types.ts";
import { hitsFrom, type Retriever } from "../retriever.ts";
import { findNearest } from "./nearest.ts";

/** Finds items by meaning. It runs after the keyword retriever, and weighs itself against the keyword hits. */
export const vectorRetriever: Retriever = {
  name: "vector",
  modes: ["hybrid", "vector"],
  runsPerVariant: true,
  retrieve({ snapshot, query: { model, exact }, variant: { text, vector }, mask, depth, earlier }) {
    if (!vector || !model) return undefined;
    const keywordHits = hitsFrom(earlier, "keyword");
    const alsoMeasure = keywordHits.flatMap(({ chunk }) => chunk ?? []);
    const nearest = findNearest(snapshot, { vector, mask, depth, alsoMeasure, exact });
    const hits = topHits(snapshot, rescoreByCloseness(snapshot, nearest, model), depth);
    const weight = weighAgainstKeywords(hits, keywordHits);

    // An item that has no vector yet can get no vote from this list, so its keyword vote counts for both.
    const unembedded = findUnembeddedItems(snapshot, keywordHits, hits);
    return {
      hits,
      weight,
      extraWeight: model.scripts.length > 1 ? weighOtherLanguages(snapshot, text, keywordHits) : undefined,
      boosts: new Map(unembedded.map((item) => [item, { awaiting_vector: 1 + weight }])),
    };
  },
};

/**
 * Scores each hit by its closeness to the query, less a penalty for hubness: its closeness to the other hits. A passage
 * that resembles everything nearby, by its genre or its language, is near many queries and answers few.
 */
function rescoreByCloseness(snapshot: Snapshot, nearest: readonly Hit[], { calibration }: EncoderManifest): Hit[] {
  const meanCosines =
    nearest.length >= vectorParams.minHitsForHubness ? measureMeanCosines(snapshot, nearest) : undefined;
  return nearest.map(({ item, chunk, score: cosine }, position) => {
    const closeness = calibrateCosine(cosine, calibration);
    const hubness = meanCosines ? calibrateCosine(meanCosines[position] ?? 0, calibration) : 0;
    return { item, chunk, closeness, score: closeness - vectorParams.hubnessPenalty * hubness };
  });
}

/**
 * Returns each hit's mean cosine with all the hits. That equals its dot product with the mean of their unit vectors.
 */
function measureMeanCosines(snapshot: Snapshot, hits: readonly Hit[]): number[] {
  const vectorIds = hits.map(({ vectorId = 0 }) => vectorId);
  const vectors = readVectors(snapshot, vectorIds);
  const dimensions = vectors[0]?.length ?? 0;
  const norms = vectors.map((vector) => Math.sqrt(dot(vector, vector)));
  const centroid = new Float64Array(dimensions);
  vectors.forEach((vector, position) => {
    const scale = 1 / (vectors.length * (norms[position] ?? 1));
    for (let axis = 0; axis < dimensions; axis++) centroid[axis] = (centroid[axis] ?? 0) + scale * (vector[axis] ?? 0);
  });
  return vectors.map((vector, position) => {
    let product = 0;
    for (let axis = 0; axis < dimensions; axis++) product += (vector[axis] ?? 0) * (centroid[axis] ?? 0);
    return product / (norms[position] ?? 1);
  });
}

/**
 * A list is trusted as far as its first hit leads its tenth. So vectors count more when many notes share the query's
 * words, and keywords count more when few do.
 */
function weighAgainstKeywords(vectorHits: readonly Hit[], keywordHits: readonly Hit[]): number {
  if (!vectorHits[0] || !keywordHits[0]) return 1;
  const { leadRank, minVectorLead, minKeywordLead } = vectorParams;
  const vectorLead = vectorHits[0].score - (vectorHits[leadRank - 1]?.score ?? 0);
  const keywordLead = 1 - (keywordHits[leadRank - 1]?.score ?? 0) / keywordHits[0].score;
  return Math.max(minVectorLead, vectorLead) / Math.max(minKeywordLead, keywordLead);
}

/** Keywords cannot find a passage in another language. Such a hit gains weight as far as the query went unmatched. */
function weighOtherLanguages(snapshot: Snapshot, query: string, keywordHits: readonly Hit[]): (hit: Hit) => number {
  const foreign = snapshot.cached(foreignChunks);
  const isQueryForeign = isForeign(query);
  const unmatchedShare = keywordHits[0] ? 1 - (keywordHits[0].coverage ?? 0) : 0;
  const extraWeight = vectorParams.crossLanguageWeight * unmatchedShare;
  return ({ chunk = 0 }) => (foreign.has(chunk) === isQueryForeign ? 0 : extraWeight);
}

function findUnembeddedItems(
  { db, idOfChunk }: Snapshot,
  keywordHits: readonly Hit[],
  vectorHits: readonly Hit[],
): number[] {
  if (!selectValue(db, "SELECT 1 FROM pending")) return [];
  const measuredItems = new Set(vectorHits.map(({ item }) => item));
  const isPending = (chunk = 0) => selectValue(db, "SELECT 1 FROM pending WHERE chunk = ?", idOfChunk[chunk]);
  return keywordHits.filter(({ item, chunk }) => !measuredItems.has(item) && isPending(chunk)).map(({ item }) => item);
}
