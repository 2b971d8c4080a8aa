import { sum } from "es-toolkit";
import { fromBlob, quantize, type Vector } from "../embedding/vectors.ts";
import { selectColumn } from "../platform/sqlite/connection.ts";
import { type Admitted, admit } from "../search/admission.ts";
import { appraise } from "../search/appraise.ts";
import { leadOf } from "../search/conversations.ts";
import { withCurrentHistory } from "../search/current-history.ts";
import { sharedEntitiesOf } from "../search/entity-stream.ts";
import { conditionsOf, type Filters } from "../search/filters.ts";
import { backgroundDepth, fuse, type Stream } from "../search/fusion.ts";
import { keywordStream } from "../search/keyword-stream.ts";
import { linkStream } from "../search/link-stream.ts";
import { readQuery } from "../search/query-terms.ts";
import { type Hit, rank } from "../search/ranking.ts";
import { readMatch, summaryOf, toResult } from "../search/results.ts";
import type { Answer } from "../search/search.ts";
import type { Snapshot } from "../search/snapshot.ts";
import { applyStanding } from "../search/standing.ts";
import { enableVectors, vectorStream } from "../search/vector-stream.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { findItem } from "./find-item.ts";

/** Items like this one: what it links with first, then shared meaning, entities, tags and title words. Runs no model. */
export async function related(
  readContext: ReadContext,
  { target, limit, ...filters }: Filters & { target: string; limit: number },
): Promise<Answer> {
  const canMeasure = await enableVectors(readContext.db).then(
    () => true,
    () => false,
  );
  const read = (snapshot: Snapshot): Answer => {
    const item = findItem(readContext, target);
    const admitted = admit(snapshot, conditionsOf(filters, readContext.scope));
    admitted[item] = 0;
    const depth = Math.max(backgroundDepth, limit);
    const { title } = summaryOf(snapshot, item);
    const vector = canMeasure ? centreOf(snapshot, item) : undefined;
    const bySharing = (groups: readonly Group[]) => sharingStream(snapshot, groups, admitted, depth);
    const streams: Stream[] = [
      { name: "links", weight: 2, hits: linkStream(snapshot, [{ item, score: 1 }], admitted, depth) },
      { name: "vector", weight: 1, hits: vector ? vectorStream(snapshot, { vector, admitted, depth }) : [] },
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
      .map((hit) => readMatch(snapshot, hit));
    const results = appraise(readContext, matches).map((match) => toResult(match));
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
function sharingStream(snapshot: Snapshot, groups: readonly Group[], admitted: Admitted, depth: number): Hit[] {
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
