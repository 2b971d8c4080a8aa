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

// Finds the Knowledge that a new statement may repeat or contradict. The caller then compares the texts.

export interface Neighbour extends ItemSummary {
  /** The text of the matching chunk. */
  readonly text: string;
  /** The item has other chunks too. */
  readonly hasMore: boolean;
  /** The item is a note's own text, and not a marked item. */
  readonly isFile: boolean;
}

/**
 * Selects Knowledge that is not superseded. A successor counts only if it meets `conditions`, so another project's
 * does not.
 */
function currentKnowledge(conditions: readonly SqlCondition[] = []): SqlCondition {
  const successorFilter = allOf(conditions);
  const sql = `tier = 'knowledge' AND status IS NULL AND NOT EXISTS (
    SELECT 1 FROM names CROSS JOIN links USING (name)
    WHERE names.item = items.id AND kind = 'supersedes' AND links.item != items.id
      AND EXISTS (SELECT 1 FROM items WHERE id = links.item AND ${successorFilter.sql}))`;
  return { sql, parameters: successorFilter.parameters };
}

const maxTerms = 10;
const maxChunksPerTerm = 200;
const maxNeighbours = 8;
const maxUnembeddedNeighbours = 50;

/**
 * Finds neighbours by shared terms. A search snapshot is not used, because rebuilding it after each write would
 * cost more than the write. Only the newest chunks of each term are read: for the rare terms that matter, that is
 * all of them.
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
  const bestFirst = [...scores].sort((a, b) => b[1] - a[1]).map(([chunk]) => chunk);
  return readNeighbours(db, bestFirst, conditions, maxNeighbours);
}

/** Finds the nearest vectors, and adds the newest Knowledge that has no vector yet. */
export async function findNeighboursByMeaning(
  db: Database,
  vector: Vector,
  space: string,
  conditions: readonly SqlCondition[],
): Promise<Neighbour[]> {
  await enableVectors(db);
  const nearest = withSnapshot(db, (snapshot) => {
    if (readMeta(db, "space") !== space) return [];
    const mask = buildFilterMask(snapshot, [{ sql: "tier = 'knowledge'", parameters: [] }, ...conditions]);
    return findNearest(snapshot, { vector, mask, depth: maxNeighbours }).flatMap(
      ({ chunk = 0 }) => snapshot.idOfChunk[chunk] ?? [],
    );
  });
  const unembedded = selectColumn<number>(db, "SELECT chunk FROM pending ORDER BY chunk DESC LIMIT 2000");
  return [
    ...readNeighbours(db, nearest, conditions, maxNeighbours),
    ...readNeighbours(db, unembedded, conditions, maxUnembeddedNeighbours),
  ];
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
  const neighbours: Neighbour[] = [];
  for (const batch of toBatches(chunks, 200)) {
    const rows = statement<Row>(db, select).all(JSON.stringify(batch), ...parameters, count - neighbours.length);
    for (const { item, text, file, parts } of rows) {
      const summary = readItemSummary({ db }, item);
      neighbours.push({ ...summary, text, hasMore: parts > 1, isFile: isWholeFile({ id: summary.id, file }) });
    }
    if (neighbours.length === count) break;
  }
  return neighbours;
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
