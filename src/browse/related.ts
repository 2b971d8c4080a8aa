import { sumBy } from "es-toolkit";
import { fromBlob, quantize, type Vector } from "../embedding/vectors.ts";
import { selectColumn } from "../platform/sqlite/connection.ts";
import { buildFilterMask, buildFilters, type FilterOptions } from "../search/filters.ts";
import { fusionParams, relatedParams } from "../search/params.ts";
import { lookUpTerms } from "../search/query/terms.ts";
import { applyItemBoosts } from "../search/ranking/boosts.ts";
import { fuse } from "../search/ranking/fusion.ts";
import { topHits } from "../search/ranking/top-k.ts";
import { withCurrentHistory } from "../search/reader/current-history.ts";
import { readItemSummary } from "../search/reader/items.ts";
import { mainItemOf, type Snapshot } from "../search/reader/snapshot.ts";
import { enableVectors } from "../search/reader/vectors.ts";
import { annotate } from "../search/results/annotate.ts";
import { readPassage, toResult } from "../search/results/passages.ts";
import { findSharedEntities } from "../search/retrievers/entities.ts";
import { searchKeywords } from "../search/retrievers/keyword/retriever.ts";
import { searchLinks } from "../search/retrievers/links.ts";
import type { RetrievalScope } from "../search/retrievers/retriever.ts";
import { findNearest } from "../search/retrievers/vector/nearest.ts";
import type { ResultList } from "../search/schemas.ts";
import type { Hit, RankedList } from "../search/types.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { findItem } from "./find-item.ts";

/** Finds the items that link with the target or resemble it. It compares stored vectors, so it runs no model. */
export async function findRelated(
  readContext: ReadContext,
  { target, limit, ...options }: FilterOptions & { target: string; limit: number },
): Promise<ResultList> {
  const canUseVectors = await enableVectors(readContext.db).then(
    () => true,
    () => false,
  );
  function read(snapshot: Snapshot): ResultList {
    const item = findItem(readContext, target);
    const { title } = readItemSummary(snapshot, item);
    const mask = buildFilterMask(snapshot, buildFilters(options, readContext.scope));
    mask[item] = 0;
    const scope = { snapshot, mask, depth: Math.max(fusionParams.depth, limit) };
    const vector = canUseVectors ? readMeanVector(snapshot, item) : undefined;

    const fused = fuse(snapshot, retrieveSimilar(scope, { item, title, vector }));
    const passages = applyItemBoosts(snapshot, fused)
      .filter((hit) => hit.item !== mainItemOf(snapshot, item))
      .slice(0, limit)
      .map((hit) => readPassage(snapshot, hit));
    const results = annotate(readContext, passages).map((passage) => toResult(passage));
    if (results.length > 0) return { results };
    const message = `Nothing links with "${title}", or shares its tags or words.`;
    return { results, why_empty: { reason: "no_match", message, suggestions: ["Try `ams search` with its subject."] } };
  }
  return withCurrentHistory(readContext, read, ({ results }) => results);
}

function retrieveSimilar(
  scope: RetrievalScope,
  { item, title, vector }: { item: number; title: string; vector: Vector | undefined },
): RankedList[] {
  const { snapshot, mask, depth } = scope;
  const entityGroups = findSharedEntities(snapshot, item).map(({ items }) => items);
  const titleQuery = { text: title, terms: lookUpTerms(snapshot, title).terms };
  const toList = (retriever: keyof typeof relatedParams, hits: Hit[]) => ({
    retriever,
    hits,
    weight: relatedParams[retriever],
  });
  return [
    toList("links", searchLinks(scope, [{ item, score: 1 }])),
    toList("vector", vector ? findNearest(snapshot, { vector, mask, depth }) : []),
    toList("entities", scoreGroupMembers(scope, entityGroups)),
    toList("tags", scoreGroupMembers(scope, readTagGroups(snapshot, item))),
    toList("keyword", searchKeywords(scope, titleQuery)),
  ];
}

function readMeanVector({ db }: Snapshot, item: number): Vector | undefined {
  const sql = "SELECT vector FROM chunks JOIN vectors ON chunk = chunks.id WHERE item = ?";
  const vectors = selectColumn<Buffer>(db, sql, item).map(fromBlob);
  if (!vectors[0]) return undefined;
  const totals = Array.from(vectors[0], (_, axis) => sumBy(vectors, (vector) => vector[axis] ?? 0));
  return quantize(totals);
}

/** For each of the item's tags, returns the items that have that tag. */
function readTagGroups({ db }: Snapshot, item: number): number[][] {
  const tags = selectColumn<string>(db, "SELECT tag FROM tags WHERE item = ? ORDER BY tag", item);
  return tags.map((tag) => selectColumn<number>(db, "SELECT item FROM tags WHERE tag = ?", tag));
}

/** Each group is the items that share one tag or entity. Being in a small group says more than being in a large one. */
function scoreGroupMembers({ snapshot, mask, depth }: RetrievalScope, groups: readonly number[][]): Hit[] {
  const scores = new Map<number, number>();
  for (const group of groups) {
    const rarity = Math.log(1 + snapshot.itemCount / group.length);
    for (const item of group) if (mask[item]) scores.set(item, (scores.get(item) ?? 0) + rarity);
  }
  const hits = Array.from(scores, ([item, score]) => ({ item, score }));
  return topHits(snapshot, hits, depth);
}
