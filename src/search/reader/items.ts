import type { IndexedDetails } from "../../indexing/db/rows.ts";
import { type Database, statement } from "../../platform/sqlite/connection.ts";
import { splitAttached } from "../../store/layout.ts";
import type { DateText } from "../../text/dates/calendar.ts";
import { allOf, type SqlCondition } from "../filters.ts";
import type { SearchResult } from "../results/passages.ts";
import type { Snapshot } from "./snapshot.ts";

/** What the index knows of an item, apart from its text. */
export interface ItemRecord {
  /** Its row in the index. */
  readonly row: number;
  readonly id: string;
  /** In the repository. */
  readonly file: string;
  /** As results show it. */
  readonly path: string;
  readonly line: number;
  readonly scope: "user" | "shared";
  readonly tier: string;
  readonly type: string;
  readonly title: string;
  readonly date: DateText;
  /** As it is written, so that tidying keeps notes apart that a later project of that name would. */
  readonly project: string | undefined;
  /** It is found in every project: it names none, or none that exists. */
  readonly isUnscoped: boolean;
  readonly pinned: boolean;
  /** Changes when its text does. */
  readonly version: string;
  readonly entities: readonly string[];
  readonly details: IndexedDetails;
}

type Row = Omit<ItemRecord, "project" | "isUnscoped" | "pinned" | "entities" | "details"> &
  Record<"project" | "entities" | "details", string | null> &
  Record<"pinned" | "isUnscoped", number>;

const select = `
  SELECT id AS row, key AS id, file, path, line, scope, tier, type, title, date, pinned, version, entities, details,
    coalesce(project, project_name) AS project, project IS NULL AS isUnscoped
  FROM items`;

export function readItemRecord(db: Database, row: number): ItemRecord {
  return toRecord(statement<Row>(db, `${select} WHERE items.id = ?`).get(row) as Row);
}

/** By path, then line. */
export function findItemRecords(db: Database, conditions: readonly SqlCondition[]): ItemRecord[] {
  const { sql, parameters } = allOf(conditions);
  return statement<Row>(db, `${select} WHERE ${sql} ORDER BY path, line, file`)
    .all(...parameters)
    .map(toRecord);
}

function toRecord({ project, isUnscoped, pinned, entities, details, ...rest }: Row): ItemRecord {
  return {
    ...rest,
    project: project ?? undefined,
    isUnscoped: isUnscoped === 1,
    pinned: pinned === 1,
    entities: entities?.split("\n") ?? [],
    details: JSON.parse(details ?? "{}"),
  };
}

export type ItemSummary = Pick<
  SearchResult,
  "id" | "path" | "scope" | "tier" | "type" | "title" | "date" | "pinned" | "repository" | "source"
>;

export function readItemSummary({ db }: Pick<Snapshot, "db">, item: number): ItemSummary {
  type Row = Omit<ItemSummary, "pinned"> & { pinned: number; file: string; agent: string; session: string | null };
  const sql =
    "SELECT key AS id, path, scope, tier, type, title, date, pinned, file, agent, session FROM items WHERE id = ?";
  const { pinned, file, agent, session, ...summary } = statement<Row>(db, sql).get(item) as Row;
  const repository = splitAttached(file).attached;
  return {
    ...summary,
    ...(pinned ? { pinned: true } : {}),
    ...(repository && { repository }),
    ...(session && { source: { agent, session_id: session } }),
  };
}
