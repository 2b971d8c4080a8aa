import { sum } from "es-toolkit";
import { selectColumn, selectValue } from "../../platform/sqlite/connection.ts";
import { isForeign } from "../../text/analysis/language.ts";
import { toLinkName } from "../../text/markdown/links.ts";
import { favourOf } from "../favour.ts";
import type { FilterMask } from "../filters.ts";
import { withHeirs } from "../heirs.ts";
import { dateStream, liftOfTime } from "../query/dates.ts";
import type { ParsedQuery, QueryVariant } from "../query/parse.ts";
import { applyStanding, type Lifts, type Ranked } from "../ranking/boosts.ts";
import { backgroundDepth, type Fused, fuse, type Stream } from "../ranking/fusion.ts";
import { type Hit, rank } from "../ranking/top-k.ts";
import { foreignChunks, type Snapshot } from "../reader/snapshot.ts";
import { entityStream } from "./entities.ts";
import { keywordStream } from "./keyword/retriever.ts";
import { linkStream } from "./links.ts";
import { meaningStream } from "./vector/retriever.ts";

/** Links add a little: this share of the other streams' weight, from this many of their best hits. */
const linkShare = 0.1;
const linkSeeds = 3;
/** The same for entities, when names are all that the query has. It falls quickly as they are less of it. */
const [entityShare, entitySharpness] = [0.5, 3];
/** Keywords cannot vote for a passage in another language than the query, so its meaning stands in for them. */
const translationBonus = 0.5;
/** For an item whose title, alias, path or id is the query. */
const namedLift = 2;
/** The same share for being of the time that the question names, and for that when it names nothing else. */
const [dateShare, dateAloneShare] = [0.05, 4];

export interface Candidates {
  readonly streams: readonly Stream[];
  readonly ranked: readonly Ranked[];
}

/** Runs the streams that the mode asks for, on each wording, and fuses them. */
export function rankItems(snapshot: Snapshot, question: ParsedQuery, admitted: FilterMask): Candidates {
  const { variants, mode, phase, timing } = question;
  const depth = Math.max(backgroundDepth, question.limit);
  const readings = variants.map((wording, index) =>
    searchWording(snapshot, question, { ...wording, index }, admitted, depth),
  );
  const streams = readings.flatMap((reading) => reading.streams);
  if (mode !== "vector") {
    const hits = entityStream(snapshot, variants[0], admitted, depth);
    const weight =
      entityShare * (hits[0]?.coverage ?? 0) ** entitySharpness * sum(streams.map((stream) => stream.weight));
    if (hits.length > 0) streams.push({ name: "entities", weight, hits });
  }
  if (mode === "hybrid") {
    const seeds = fuse(snapshot, streams).slice(0, linkSeeds);
    const weight = linkShare * sum(streams.map((stream) => stream.weight));
    streams.push({ name: "links", weight, hits: linkStream(snapshot, seeds, admitted, depth) });
  }
  if (timing) {
    const weight = (timing.isAllItAsks ? dateAloneShare : dateShare) * sum(streams.map((stream) => stream.weight));
    streams.push({ name: "date", weight, hits: dateStream(snapshot, timing, admitted, depth) });
  }

  const liftsOf = (candidate: Fused): Lifts =>
    Object.assign(
      {},
      ...readings.map(({ lifts }) => lifts.get(candidate.item)),
      phase && favourOf(snapshot, phase, candidate),
      timing?.timeliness[candidate.chunk ?? 0] && { date: liftOfTime(timing, candidate.chunk) },
    );
  return { streams, ranked: applyStanding(snapshot, withHeirs(snapshot, fuse(snapshot, streams), admitted), liftsOf) };
}

function searchWording(
  snapshot: Snapshot,
  { mode, exact, model, variants, timing }: ParsedQuery,
  { text, terms, vector, index }: QueryVariant & { index: number },
  admitted: FilterMask,
  depth: number,
): { streams: Stream[]; lifts: Map<number, Lifts> } {
  const named = mode === "vector" ? [] : itemsNamed(snapshot, text).filter((item) => admitted[item]);
  const byWords =
    mode === "vector" ? [] : putFirst(snapshot, named, keywordStream(snapshot, text, terms, admitted, depth, timing));
  const alsoMeasure = byWords.flatMap(({ chunk }) => chunk ?? []);
  const byMeaning =
    vector && model ? meaningStream(snapshot, { vector, mask: admitted, depth, alsoMeasure, exact }, model) : [];
  const meaningWeight = weightOfMeaning(byMeaning, byWords);

  // Between wordings, one counts as far as the memory has its words or its meaning.
  const confidence = Math.min(1, Math.max(0.1, byWords[0]?.coverage ?? 0, byMeaning[0]?.closeness ?? 0));
  const weight = variants.length > 1 ? confidence / (vector && byWords.length > 0 ? 1 + meaningWeight : 1) : 1;
  const streams: Stream[] = [];
  if (mode !== "vector") streams.push({ name: "keyword", wording: index, weight, hits: byWords });
  if (vector) {
    const isMultilingual = model !== undefined && model.scripts.length > 1;
    const [foreign, asksInForeign] = [snapshot.cached(foreignChunks), isForeign(text)];
    const isTranslation = ({ chunk = 0 }: Hit) => isMultilingual && foreign.has(chunk) !== asksInForeign;
    const unmatched = byWords[0] ? 1 - (byWords[0].coverage ?? 0) : 0;
    const bonus = (hit: Hit) => (isTranslation(hit) ? weight * translationBonus * unmatched : 0);
    streams.push({ name: "vector", wording: index, weight: weight * meaningWeight, bonus, hits: byMeaning });
  }

  // An item with no vector yet could win no vote by meaning, so its words vote for both.
  const awaiting = vector ? itemsAwaitingVectors(snapshot, byWords, byMeaning) : [];
  const lifts = new Map<number, Lifts>(awaiting.map((item) => [item, { awaiting_vector: 1 + meaningWeight }]));
  for (const item of named) lifts.set(item, { ...lifts.get(item), named: namedLift });
  return { streams, lifts };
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
  return Math.max(0.025, leadInMeaning) / Math.max(0.03, leadInWords);
}

function itemsNamed({ db }: Snapshot, query: string): number[] {
  return selectColumn(db, "SELECT item FROM names WHERE name = ?", toLinkName(query));
}

/** An item that the query names is the best keyword match, however common its words are. */
function putFirst(snapshot: Snapshot, named: readonly number[], hits: Hit[]): Hit[] {
  if (named.length === 0) return hits;
  const score = 1.2 * (hits[0]?.score ?? 1);
  const opening = (item: number) =>
    snapshot.chunkWithId(selectValue<number>(snapshot.db, "SELECT min(id) FROM chunks WHERE item = ?", item) ?? 0);
  const first = named.map((item) => ({ item, score, chunk: opening(item), coverage: 1 }));
  const others = hits.filter(({ item }) => !named.includes(item));
  return rank(snapshot, [...first, ...others], Math.max(backgroundDepth, hits.length));
}

function itemsAwaitingVectors(
  { db, idOfChunk }: Snapshot,
  byWords: readonly Hit[],
  byMeaning: readonly Hit[],
): number[] {
  if (!selectValue(db, "SELECT 1 FROM pending")) return [];
  const measured = new Set(byMeaning.map(({ item }) => item));
  const isPending = (chunk = 0) => selectValue(db, "SELECT 1 FROM pending WHERE chunk = ?", idOfChunk[chunk]);
  return byWords.filter(({ item, chunk }) => !measured.has(item) && isPending(chunk)).map(({ item }) => item);
}
