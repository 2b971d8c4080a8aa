// A client's config.ts changes parsed data with these helpers. `rewriteConfig` then carries the change over to the text.
import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { isRecord } from "../../platform/collections.ts";
import { type ConfigData, type EmptyContainers, encodePath, type KeyPath, listMembers } from "./format.ts";

const valueAt = (data: unknown, ...path: KeyPath): unknown =>
  path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), data);

/** If there is no object at the path, returns a new empty object that is not part of `data`. */
export function recordAt(data: unknown, ...path: KeyPath): ConfigData {
  const value = valueAt(data, ...path);
  return isRecord(value) ? value : {};
}

export function listAt(data: unknown, ...path: KeyPath): unknown[] {
  const value = valueAt(data, ...path);
  return Array.isArray(value) ? value : [];
}

/** Creates the missing objects on the path. Throws at a value of another type, which the client would reject too. */
export function ensureRecord(data: ConfigData, ...path: KeyPath): ConfigData {
  return path.reduce((parent: ConfigData, key) => {
    parent[key] ??= {};
    if (isRecord(parent[key])) return parent[key];
    throw new SyntaxError(`not valid (${key} must be an object)`);
  }, data);
}

export function addToList(parent: ConfigData, key: string, items: readonly string[]): void {
  const list = parent[key] ?? [];
  if (!Array.isArray(list)) throw new SyntaxError(`not valid (${key} must be a list)`);
  parent[key] = [...list, ...uniq(items).filter((item) => !list.includes(item))];
}

export function removeFromList(parent: ConfigData, key: string, shouldRemove: (item: string) => boolean): void {
  const list = parent[key];
  if (Array.isArray(list)) parent[key] = list.filter((item) => typeof item !== "string" || !shouldRemove(item));
}

/**
 * Deletes from `after` the objects and lists that a removal has emptied. Those that were already empty before AMS came
 * (`empties`) stay, and so do the lists that the client requires.
 */
export function pruneEmptied(
  before: ConfigData,
  after: ConfigData,
  empties: EmptyContainers,
  requiredLists: readonly string[],
  path: KeyPath = [],
): void {
  for (const [key, value] of Object.entries(after)) {
    if (isDeepStrictEqual(before[key], value)) continue;
    if (isRecord(value)) pruneEmptied(recordAt(before, key), value, empties, requiredLists, [...path, key]);
    const pathPrefix = encodePath([...path, key]).slice(0, -1);
    const wasThereBefore = Object.keys(empties).some((emptyPath) => emptyPath.startsWith(pathPrefix));
    const isEmpty =
      typeof value === "object" &&
      listMembers(value).every(([name, inner]) => requiredLists.includes(`${name}`) && listMembers(inner).length === 0);
    if (isEmpty && !wasThereBefore && !requiredLists.includes(key)) delete after[key];
  }
}
