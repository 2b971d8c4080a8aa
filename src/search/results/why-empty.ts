import { selectColumn } from "../../platform/sqlite/connection.ts";
import { plural } from "../../platform/strings.ts";
import { listOtherUsers } from "../../store/walk.ts";
import { notesFolderOf, type ReadContext } from "../../transactions/read-context.ts";
import { admits, buildFilterMask, type Filter } from "../filters.ts";
import type { Scored } from "../ranking/top-k.ts";
import type { Snapshot } from "../reader/snapshot.ts";

export const emptyReasons = [
  "empty_memory",
  "no_match",
  "below_threshold",
  "filtered_out",
  "other_projects",
  "cooldown",
  "task_budget_spent",
  "index_pending",
] as const;

export interface WhyEmpty {
  reason: (typeof emptyReasons)[number];
  message: string;
  suggestions: string[];
  /** The strongest evidence of each kind, as a share of what is needed. */
  best_scores?: { meaning?: number; keywords?: number };
  /** How many of the matching items each filter leaves out. */
  filters?: { filter: string; value: string; removed: number }[];
  /** Words of the query that the memory does not have. */
  unknown_words?: { word: string; nearest: string[] }[];
}

export function explainEmptyMemory(readContext: ReadContext): WhyEmpty {
  const busy = readContext.notices.find(({ code }) => code === "index_busy");
  if (busy)
    return { reason: "index_pending", message: `Nothing is indexed so far. ${busy.message}`, suggestions: [busy.fix] };
  const others = listOtherUsers(readContext.scope);
  const suggestions = [
    ...(others.length > 0
      ? [
          `You are ${readContext.scope.user}, and this repository has folders for ${others.join(", ")}. If one is yours, run \`ams user use NAME\`.`,
        ]
      : []),
    `Save Markdown notes in ${notesFolderOf(readContext)}, or run \`ams write PATH --body TEXT\`.`,
    "Or use a folder of notes: `ams repo add NAME DIR`, then `ams repo use NAME`.",
  ];
  return { reason: "empty_memory", message: "This memory has no notes yet.", suggestions };
}

const hiddenAs: Partial<Record<Filter["name"], (count: number) => string>> = {
  expired: (count) => `${count} expired`,
  procedure: (count) => `procedures (${count}) are given only on request`,
  wrong: (count) => `${count} rated wrong and not verified since`,
};

export function remedyFor({ name, value, refuses }: Filter): string {
  if (name === "wrong") return "with `ams search`, which marks what was rated wrong";
  if (refuses) return `with --include-${name}`;
  return name === "project" ? "with --all-projects" : `without --${name} ${value}`;
}

/**
 * For `hits` that would be returned but for the filters. `findsAny` tries fewer filters, so that
 * nothing is suggested that would be empty again.
 */
export function explainFilters(
  snapshot: Snapshot,
  hits: readonly Scored[],
  conditions: readonly Filter[],
  findsAny: (kept: readonly Filter[]) => boolean,
): WhyEmpty {
  const removedBy = (filter: Filter) => {
    const admitted = buildFilterMask(snapshot, [filter]);
    return hits.filter(({ item, chunk = 0 }) => !admits(admitted, item, chunk)).length;
  };
  // One that nobody asked for is worth a word only if it hid something.
  const all = conditions.filter((filter) => !filter.refuses || removedBy(filter) > 0);
  const filters = all.map((filter) => ({ filter: filter.name, value: filter.value, removed: removedBy(filter) }));
  const enough = all.filter((dropped) => findsAny(conditions.filter((filter) => filter !== dropped)));
  const remedies = enough.length > 0 ? enough.map(remedyFor) : [all.map(remedyFor).join(" and ")];
  const isElsewhere = enough.some(({ name }) => name === "project");
  const counts = filters
    .filter(({ filter, removed }) => filter !== "project" || removed > 0 || filters.length === 1)
    .map(({ filter, value, removed }) => hiddenAs[filter]?.(removed) ?? `${filter} ${value} removed ${removed}`)
    .join(", ");
  const types = selectColumn<string>(
    snapshot.db,
    "SELECT type FROM items GROUP BY type ORDER BY count(*) DESC, type LIMIT 12",
  );
  const asksForNoSuchType = all.some(({ name, parameters }) => name === "type" && !types.includes(parameters[0] ?? ""));
  return {
    reason: isElsewhere ? "other_projects" : "filtered_out",
    message: isElsewhere
      ? `${plural(hits.length, "item")} would match, but only in other projects.`
      : `${plural(hits.length, "item")} would match, but ${counts}.${asksForNoSuchType ? ` The commonest types here: ${types.join(", ")}.` : ""}`,
    suggestions: remedies.map((words) => `Ask again ${words}.`),
    filters,
  };
}
