import { sumBy } from "es-toolkit";
import { groupBy } from "../../platform/collections.ts";
import { fusionParams } from "../params.ts";
import type { Snapshot } from "../reader/snapshot.ts";
import type { FusedHit, Hit, RankedList, Vote } from "../types.ts";
import { bestFirst, ranksOf } from "./top-k.ts";

/** This is above zero so that hits in the background still keep their order. */
const minProminence = 1e-3;

/**
 * Merges the lists by reciprocal rank fusion (RRF), with the best item first. Plain RRF counts a list's first hit the
 * same whether it is a sure match or the least bad guess. So here each vote is scaled by how far its hit stands above
 * the list's background, and by how much of the query the hit covers. A perfect first hit of every list scores 1.
 */
export function fuse(snapshot: Snapshot, lists: readonly RankedList[]): FusedHit[] {
  const totalWeight = sumBy(lists, ({ weight, hits }) => (hits.length > 0 ? weight : 0));
  const allVotes = lists.flatMap((list) => castVotes(snapshot, list, totalWeight));
  const votesByItem = groupBy(allVotes, ({ hit }) => hit.item);
  return Array.from(votesByItem, ([item, votes]) => ({
    item,
    score: sumBy(votes, ({ share }) => share),
    chunk: chooseChunk(votes),
    votes,
    boosts: {},
  })).sort(bestFirst(snapshot));
}

function castVotes(snapshot: Snapshot, list: RankedList, totalWeight: number): Vote[] {
  const { retriever, variant, hits, extraWeight } = list;
  const { k, minCoverageFactor, vectorExponent } = fusionParams;
  const ranks = ranksOf(snapshot, hits);
  const background = estimateBackground(hits);
  const range = (hits[0]?.score ?? 0) - background;
  const exponent = retriever === "vector" ? vectorExponent : 1;
  return hits.map((hit, position) => {
    const rank = ranks[position] ?? 0;
    const weight = (list.weight + (extraWeight?.(hit) ?? 0)) / totalWeight;
    const prominence = Math.max(minProminence, (hit.score - background) / range) ** exponent;
    const strength = prominence * (minCoverageFactor + (1 - minCoverageFactor) * (hit.coverage ?? 1));
    return { retriever, variant, hit, rank, share: (weight * strength * (k + 1)) / (k + rank) };
  });
}

/** Estimates the score that an unrelated item gets in this list, from the hit at the full depth. */
function estimateBackground(hits: readonly Hit[]): number {
  const best = hits[0]?.score ?? 0;
  const background = hits[fusionParams.depth - 1]?.score ?? Math.min(0, hits.at(-1)?.score ?? 0);
  // If even that hit equals the best, then all the hits match equally well, and none is there by chance.
  return background === best ? best - 1 : background;
}

/**
 * Chooses the chunk to show. A reader expects to see the words that matched, unless vectors found the item almost
 * alone.
 */
function chooseChunk(votes: readonly Vote[]): number | undefined {
  const priorityOf = ({ retriever, share }: Vote) =>
    retriever === "keyword" ? fusionParams.keywordChunkPreference * share : share;
  const votesWithChunk = votes.filter(({ hit }) => hit.chunk !== undefined);
  return votesWithChunk.sort((a, b) => priorityOf(b) - priorityOf(a))[0]?.hit.chunk;
}
