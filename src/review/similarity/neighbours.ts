import { chunk as toBatches } from "es-toolkit";
import type { Vector } from "../../embedding/vectors.ts";
import { readMeta } from "../../indexing/db/index-file.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { allOf, buildFilterMask, notExpired, type SqlCondition } from "../../search/filters.ts";
import { weighTerms } from "../../search/query/terms.ts";
import { type ItemSummary, readItemSummary } from "../../search/reader/items.ts";
import { withSnapshot } from "../../search/reader/snapshot.ts";
import { enableVectors } from "../../search/reader/vectors.ts";
import { findNearest } from "../../search/retrievers/vector/nearest.ts";
import { isWholeFile } from "../../text/notes/item-address.ts";

// The Knowledge that a new statement may repeat or contradict. These are shortlists: the caller compares the texts.

export interface Neighbour extends ItemSummary {
  /** Of one chunk. */
  readonly text: string;
  readonly hasMore: boolean;
  /** As against a marked item. */
  readonly isFile: boolean;
}

/** Knowledge that nothing has replaced. Only a replacement that meets `conditions` counts, as another project's does not. */
function currentKnowledge(conditions: readonly SqlCondition[] = []): SqlCondition {
  const seen = allOf(conditions);
  const sql = `tier = 'knowledge' AND status IS NULL AND NOT EXISTS (
    SELECT 1 FROM names CROSS JOIN links USING (name)
    WHERE names.item = items.id AND kind = 'supersedes' AND links.item != items.id
      AND EXISTS (SELECT 1 FROM items WHERE id = links.item AND ${seen.sql}))`;
  return { sql, parameters: seen.parameters };
}

const [maxTerms, maxChunksPerTerm, maxNeighbours] = [10, 200, 8];

/**
 * Takes no snapshot, which after every write costs more than a whole write may. Instead it reads only the
 * newest chunks of each term: all of them for a rare one, and it is the rare ones that tell.
 */
export function findNeighboursByWords(
  db: Database,
  statementText: string,
  conditions: readonly SqlCondition[],
): Neighbour[] {
  // A longer word is likelier to be a rare one.
  const terms = [...weighTerms(statementText).keys()].sort((a, b) => b.length - a.length).slice(0, maxTerms);
  const phrases = terms.map((term) => `"${term.replaceAll('"', '""')}"`);
  const newest =
    "SELECT json_group_array(rowid) FROM (SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rowid DESC LIMIT ?)";
  const scores = new Map<number, number>();
  for (const match of phrases.length > 1 ? [...phrases, phrases.slice(0, 4).join(" ")] : phrases) {
    const chunks: number[] = JSON.parse(selectValue(db, newest, match, maxChunksPerTerm) ?? "[]");
    const rarity = Math.log(1 + (4 * maxChunksPerTerm) / chunks.length);
    for (const chunk of chunks) scores.set(chunk, (scores.get(chunk) ?? 0) + rarity);
  }
  return readNeighbours(
    db,
    [...scores].sort((a, b) => b[1] - a[1]).map(([chunk]) => chunk),
    conditions,
    maxNeighbours,
  );
}

/** The nearest vectors, and the newest Knowledge that has none yet. */
export async function findNeighboursByMeaning(
  db: Database,
  vector: Vector,
  space: string,
  conditions: readonly SqlCondition[],
): Promise<Neighbour[]> {
  await enableVectors(db);
  const nearest = withSnapshot(db, (snapshot) => {
    if (readMeta(db, "space") !== space) return [];
    const admitted = buildFilterMask(snapshot, [{ sql: "tier = 'knowledge'", parameters: [] }, ...conditions]);
    return findNearest(snapshot, { vector, mask: admitted, depth: maxNeighbours }).flatMap(
      ({ chunk = 0 }) => snapshot.idOfChunk[chunk] ?? [],
    );
  });
  const awaiting = selectColumn<number>(db, "SELECT chunk FROM pending ORDER BY chunk DESC LIMIT 2000");
  return [...readNeighbours(db, nearest, conditions, maxNeighbours), ...readNeighbours(db, awaiting, conditions, 50)];
}

function readNeighbours(
  db: Database,
  chunks: readonly number[],
  conditions: readonly SqlCondition[],
  count: number,
): Neighbour[] {
  const { sql, parameters } = allOf([currentKnowledge(conditions), notExpired(), ...conditions]);
  const select = `
    SELECT item, text, (SELECT file FROM items WHERE id = item) AS file,
      (SELECT count(*) FROM chunks AS siblings WHERE siblings.item = chunks.item) AS parts
    FROM json_each(?) CROSS JOIN chunks ON chunks.id = value
    WHERE text != '' AND EXISTS (SELECT 1 FROM items WHERE id = item AND ${sql}) LIMIT ?`;
  type Row = { item: number; text: string; file: string; parts: number };
  const found: Neighbour[] = [];
  for (const batch of toBatches(chunks, 200)) {
    for (const { item, text, file, parts } of statement<Row>(db, select).all(
      JSON.stringify(batch),
      ...parameters,
      count - found.length,
    )) {
      const summary = readItemSummary({ db }, item);
      found.push({ ...summary, text, hasMore: parts > 1, isFile: isWholeFile({ id: summary.id, file }) });
    }
    if (found.length === count) break;
  }
  return found;
}

/** Whether the item with this id is in Knowledge and has not been replaced or expired. */
export function isCurrentKnowledge(db: Database, id: string): boolean {
  const { sql, parameters } = allOf([currentKnowledge(), notExpired()]);
  const select = `SELECT 1 FROM items WHERE id IN (SELECT item FROM names WHERE name = ?) AND ${sql}`;
  return selectValue(db, select, id, ...parameters) !== undefined;
}

export function isIndexed(db: Database, id: string): boolean {
  return selectValue(db, "SELECT 1 FROM names WHERE name = ?", id.toLowerCase()) !== undefined;
}
