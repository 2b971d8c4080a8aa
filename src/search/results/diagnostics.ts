import { neutralReliability } from "../feedback.ts";
import type { Diagnostics } from "../schemas.ts";
import type { Passage, RankedList, SearchOutcome, Vote } from "../types.ts";
import { roundScore } from "./passages.ts";

/** Builds what `--explain` shows: the query's terms, each retriever's list, and the votes and boosts of each result. */
export function buildDiagnostics({ terms, lists }: SearchOutcome, shown: readonly Passage[]): Diagnostics {
  return {
    terms: terms.map(({ term, importance, frequency }) => ({
      term,
      importance: roundScore(importance),
      chunks: frequency,
    })),
    streams: lists.map((list) => ({
      name: labelOf(list),
      weight: roundScore(list.weight),
      hits: list.hits.length,
      best: roundScore(list.hits[0]?.score ?? 0),
    })),
    results: shown.map(explainRank),
  };
}

function explainRank(passage: Passage): Diagnostics["results"][number] {
  const { id, path, votes = [], boosts = {}, reliability = neutralReliability } = passage;
  const describeVote = ({ rank, hit, share }: Vote) => ({
    rank,
    score: roundScore(hit.score),
    share: roundScore(share),
  });
  return {
    id,
    path,
    streams: Object.fromEntries(votes.map((vote) => [labelOf(vote), describeVote(vote)])),
    lifts: Object.fromEntries(Object.entries(boosts).map(([name, factor]) => [name, roundScore(factor)])),
    ...(reliability !== neutralReliability && { reliability: roundScore(reliability) }),
  };
}

/** The lists of every variant but the first are numbered, as in `vector_1`. */
function labelOf({ retriever, variant }: Pick<RankedList, "retriever" | "variant">): string {
  return variant ? `${retriever}_${variant}` : retriever;
}
