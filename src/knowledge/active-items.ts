import { listProjects } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import { groupBy } from "../platform/collections.ts";
import { buildFilters, type FilterOptions } from "../search/filters.ts";
import { findItemRecords, type ItemRecord } from "../search/reader/items.ts";
import { outdatedItems } from "../search/reader/link-graph.ts";
import { withScopedSnapshot } from "../search/reader/snapshot.ts";
import { parseBound } from "../text/dates/calendar.ts";
import type { ReadContext } from "../transactions/read-context.ts";

/** The place of an item, as reports show it. */
export type ItemLocation = Pick<ItemRecord, "id" | "path" | "line">;

export const locationOf = ({ id, path, line }: ItemRecord): ItemLocation => ({ id, path, line });

/**
 * Lists the Knowledge that is not superseded, deprecated or expired, by path and line. A note may refer to its project
 * by any name or id, so each item's `project` is replaced with the canonical id.
 */
export function listActiveItems(
  { db, scope }: ReadContext,
  { all_projects }: Pick<FilterOptions, "all_projects">,
): ItemRecord[] {
  const ids = projectIdsByKey(scope);
  const filters = buildFilters({ all_projects, include_procedure: true }, scope);
  return withScopedSnapshot({ db, scope }, (snapshot) => {
    const outdated = snapshot.cachedPerProject(outdatedItems);
    return findItemRecords(db, [{ sql: "tier = 'knowledge'", parameters: [] }, ...filters])
      .filter((item) => !outdated.has(item.row))
      .map((item) => ({ ...item, project: ids.get(item.project ?? "") ?? item.project }));
  });
}

/** Returns when the item expires, in epoch milliseconds, or Infinity if it never does. */
export function expiryTimeOf({ details: { expires_at } }: ItemRecord): number {
  return expires_at ? Date.parse(parseBound(expires_at, "end") ?? expires_at) : Number.POSITIVE_INFINITY;
}

/** Whether a single search could return both items. */
export function areVisibleTogether(a: ItemRecord, b: ItemRecord): boolean {
  return a.project === undefined || b.project === undefined || a.project === b.project;
}

/** Maps each name and id of a project to its canonical id. A name that two projects share maps to itself. */
export function projectIdsByKey({ repository, project }: Scope): Map<string, string | undefined> {
  const projectKeys = listProjects(repository.root).flatMap(({ id, keys }) => keys.map((key) => ({ key, id })));
  return new Map([
    ...(project?.keys ?? []).map((key) => [key, project?.id ?? project?.keys[0]] as const),
    ...Array.from(
      groupBy(projectKeys, ({ key }) => key),
      ([key, [only, other]]) => [key, other ? key : only?.id] as const,
    ),
  ]);
}
