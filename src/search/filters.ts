// Filters are SQL conditions on the `items` table. A search turns them into a mask, which every retriever checks
// before it keeps its best hits, so that a filter can never starve the results.

import { LRUCache } from "lru-cache";
import type { Project } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import { AmsError } from "../platform/errors.ts";
import { selectColumn, selectLists } from "../platform/sqlite/connection.ts";
import { maxChunkDurationMs } from "../text/chat/chat-chunks.ts";
import { isDay, localDay, parseBound, type TimeRange } from "../text/dates/calendar.ts";
import { normaliseLabel, normaliseType } from "../text/notes/kinds.ts";
import { chunksWithIds, chunkTimes, conversations, type Snapshot } from "./reader/snapshot.ts";

export interface FilterOptions {
  readonly type?: string;
  /** An item must have all of these tags. The tag `area` also matches `area/billing`. */
  readonly tag?: readonly string[];
  readonly since?: string;
  readonly until?: string;
  readonly all_projects?: boolean;
  readonly include_expired?: boolean;
  readonly include_procedure?: boolean;
}

/** A condition on the `items` table. */
export interface SqlCondition {
  readonly sql: string;
  readonly parameters: readonly string[];
  /** The opposite condition. The default filters have one, because listing the few items that they hide is quicker. */
  readonly excludes?: string;
  /** For a date filter, the first instant that it allows, in milliseconds. */
  readonly from?: number;
  /** For a date filter, the last instant that it allows, in milliseconds. */
  readonly to?: number;
}

/** A condition with a name and a value, by which an empty response can say what hid the matches. */
export interface Filter extends SqlCondition {
  readonly name: "project" | "type" | "tag" | "since" | "until" | "expired" | "procedure" | "wrong" | "retired";
  readonly value: string;
}

/** Returns the filters that the options ask for, followed by the default filters that they do not turn off. */
export function buildFilters(options: FilterOptions, { project }: Scope): Filter[] {
  const { type, tag = [] } = options;
  const filters = tag.map(hasTag);
  if (type !== undefined)
    filters.push({ name: "type", value: type, sql: "type = ?", parameters: [normaliseType(type)] });
  if (project !== undefined && !options.all_projects) filters.push(inProject(project));
  filters.push(...dateFilters(options));
  if (!options.include_expired) filters.push(notExpired());
  // An agent would follow a wrong procedure, which is worse than reading a wrong fact. So procedures must be asked for.
  const wantsProcedures = options.include_procedure || normaliseType(type ?? "") === "procedure";
  if (!wantsProcedures) filters.push(excluding("procedure", "type = 'procedure'"));
  filters.push(excluding("retired", isRetired));
  return filters;
}

/** The first test lets SQLite use the partial index on `status`, and keeps the condition from being NULL. */
export const isRetired = "status IS NOT NULL AND status = 'retired'";

/** Builds a default filter, which hides the items that meet the condition `excludes`. */
export function excluding(name: Filter["name"], excludes: string, parameters: string[] = []): Filter {
  return { name, value: "items", sql: `NOT (${excludes})`, excludes, parameters };
}

/** An item whose expiry is a day lasts to the end of that day, in this machine's time zone. */
export function notExpired(): Filter {
  const now = new Date().toISOString();
  const isExpired = "expires IS NOT NULL AND expires < iif(length(expires) = 10, ?, ?)";
  return excluding("expired", isExpired, [localDay(now), now]);
}

/** An item that has no project is found in every project. */
export function inProject({ name, keys }: Pick<Project, "name" | "keys">): Filter {
  const sql = "(project IS NULL OR project IN (SELECT value FROM json_each(?)))";
  return { name: "project", value: name, sql, parameters: [JSON.stringify(keys)] };
}

function hasTag(tag: string): Filter {
  const label = normaliseLabel(tag);
  return {
    name: "tag",
    value: label,
    sql: "id IN (SELECT item FROM tags WHERE tag = ? OR (tag > ? AND tag < ?))",
    parameters: [label, `${label}/`, `${label}0`], // "0" is the character after "/".
  };
}

