import { calibrateCosine, type EncoderManifest } from "../../../embedding/manifest.ts";
import { dot, fromBlob } from "../../../embedding/vectors.ts";
import { selectValue } from "../../../platform/sqlite/connection.ts";
import { type Hit, rank } from "../../ranking/top-k.ts";
import type { Snapshot } from "../../reader/snapshot.ts";
import { findNearest, type VectorSearch } from "./nearest.ts";

/** How much of a hit's likeness to the other hits is held against it. */
const crowdShare = 0.3;
/** Fewer hits than this say nothing of what is common. */
const minCrowd = 30;

/**
 * Ranks by closeness to the query, less a share of closeness to the other hits. A passage that resembles
 * everything nearby, by its genre or its language, is near many queries and answers few.
 */
export function meaningStream(snapshot: Snapshot, search: VectorSearch, { calibration }: EncoderManifest): Hit[] {
  const nearest = findNearest(snapshot, search);
  const likeness = nearest.length >= minCrowd ? likenessToTheRest(snapshot, nearest) : undefined;
  const scored = nearest.map(({ item, chunk, score }, position) => {
    const closeness = calibrateCosine(score, calibration);
    const crowding = likeness ? calibrateCosine(likeness[position] ?? 0, calibration) : 0;
    return { item, chunk, closeness, score: closeness - crowdShare * crowding };
  });
  return rank(snapshot, scored, search.depth);
}

/** Each hit's mean cosine with all of them. */
function likenessToTheRest({ db }: Snapshot, hits: readonly Hit[]): number[] {
  // As one blob, because each that crosses into JavaScript costs more than its sums.
  const sql =
    "SELECT CAST(group_concat(vector, '') AS BLOB) FROM json_each(?) CROSS JOIN vectors ON vectors.id = value";
  const all = fromBlob(selectValue<Buffer>(db, sql, JSON.stringify(hits.map(({ part }) => part))) ?? Buffer.alloc(0));
  const size = all.length / hits.length;
  const vectors = hits.map((_, position) => all.subarray(position * size, (position + 1) * size));
  const lengths = vectors.map((vector) => Math.sqrt(dot(vector, vector)));
  const mean = new Float64Array(size);
  vectors.forEach((vector, position) => {
    const share = 1 / (vectors.length * (lengths[position] ?? 1));
    for (let at = 0; at < size; at++) mean[at] = (mean[at] ?? 0) + share * (vector[at] ?? 0);
  });
  return vectors.map((vector, position) => {
    let total = 0;
    for (let at = 0; at < size; at++) total += (vector[at] ?? 0) * (mean[at] ?? 0);
    return total / (lengths[position] ?? 1);
  });
}
