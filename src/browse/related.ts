import { sum } from "es-toolkit";
import { fromBlob, quantize, type Vector } from "../embedding/vectors.ts";
import { selectColumn } from "../platform/sqlite/connection.ts";
import { buildFilterMask, buildFilters, type FilterMask, type FilterOptions } from "../search/filters.ts";
import type { ResultList } from "../search/pipeline.ts";
import { readQuery } from "../search/query/terms.ts";
import { applyStanding } from "../search/ranking/boosts.ts";
import { backgroundDepth, fuse, type Stream } from "../search/ranking/fusion.ts";
import { type Hit, rank } from "../search/ranking/top-k.ts";
import { leadOf } from "../search/reader/conversations.ts";
import { withCurrentHistory } from "../search/reader/current-history.ts";
import { readItemSummary } from "../search/reader/items.ts";
import type { Snapshot } from "../search/reader/snapshot.ts";
import { enableVectors } from "../search/reader/vectors.ts";
import { annotate } from "../search/results/annotate.ts";
import { readPassage, toResult } from "../search/results/passages.ts";
import { sharedEntitiesOf } from "../search/retrievers/entities.ts";
import { keywordStream } from "../search/retrievers/keyword/retriever.ts";
import { linkStream } from "../search/retrievers/links.ts";
import { findNearest } from "../search/retrievers/vector/nearest.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { findItem } from "./find-item.ts";

/** Items like this one: what it links with first, then shared meaning, entities, tags and title words. Runs no model. */
export async function related(
  readContext: ReadContext,
  { target, limit, ...filters }: FilterOptions & { target: string; limit: number },
): Promise<ResultList> {
  const canMeasure = await enableVectors(readContext.db).then(
    () => true,
    () => false,
  );
  const read = (snapshot: Snapshot): ResultList => {
    const item = findItem(readContext, target);
    const admitted = buildFilterMask(snapshot, buildFilters(filters, readContext.scope));
    admitted[item] = 0;
    const depth = Math.max(backgroundDepth, limit);
    const { title } = readItemSummary(snapshot, item);
    const vector = canMeasure ? centreOf(snapshot, item) : undefined;
    const bySharing = (groups: readonly Group[]) => sharingStream(snapshot, groups, admitted, depth);
    const streams: Stream[] = [
      { name: "links", weight: 2, hits: linkStream(snapshot, [{ item, score: 1 }], admitted, depth) },
      { name: "vector", weight: 1, hits: vector ? findNearest(snapshot, { vector, mask: admitted, depth }) : [] },
      { name: "entities", weight: 1, hits: bySharing(sharedEntitiesOf(snapshot, item).map(({ items }) => items)) },
      { name: "tags", weight: 0.5, hits: bySharing(taggedAlike(snapshot, item)) },
      {
        name: "keyword",
        weight: 0.5,
        hits: keywordStream(snapshot, title, readQuery(snapshot, title).terms, admitted, depth),
      },
    ];
    const matches = applyStanding(snapshot, fuse(snapshot, streams))
      .filter((hit) => hit.item !== leadOf(snapshot, item))
      .slice(0, limit)
      .map((hit) => readPassage(snapshot, hit));
    const results = annotate(readContext, matches).map((match) => toResult(match));
    if (results.length > 0) return { results };
    const message = `Nothing links with "${title}", or shares its tags or words.`;
    return { results, why_empty: { reason: "no_match", message, suggestions: ["Try `ams search` with its subject."] } };
  };
  return withCurrentHistory(readContext, read, ({ results }) => results);
}

function centreOf({ db }: Snapshot, item: number): Vector | undefined {
  const vectors = selectColumn<Buffer>(
    db,
    "SELECT vector FROM chunks JOIN vectors ON chunk = chunks.id WHERE item = ?",
    item,
  ).map(fromBlob);
  return vectors[0] && quantize(Array.from(vectors[0], (_, index) => sum(vectors.map((vector) => vector[index] ?? 0))));
}

/** The items that have one tag or entity. */
type Group = readonly number[];

function taggedAlike({ db }: Snapshot, item: number): Group[] {
  const tags = selectColumn<string>(db, "SELECT tag FROM tags WHERE item = ? ORDER BY tag", item);
  return tags.map((tag) => selectColumn<number>(db, "SELECT item FROM tags WHERE tag = ?", tag));
}

/** To share something rare says more than to share what half the memory has. */
function sharingStream(snapshot: Snapshot, groups: readonly Group[], admitted: FilterMask, depth: number): Hit[] {
  const scores = new Map<number, number>();
  for (const group of groups) {
    const rarity = Math.log(1 + snapshot.itemCount / group.length);
    for (const other of group) if (admitted[other]) scores.set(other, (scores.get(other) ?? 0) + rarity);
  }
  return rank(
    snapshot,
    Array.from(scores, ([other, score]) => ({ item: other, score })),
    depth,
  );
}
