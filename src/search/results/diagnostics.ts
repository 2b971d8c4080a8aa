import type { Finding, RankedMatch } from "../pipeline.ts";
import type { Lifts } from "../ranking/boosts.ts";
import type { StreamName } from "../ranking/fusion.ts";
import type { Appraised } from "./annotate.ts";
import { rounded } from "./passages.ts";

/** Why each result ranks where it does. The streams of a further wording are numbered: `vector_1`. */
export interface Diagnostics {
  terms: { term: string; importance: number; chunks: number }[];
  streams: { name: string; weight: number; hits: number; best: number }[];
  results: {
    id: string;
    path: string;
    streams: Record<string, { rank: number; score: number; share: number }>;
    lifts: Lifts;
    /** By its feedback, where it has any. It orders results of about equal relevance. */
    reliability?: number;
  }[];
}

const labelOf = (name: StreamName, wording?: number) => (wording ? `${name}_${wording}` : name);

export function diagnose({ terms, streams }: Finding, shown: readonly Appraised<RankedMatch>[]): Diagnostics {
  return {
    terms: terms.map(({ term, importance, frequency }) => ({
      term,
      importance: rounded(importance),
      chunks: frequency,
    })),
    streams: streams.map(({ name, wording, weight, hits }) => ({
      name: labelOf(name, wording),
      weight: rounded(weight),
      hits: hits.length,
      best: rounded(hits[0]?.score ?? 0),
    })),
    results: shown.map(({ id, path, reliability, ranked: { votes, lifts } }) => ({
      id,
      path,
      streams: Object.fromEntries(
        votes.map(({ stream, wording, hit, share }) => [
          labelOf(stream, wording),
          { rank: hit.rank, score: rounded(hit.score), share: rounded(share) },
        ]),
      ),
      lifts: Object.fromEntries(Object.entries(lifts).map(([name, factor]) => [name, rounded(factor)])),
      ...(reliability !== 0.5 && { reliability: rounded(reliability) }),
    })),
  };
}