function dateFilters({ since, until }: FilterOptions): Filter[] {
  const start = since === undefined ? undefined : dateFilter("since", since);
  const end = until === undefined ? undefined : dateFilter("until", until);
  if (start?.from !== undefined && end?.to !== undefined && start.from > end.to)
    throw new AmsError("INVALID_INPUT", `since (${since}) is later than until (${until}).`, "Swap the two.");
  return [start, end].filter((filter) => filter !== undefined);
}

/** An item that is dated by a day alone is in range if any part of that day is. */
function dateFilter(name: "since" | "until", value: string): Filter {
  const instant = parseInstant(name, value);
  const parameters = [localDay(instant), instant];
  const bound = "iif(length(coalesce(ended, date)) = 10, ?, ?)";
  return name === "since"
    ? { name, value, sql: `coalesce(ended, date) >= ${bound}`, parameters, from: Date.parse(instant) }
    : { name, value, sql: `date <= ${bound}`, parameters, to: Date.parse(instant) };
}

/** Parses a date, a time or an age. For the option `until`, a day means its last instant; otherwise its first. */
export function parseInstant(option: string, value: string): string {
  const instant = parseBound(value, option === "until" ? "end" : "start");
  if (instant !== undefined) return instant;
  const fix = "Give a date (2026-07-02), a time (2026-07-02T09:30) or an age (12h, 30d, 4w).";
  throw new AmsError("INVALID_INPUT", `${option}: ${JSON.stringify(value)} is not a date, or is ambiguous.`, fix);
}

export function allOf(conditions: readonly SqlCondition[]): SqlCondition {
  return {
    sql: conditions.map(({ sql }) => sql).join(" AND ") || "1",
    parameters: conditions.flatMap(({ parameters }) => parameters),
  };
}

/** Returns the range of time that the conditions allow, or undefined if none of them is a date filter. */
export function dateBoundsOf(conditions: readonly SqlCondition[]): { from: number; to: number } | undefined {
  const from = Math.max(...conditions.flatMap(({ from }) => from ?? []));
  const to = Math.min(...conditions.flatMap(({ to }) => to ?? []));
  return Number.isFinite(from) || Number.isFinite(to) ? { from, to } : undefined;
}

/** Indexed by item, with 1 for each item that may be returned. */
export type FilterMask = Uint8Array & {
  /** Indexed by chunk, with 1 for each chunk of an allowed chat that lies outside the date filters. */
  outOfRange?: Uint8Array;
  /** All the chunks of the allowed items. It is set if they are so few that a retriever need not scan the others. */
  chunks?: Int32Array;
};

export function allowsChunk(mask: FilterMask, item: number, chunk: number): boolean {
  return mask[item] === 1 && !mask.outOfRange?.[chunk];
}

export function buildFilterMask(snapshot: Snapshot, conditions: readonly SqlCondition[]): FilterMask {
  // A bound such as `30d` is different at each call, so dates and expiry stay out of the cached part.
  const stable = conditions.filter(({ excludes, from, to }) => !excludes && from === undefined && to === undefined);
  const mask = readCachedMask(snapshot, stable).slice();
  for (const item of listExcludedItems(snapshot, conditions)) mask[item] = 0;
  const bounds = dateBoundsOf(conditions);
  if (bounds) clearItemsOutside(snapshot, mask, bounds);
  return Object.assign(mask, { outOfRange: bounds && findChunksOutside(snapshot, mask, bounds) });
}

