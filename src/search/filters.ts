import type { Project } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import { AmsError } from "../platform/errors.ts";
import { localDay, parseBound } from "../text/dates/calendar.ts";
import { normaliseLabel, normaliseType } from "../text/notes/kinds.ts";

export interface Filters {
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
export interface Condition {
  readonly sql: string;
  readonly parameters: readonly string[];
  /** The test for the few items that it refuses, where finding those is quicker than finding the rest. */
  readonly refuses?: string;
  /** The same test, if it is on dates: the first or the last instant that it allows. */
  readonly from?: number;
  readonly to?: number;
}

export interface Filter extends Condition {
  readonly name: "project" | "type" | "tag" | "since" | "until" | "expired" | "procedure" | "wrong";
  readonly value: string;
}

export function conditionsOf(filters: Filters, scope: Scope): Filter[] {
  const { type = "", include_expired, include_procedure } = filters;
  // A wrong fact misinforms, but a wrong procedure steers. So nobody gets one unasked.
  const wantsProcedures = include_procedure || normaliseType(type) === "procedure";
  return [
    ...conditionsAskedFor(filters, scope),
    ...(include_expired ? [] : [unexpired()]),
    ...(wantsProcedures ? [] : [allBut("procedure", "type = 'procedure'")]),
  ];
}

/** A day lasts to its end, in this machine's time zone. */
export function unexpired(): Filter {
  const now = new Date().toISOString();
  return allBut("expired", "expires IS NOT NULL AND expires < iif(length(expires) = 10, ?, ?)", [localDay(now), now]);
}

function allBut(name: Filter["name"], refuses: string, parameters: string[] = []): Filter {
  return { name, value: "items", sql: `NOT (${refuses})`, refuses, parameters };
}

function conditionsAskedFor({ type, tag = [], since, until, all_projects }: Filters, { project }: Scope): Filter[] {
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
export function instantOf(name: string, written: string): string {
  const instant = parseBound(written, name === "until" ? "end" : "start");
  if (instant !== undefined) return instant;
  const fix = "Give a date (2026-07-02), a time (2026-07-02T09:30) or an age (12h, 30d, 4w).";
  throw new AmsError("INVALID_INPUT", `${name}: ${JSON.stringify(written)} is not a date, or is ambiguous.`, fix);
}

function dateCondition(name: "since" | "until", written: string): Filter {
  const instant = instantOf(name, written);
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

export function allOf(conditions: readonly Condition[]): Condition {
  return {
    sql: conditions.map(({ sql }) => sql).join(" AND ") || "1",
    parameters: conditions.flatMap(({ parameters }) => parameters),
  };
}

/** The instants that the conditions allow; undefined if none is on dates. */
export function boundsOf(conditions: readonly Condition[]): { from: number; to: number } | undefined {
  const from = Math.max(...conditions.flatMap(({ from }) => from ?? []));
  const to = Math.min(...conditions.flatMap(({ to }) => to ?? []));
  return Number.isFinite(from) || Number.isFinite(to) ? { from, to } : undefined;
}
