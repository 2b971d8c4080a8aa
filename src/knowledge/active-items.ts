import { listProjects } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import { groupBy } from "../platform/collections.ts";
import { buildFilters, type FilterOptions } from "../search/filters.ts";
import { findItemRecords, type ItemRecord } from "../search/reader/items.ts";
import { retiredItems } from "../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import { parseBound } from "../text/dates/calendar.ts";
import type { ReadContext } from "../transactions/read-context.ts";

/** Where a report points. */
export type ItemLocation = Pick<ItemRecord, "id" | "path" | "line">;

export const locationOf = ({ id, path, line }: ItemRecord): ItemLocation => ({ id, path, line });

/**
 * The Knowledge that is neither superseded, deprecated nor expired, by path and line. A note may call its project by
 * any of its names and ids, so each `project` here is the one id.
 */
export function listActiveItems(
  { db, scope }: ReadContext,
  { all_projects }: Pick<FilterOptions, "all_projects">,
): ItemRecord[] {
  const ids = projectIdsByKey(scope);
  const seen = buildFilters({ all_projects, include_procedure: true }, scope);
  return withScopedSnapshot({ db, scope }, (snapshot) => {
    const retired = snapshot.cachedPerProject(retiredItems);
    return findItemRecords(db, [{ sql: "tier = 'knowledge'", parameters: [] }, ...seen])
      .filter((item) => !retired.has(item.row))
      .map((item) => ({ ...item, project: ids.get(item.project ?? "") ?? item.project }));
  });
}

/** In milliseconds. Infinite for an item that does not expire. */
export function expiryTimeOf({ details: { expires_at } }: ItemRecord): number {
  return expires_at ? Date.parse(parseBound(expires_at, "end") ?? expires_at) : Number.POSITIVE_INFINITY;
}

/** Whether one search can find both. */
export function areVisibleTogether(a: ItemRecord, b: ItemRecord): boolean {
  return a.project === undefined || b.project === undefined || a.project === b.project;
}

/** A name that two projects have stands for both, and so for neither's id. */
export function projectIdsByKey({ repository, project }: Scope): Map<string, string | undefined> {
  const known = listProjects(repository.root).flatMap(({ id, keys }) => keys.map((key) => ({ key, id })));
  return new Map([
    ...(project?.keys ?? []).map((key) => [key, project?.id ?? project?.keys[0]] as const),
    ...Array.from(
      groupBy(known, ({ key }) => key),
      ([key, [only, other]]) => [key, other ? key : only?.id] as const,
    ),
  ]);
}
