import type { Vector } from "../embedding/vectors.ts";
import { sum } from "../platform/collections.ts";
import { selectColumn, selectValue } from "../platform/sqlite.ts";
import { toName } from "../text/links.ts";
import type { Admitted } from "./filters.ts";
import { backgroundDepth, type Fused, fuse, type Stream } from "./fusion.ts";
import { keywordStream } from "./keyword-stream.ts";
import { linkStream } from "./link-stream.ts";
import type { QueryTerm } from "./query-terms.ts";
import { type Hit, rank } from "./ranking.ts";
import type { Snapshot } from "./snapshot.ts";
import { applyStanding, type Lifts, type Ranked } from "./standing.ts";
import { vectorStream } from "./vector-stream.ts";

export const modes = ["hybrid", "keyword", "vector"] as const;
export type Mode = (typeof modes)[number];

export interface Question {
  readonly text: string;
  readonly terms: readonly QueryTerm[];
  readonly vector: Vector | undefined;
  readonly mode: Mode;
  readonly limit: number;
  readonly exact?: boolean;
}

/** Links add a little: this share of the other streams' weight, from this many of their best hits. */
const linkShare = 0.1;
const linkSeeds = 3;
/** Puts a lead in cosine on the scale of a relative lead in BM25. */
const meaningScale = 2;
/** For an item whose title, alias, path or id is the query. */
const namedLift = 2;

/** Runs the streams that the mode asks for, and fuses them. */
export function findCandidates(
  snapshot: Snapshot,
  question: Question,
  admitted: Admitted,
): { streams: Stream[]; ranked: Ranked[] } {
  const { text, terms, vector, mode, exact } = question;
  const depth = Math.max(backgroundDepth, question.limit);
  const named = mode === "vector" ? [] : itemsNamed(snapshot, text).filter((item) => admitted[item]);
  const byWords =
    mode === "vector" ? [] : putFirst(snapshot, named, keywordStream(snapshot, text, terms, admitted, depth));
  const alsoMeasure = byWords.flatMap(({ chunk }) => chunk ?? []);
  const byMeaning = vector ? vectorStream(snapshot, { vector, admitted, depth, alsoMeasure, exact }) : [];
  const meaningWeight = weightOfMeaning(byMeaning, byWords);

  const streams: Stream[] = [];
  if (mode !== "vector") streams.push({ name: "keyword", weight: 1, hits: byWords });
  if (vector) streams.push({ name: "vector", weight: meaningWeight, hits: byMeaning });
  if (mode === "hybrid") {
    const seeds = fuse(snapshot, streams).slice(0, linkSeeds);
    const weight = linkShare * sum(streams.map((stream) => stream.weight));
    streams.push({ name: "links", weight, hits: linkStream(snapshot, seeds, admitted, depth) });
  }

  const awaiting = new Set(vector ? itemsAwaitingVectors(snapshot, byWords, byMeaning) : []);
  const liftsOf = ({ item }: Fused): Lifts => ({
    ...(named.includes(item) && { named: namedLift }),
    // It could win no vote by meaning, so its words vote for both.
    ...(awaiting.has(item) && { awaiting_vector: 1 + meaningWeight }),
  });
  return { streams, ranked: applyStanding(snapshot, fuse(snapshot, streams), liftsOf) };
}

/**
 * Against keywords' 1. A stream is sure of itself as far as its first hit leads its tenth, so meaning
 * leads where many notes share the words, and words lead where few do.
 */
function weightOfMeaning(byMeaning: readonly Hit[], byWords: readonly Hit[]): number {
  const [nearest, strongest] = [byMeaning[0], byWords[0]];
  if (!nearest || !strongest) return 1;
  const leadInMeaning = nearest.score - (byMeaning[9]?.score ?? 0);
  const leadInWords = 1 - (byWords[9]?.score ?? 0) / strongest.score;
  return (meaningScale * Math.max(0.01, leadInMeaning)) / Math.max(0.03, leadInWords);
}

function itemsNamed({ db }: Snapshot, query: string): number[] {
  return selectColumn(db, "SELECT item FROM names WHERE name = ?", toName(query));
}

/** An item that the query names is the best keyword match, however common its words are. */
function putFirst(snapshot: Snapshot, named: readonly number[], hits: Hit[]): Hit[] {
  if (named.length === 0) return hits;
  const score = 1.2 * (hits[0]?.score ?? 1);
  const opening = (item: number) => selectValue<number>(snapshot.db, "SELECT min(id) FROM chunks WHERE item = ?", item);
  const first = named.map((item) => ({ item, score, chunk: opening(item) }));
  const others = hits.filter(({ item }) => !named.includes(item));
  return rank(snapshot, [...first, ...others], Math.max(backgroundDepth, hits.length));
}

function itemsAwaitingVectors({ db }: Snapshot, byWords: readonly Hit[], byMeaning: readonly Hit[]): number[] {
  if (!selectValue(db, "SELECT 1 FROM pending")) return [];
  const measured = new Set(byMeaning.map(({ item }) => item));
  const isPending = (chunk?: number) => selectValue(db, "SELECT 1 FROM pending WHERE chunk = ?", chunk);
  return byWords.filter(({ item, chunk }) => !measured.has(item) && isPending(chunk)).map(({ item }) => item);
}
