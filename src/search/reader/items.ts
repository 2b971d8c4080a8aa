import type { IndexedDetails } from "../../indexing/db/rows.ts";
import { type Database, statement } from "../../platform/sqlite/connection.ts";
import { splitAttached } from "../../store/layout.ts";
import type { DateText } from "../../text/dates/calendar.ts";
import { allOf, type SqlCondition } from "../filters.ts";
import type { SearchResult } from "../schemas.ts";

/** What the index knows about an item, apart from its text. */
export interface ItemRecord {
  /** The item's row id in the index. */
  readonly row: number;
  readonly id: string;
  /** The file's path from the root of the repository. */
  readonly file: string;
  /** The path that results show. */
  readonly path: string;
  readonly line: number;
  readonly scope: "user" | "shared";
  readonly tier: string;
  readonly type: string;
  readonly title: string;
  readonly date: DateText;
  /** The project as the item names it, even if there is none of that name yet. Cleanup keeps such notes apart. */
  readonly project: string | undefined;
  /** True if the item is found in every project, because it names none or none that exists. */
  readonly isUnscoped: boolean;
  readonly pinned: boolean;
  /** A hash that changes when the item's text does. */
  readonly version: string;
  readonly entities: readonly string[];
  readonly details: IndexedDetails;
}

type RecordRow = Omit<ItemRecord, "project" | "isUnscoped" | "pinned" | "entities" | "details"> &
  Record<"project" | "entities" | "details", string | null> &
  Record<"pinned" | "isUnscoped", number>;

const selectRecords = `
  SELECT id AS row, key AS id, file, path, line, scope, tier, type, title, date, pinned, version, entities, details,
    coalesce(project, project_name) AS project, project IS NULL AS isUnscoped
  FROM items`;

export function readItemRecord(db: Database, row: number): ItemRecord {
  return toRecord(statement<RecordRow>(db, `${selectRecords} WHERE items.id = ?`).get(row) as RecordRow);
}

/** Returns the items that meet all the conditions, ordered by path and then by line. */
export function findItemRecords(db: Database, conditions: readonly SqlCondition[]): ItemRecord[] {
  const { sql, parameters } = allOf(conditions);
  return statement<RecordRow>(db, `${selectRecords} WHERE ${sql} ORDER BY path, line, file`)
    .all(...parameters)
    .map(toRecord);
}

function toRecord({ project, isUnscoped, pinned, entities, details, ...rest }: RecordRow): ItemRecord {
  return {
    ...rest,
    project: project ?? undefined,
    isUnscoped: isUnscoped === 1,
    pinned: pinned === 1,
    entities: entities?.split("\n") ?? [],
    details: JSON.parse(details ?? "{}"),
  };
}

/** The fields of a result that identify its item. */
export type ItemSummary = Pick<
  SearchResult,
  "id" | "path" | "scope" | "tier" | "type" | "title" | "date" | "pinned" | "repository" | "source"
>;

type SummaryRow = Omit<ItemSummary, "pinned"> & { pinned: number; file: string; agent: string; session: string | null };

export function readItemSummary({ db }: { db: Database }, item: number): ItemSummary {
  const sql =
    "SELECT key AS id, path, scope, tier, type, title, date, pinned, file, agent, session FROM items WHERE id = ?";
  const { pinned, file, agent, session, ...summary } = statement<SummaryRow>(db, sql).get(item) as SummaryRow;
  const repository = splitAttached(file).attached;
  return {
    ...summary,
    ...(pinned ? { pinned: true } : {}),
    ...(repository && { repository }),
    ...(session && { source: { agent, session_id: session } }),
  };
}
