import type { Stream, StreamName } from "./fusion.ts";
import type { QueryTerm } from "./query-terms.ts";
import { type Result, rounded } from "./results.ts";
import type { Lifts, Ranked } from "./standing.ts";

/** Why each result ranks where it does. */
export interface Diagnostics {
  terms: { term: string; importance: number; chunks: number }[];
  streams: { name: StreamName; weight: number; hits: number; best: number }[];
  results: {
    id: string;
    path: string;
    streams: Partial<Record<StreamName, { rank: number; score: number; share: number }>>;
    lifts: Lifts;
  }[];
}

export function diagnose(
  terms: readonly QueryTerm[],
  streams: readonly Stream[],
  shown: readonly { ranked: Ranked; result: Result }[],
): Diagnostics {
  return {
    terms: terms.map(({ term, importance, frequency }) => ({
      term,
      importance: rounded(importance),
      chunks: frequency,
    })),
    streams: streams.map(({ name, weight, hits }) => ({
      name,
      weight: rounded(weight),
      hits: hits.length,
      best: rounded(hits[0]?.score ?? 0),
    })),
    results: shown.map(({ ranked: { votes, lifts }, result: { id, path } }) => ({
      id,
      path,
      streams: Object.fromEntries(
        votes.map(({ stream, hit, share }) => [
          stream,
          { rank: hit.rank, score: rounded(hit.score), share: rounded(share) },
        ]),
      ),
      lifts,
    })),
  };
}
