import type { Project } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import { AmsError } from "../platform/errors.ts";
import { selectColumn, selectLists } from "../platform/sqlite/connection.ts";
import { maxChunkDurationMs } from "../text/chat/chat-chunks.ts";
import { isDay, localDay, parseBound } from "../text/dates/calendar.ts";
import { normaliseLabel, normaliseType } from "../text/notes/kinds.ts";
import { conversationsOf } from "./reader/conversations.ts";
import { chunksWithIds, type Snapshot, timesOfChunks } from "./reader/snapshot.ts";

export interface FilterOptions {
  readonly type?: string;
  /** An item must have them all. `area` also takes `area/billing`. */
  readonly tag?: readonly string[];
  readonly since?: string;
  readonly until?: string;
  readonly all_projects?: boolean;
  readonly include_expired?: boolean;
  readonly include_procedure?: boolean;
}

/** A test on the `items` table. */
export interface SqlCondition {
  readonly sql: string;
  readonly parameters: readonly string[];
  /** The test for the few items that it refuses, where finding those is quicker than finding the rest. */
  readonly refuses?: string;
  /** The same test, if it is on dates: the first or the last instant that it allows. */
  readonly from?: number;
  readonly to?: number;
}

export interface Filter extends SqlCondition {
  readonly name: "project" | "type" | "tag" | "since" | "until" | "expired" | "procedure" | "wrong";
  readonly value: string;
}

export function buildFilters(filters: FilterOptions, scope: Scope): Filter[] {
  const { type = "", include_expired, include_procedure } = filters;
  // A wrong fact misinforms, but a wrong procedure steers. So nobody gets one unasked.
  const wantsProcedures = include_procedure || normaliseType(type) === "procedure";
  return [
    ...conditionsAskedFor(filters, scope),
    ...(include_expired ? [] : [notExpired()]),
    ...(wantsProcedures ? [] : [allBut("procedure", "type = 'procedure'")]),
  ];
}

/** A day lasts to its end, in this machine's time zone. */
export function notExpired(): Filter {
  const now = new Date().toISOString();
  return allBut("expired", "expires IS NOT NULL AND expires < iif(length(expires) = 10, ?, ?)", [localDay(now), now]);
}

function allBut(name: Filter["name"], refuses: string, parameters: string[] = []): Filter {
  return { name, value: "items", sql: `NOT (${refuses})`, refuses, parameters };
}

function conditionsAskedFor(
  { type, tag = [], since, until, all_projects }: FilterOptions,
  { project }: Scope,
): Filter[] {
  const conditions: Filter[] = tag.map(normaliseLabel).map((label) => ({
    name: "tag",
    value: label,
    sql: "id IN (SELECT item FROM tags WHERE tag = ? OR (tag > ? AND tag < ?))",
    parameters: [label, `${label}/`, `${label}0`], // "0" is the character after "/"
  }));
  if (type !== undefined)
    conditions.push({ name: "type", value: type, sql: "type = ?", parameters: [normaliseType(type)] });
  if (project !== undefined && !all_projects) conditions.push(inProject(project));
  if (since !== undefined) conditions.push(dateCondition("since", since));
  if (until !== undefined) conditions.push(dateCondition("until", until));
  const [from, to] = conditions.slice(-2).map(({ parameters }) => parameters[1] ?? "");
  if (since !== undefined && until !== undefined && (from ?? "") > (to ?? ""))
    throw new AmsError("INVALID_INPUT", `since (${since}) is later than until (${until}).`, "Swap the two.");
  return conditions;
}

/** An item with no project is found in all of them. */
export function inProject({ name, keys }: Pick<Project, "name" | "keys">): Filter {
  const sql = "(project IS NULL OR project IN (SELECT value FROM json_each(?)))";
  return { name: "project", value: name, sql, parameters: [JSON.stringify(keys)] };
}

/** A bound as a person gives it. `until` is its last instant, and any other its first. */
export function parseInstant(name: string, written: string): string {
  const instant = parseBound(written, name === "until" ? "end" : "start");
  if (instant !== undefined) return instant;
  const fix = "Give a date (2026-07-02), a time (2026-07-02T09:30) or an age (12h, 30d, 4w).";
  throw new AmsError("INVALID_INPUT", `${name}: ${JSON.stringify(written)} is not a date, or is ambiguous.`, fix);
}

function dateCondition(name: "since" | "until", written: string): Filter {
  const instant = parseInstant(name, written);
  const bound = Date.parse(instant);
  // An item that has only a day is in range if any part of that day is.
  return {
    name,
    value: written,
    sql: `${name === "since" ? "coalesce(ended, date) >=" : "date <="} iif(length(coalesce(ended, date)) = 10, ?, ?)`,
    parameters: [localDay(instant), instant],
    ...(name === "since" ? { from: bound } : { to: bound }),
  };
}

export function allOf(conditions: readonly SqlCondition[]): SqlCondition {
  return {
    sql: conditions.map(({ sql }) => sql).join(" AND ") || "1",
    parameters: conditions.flatMap(({ parameters }) => parameters),
  };
}

/** The instants that the conditions allow; undefined if none is on dates. */
export function dateBoundsOf(conditions: readonly SqlCondition[]): { from: number; to: number } | undefined {
  const from = Math.max(...conditions.flatMap(({ from }) => from ?? []));
  const to = Math.min(...conditions.flatMap(({ to }) => to ?? []));
  return Number.isFinite(from) || Number.isFinite(to) ? { from, to } : undefined;
}