/** Builds a mask that allows only those of `items` that meet the conditions. Returns undefined if none does. */
export function buildMaskForItems(
  snapshot: Snapshot,
  conditions: readonly SqlCondition[],
  items: readonly number[],
): FilterMask | undefined {
  const mask = buildFilterMask(snapshot, conditions);
  const allowed = items.filter((item) => mask[item]);
  if (allowed.length === 0) return undefined;
  mask.fill(0);
  for (const item of allowed) mask[item] = 1;
  const sql = "SELECT json_group_array(chunks.id) FROM json_each(?) CROSS JOIN chunks ON item = value";
  const [chunkIds = []] = selectLists(snapshot.db, sql, JSON.stringify(allowed));
  return Object.assign(mask, { chunks: chunksWithIds(snapshot, chunkIds) });
}

/** Lists the items that the default filters among `conditions` hide. */
export function listExcludedItems({ db }: Snapshot, conditions: readonly SqlCondition[]): number[] {
  return conditions.flatMap(({ excludes, parameters }) =>
    excludes ? selectColumn<number>(db, `SELECT id FROM items WHERE ${excludes}`, ...parameters) : [],
  );
}

const createMaskCache = () => new LRUCache<string, Uint8Array>({ max: 16 });

/** Nearly every search has its project's filter, so the last few masks are cached. */
function readCachedMask(snapshot: Snapshot, conditions: readonly SqlCondition[]): Uint8Array {
  const cache = snapshot.cached(createMaskCache);
  const key = JSON.stringify(allOf(conditions));
  const mask = cache.get(key) ?? readMask(snapshot, conditions);
  cache.set(key, mask);
  return mask;
}

function readMask({ db, orderOfItem }: Snapshot, conditions: readonly SqlCondition[]): Uint8Array {
  const mask = new Uint8Array(orderOfItem.length);
  if (conditions.length === 0) return mask.fill(1, 1);
  const { sql, parameters } = allOf(conditions);
  const [items = []] = selectLists(db, `SELECT json_group_array(id) FROM items WHERE ${sql}`, ...parameters);
  for (const item of items) mask[item] = 1;
  return mask;
}

function clearItemsOutside(snapshot: Snapshot, mask: Uint8Array, { from, to }: TimeRange): void {
  const { starts, ends } = snapshot.cached(readItemTimeSpans);
  for (let item = 0; item < mask.length; item++)
    if ((ends[item] ?? 0) < from || (starts[item] ?? 0) > to) mask[item] = 0;
}

/** A chat may go on for weeks, so each of its chunks is tested too. Returns undefined if all are within the range. */
function findChunksOutside(snapshot: Snapshot, mask: Uint8Array, { from, to }: TimeRange): Uint8Array | undefined {
  const { itemOfChunk } = snapshot;
  const times = snapshot.cached(chunkTimes);
  const { isChat } = snapshot.cached(conversations);
  let outOfRange: Uint8Array | undefined;
  for (let chunk = 0; chunk < times.length; chunk++) {
    const start = times[chunk] ?? 0;
    const item = itemOfChunk[chunk] ?? 0;
    if (!mask[item] || !isChat[item] || !start) continue;
    if (start + maxChunkDurationMs >= from && start <= to) continue;
    outOfRange ??= new Uint8Array(times.length);
    outOfRange[chunk] = 1;
  }
  return outOfRange;
}

/** Reads when each item starts and ends, in milliseconds. An item that is dated by a day alone lasts all day. */
function readItemTimeSpans({ db, orderOfItem }: Snapshot) {
  const sql = "SELECT json_group_array(id), json_group_array(date), json_group_array(coalesce(ended, date)) FROM items";
  const [items, startDates, endDates] = selectLists<unknown>(db, sql) as [number[], string[], string[]];
  function toTimes(dates: readonly string[], edge: "start" | "end"): Float64Array {
    const times = new Float64Array(orderOfItem.length);
    const timeOfDay = new Map<string, number>();
    dates.forEach((date, row) => {
      if (isDay(date) && !timeOfDay.has(date)) timeOfDay.set(date, Date.parse(parseBound(date, edge) ?? date));
      times[items[row] ?? 0] = timeOfDay.get(date) ?? Date.parse(date);
    });
    return times;
  }
  return { starts: toTimes(startDates, "start"), ends: toTimes(endDates, "end") };
}
