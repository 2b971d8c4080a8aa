import { sum } from "es-toolkit";
import type { Snapshot } from "../reader/snapshot.ts";
import { bestFirst, type Hit, type Scored } from "./top-k.ts";

export const streamNames = ["keyword", "vector", "links", "entities", "tags", "date"] as const;
export type StreamName = (typeof streamNames)[number];

export interface Stream {
  readonly name: StreamName;
  /** Which wording of the question it searched; 0 is the query itself. */
  readonly wording?: number;
  readonly weight: number;
  /** Further weight for some of its hits. */
  readonly bonus?: (hit: Hit) => number;
  /** Best first. */
  readonly hits: readonly Hit[];
}

export interface Vote {
  readonly stream: StreamName;
  readonly wording: number | undefined;
  readonly hit: Hit;
  /** What it adds to the fused score. */
  readonly share: number;
}

export interface Fused extends Scored {
  readonly votes: readonly Vote[];
}

/** RRF's constant. */
const k = 100;
/** What is left of a keyword vote when the hit has almost none of the query. */
const minCoverage = 0.25;
/** Cosines fall off more gently than keyword scores do. */
const vectorSharpness = 1.3;
/** A stream's score at this depth stands for what an unrelated item gets. */
export const backgroundDepth = 100;

function backgroundOf(hits: readonly Hit[]): number {
  const first = hits[0]?.score ?? 0;
  const background = hits[backgroundDepth - 1]?.score ?? Math.min(0, hits.at(-1)?.score ?? 0);
  // When even that hit equals the first, they all match alike, not all by chance.
  return background === first ? first - 1 : background;
}

/**
 * Reciprocal rank fusion, with each vote scaled by how far its hit stands above the stream's background,
 * and a keyword vote also by how much of the query its hit has.
 * Plain RRF counts a stream's first hit the same whether it is a sure match or the least bad guess.
 * An item that is first in every stream scores 1.
 */
export function fuse(snapshot: Snapshot, streams: readonly Stream[]): Fused[] {
  const totalWeight = sum(streams.map(({ weight, hits }) => (hits.length > 0 ? weight : 0)));
  const ballots = new Map<number, Vote[]>();
  for (const { name, wording, weight, bonus, hits } of streams) {
    const background = backgroundOf(hits);
    const range = (hits[0]?.score ?? 0) - background;
    for (const hit of hits) {
      // Never quite zero, so that hits in the background keep their order.
      const prominence = Math.max(1e-3, (hit.score - background) / range) ** (name === "vector" ? vectorSharpness : 1);
      const strength = prominence * (minCoverage + (1 - minCoverage) * (hit.coverage ?? 1));
      const share = (((weight + (bonus?.(hit) ?? 0)) / totalWeight) * strength * (k + 1)) / (k + hit.rank);
      ballots.set(hit.item, [...(ballots.get(hit.item) ?? []), { stream: name, wording, hit, share }]);
    }
  }
  return Array.from(ballots, ([item, votes]) => ({
    item,
    votes,
    score: sum(votes.map(({ share }) => share)),
    chunk: chunkToShow(votes),
  })).sort(bestFirst(snapshot));
}

/** Where the words match is what a reader expects to see, unless meaning found the item almost alone. */
function chunkToShow(votes: readonly Vote[]): number | undefined {
  const appeal = ({ stream, share }: Vote) => (stream === "keyword" ? 3 * share : share);
  return votes.filter(({ hit }) => hit.chunk !== undefined).sort((a, b) => appeal(b) - appeal(a))[0]?.hit.chunk;
}