/** 1 for each item that may be returned. Every stream consults it before it keeps its best. */
export type FilterMask = Uint8Array & {
  /** 1 for each chunk of an admitted chat that is outside the dates asked for. */
  untimely?: Uint8Array;
  /** Every chunk of the admitted items, where these are so few that a stream need not look at the others. */
  chunks?: Int32Array;
};

export function admits(admitted: FilterMask, item: number, chunk: number): boolean {
  return admitted[item] === 1 && !admitted.untimely?.[chunk];
}

/** Nearly every search has its project's filter, so the last few masks are kept. */
const recentMasks = () => new Map<string, Uint8Array>();

export function buildFilterMask(snapshot: Snapshot, conditions: readonly SqlCondition[]): FilterMask {
  const masks = snapshot.cached(recentMasks);
  const general = conditions.filter(({ refuses, from, to }) => !refuses && from === undefined && to === undefined);
  const key = JSON.stringify(allOf(general));
  if (masks.size > 16) masks.clear();
  const mask = masks.get(key) ?? selectAdmitted(snapshot, general);
  masks.set(key, mask);
  const admitted = mask.slice();
  for (const item of refusedBy(snapshot, conditions)) admitted[item] = 0;
  // `30d` is another bound at each call, so dates are not part of a mask that is kept.
  const bounds = dateBoundsOf(conditions);
  return Object.assign(admitted, { untimely: bounds && keepWithin(snapshot, admitted, bounds.from, bounds.to) });
}

/** The same, among a few `items`. Undefined if none of them is admitted. */
export function admitOnly(
  snapshot: Snapshot,
  conditions: readonly SqlCondition[],
  items: readonly number[],
): FilterMask | undefined {
  const admitted = buildFilterMask(snapshot, conditions);
  const kept = items.filter((item) => admitted[item]);
  if (kept.length === 0) return undefined;
  admitted.fill(0);
  for (const item of kept) admitted[item] = 1;
  const sql = "SELECT json_group_array(chunks.id) FROM json_each(?) CROSS JOIN chunks ON item = value";
  const [ids = []] = selectLists(snapshot.db, sql, JSON.stringify(kept));
  return Object.assign(admitted, { chunks: chunksWithIds(snapshot, ids) });
}

/** The items that are hidden unless they are asked for. */
export function refusedBy({ db }: Pick<Snapshot, "db">, conditions: readonly SqlCondition[]): number[] {
  return conditions.flatMap(({ refuses, parameters }) =>
    refuses ? selectColumn<number>(db, `SELECT id FROM items WHERE ${refuses}`, ...parameters) : [],
  );
}

function selectAdmitted({ db, orderOfItem }: Snapshot, conditions: readonly SqlCondition[]): Uint8Array {
  const admitted = new Uint8Array(orderOfItem.length);
  if (conditions.length === 0) return admitted.fill(1, 1);
  const { sql, parameters } = allOf(conditions);
  const [ids = []] = selectLists(db, `SELECT json_group_array(id) FROM items WHERE ${sql}`, ...parameters);
  for (const id of ids) admitted[id] = 1;
  return admitted;
}

/** A chat may go on for weeks, so each of its exchanges is tested too. Returns those that fail, if any. */
function keepWithin(snapshot: Snapshot, admitted: Uint8Array, from: number, to: number): Uint8Array | undefined {
  const { itemOfChunk } = snapshot;
  const { first, last } = snapshot.cached(spansOfItems);
  for (let item = 0; item < admitted.length; item++)
    if ((last[item] ?? 0) < from || (first[item] ?? 0) > to) admitted[item] = 0;

  const [times, { isChat }] = [snapshot.cached(timesOfChunks), snapshot.cached(conversationsOf)];
  let untimely: Uint8Array | undefined;
  for (let chunk = 0; chunk < times.length; chunk++) {
    const [time, item] = [times[chunk] ?? 0, itemOfChunk[chunk] ?? 0];
    // Its last turn may be this much later than its first.
    if (!admitted[item] || !isChat[item] || !time || (time + maxChunkDurationMs >= from && time <= to)) continue;
    untimely ??= new Uint8Array(times.length);
    untimely[chunk] = 1;
  }
  return untimely;
}

/** In milliseconds. An item that has only a day lasts all of it. */
function spansOfItems({ db, orderOfItem }: Snapshot) {
  const sql = "SELECT json_group_array(id), json_group_array(date), json_group_array(coalesce(ended, date)) FROM items";
  const [ids, began, ended] = selectLists<unknown>(db, sql) as [number[], string[], string[]];
  function timesAt(edge: "start" | "end", dates: readonly string[]): Float64Array {
    const [times, ofDay] = [new Float64Array(orderOfItem.length), new Map<string, number>()];
    dates.forEach((date, row) => {
      if (isDay(date) && !ofDay.has(date)) ofDay.set(date, Date.parse(parseBound(date, edge) ?? date));
      times[ids[row] ?? 0] = ofDay.get(date) ?? Date.parse(date);
    });
    return times;
  }
  return { first: timesAt("start", began), last: timesAt("end", ended) };
}
