import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { isRecord } from "../../platform/collections.ts";
import { type ConfigData, type Empties, type KeyPath, keyOf, membersOf } from "./format.ts";

// A client says what it wants by changing parsed data with these. `rewrite` then carries that over to the text.

const valueAt = (data: unknown, ...path: KeyPath): unknown =>
  path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), data);

/** An empty object that belongs to nothing, if there is none at the path. */
export function recordAt(data: unknown, ...path: KeyPath): ConfigData {
  const value = valueAt(data, ...path);
  return isRecord(value) ? value : {};
}

export function listAt(data: unknown, ...path: KeyPath): unknown[] {
  const value = valueAt(data, ...path);
  return Array.isArray(value) ? value : [];
}

/** Makes the objects on the path. Anything else in their place would be as invalid to the client. */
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

export function dropFromList(parent: ConfigData, key: string, isDropped: (item: string) => boolean): void {
  const list = parent[key];
  if (Array.isArray(list)) parent[key] = list.filter((item) => typeof item !== "string" || !isDropped(item));
}

/** Drops the objects and lists that a removal left empty, but for those that the user had so and `required` ones. */
export function prune(
  before: ConfigData,
  after: ConfigData,
  empties: Empties,
  required: readonly string[],
  path: KeyPath = [],
): void {
  for (const [key, value] of Object.entries(after)) {
    if (isDeepStrictEqual(before[key], value)) continue;
    if (isRecord(value)) prune(recordAt(before, key), value, empties, required, [...path, key]);
    const prefix = keyOf([...path, key]).slice(0, -1);
    const isTheirs = Object.keys(empties).some((empty) => empty.startsWith(prefix));
    const isHollow =
      typeof value === "object" &&
      membersOf(value).every(([name, inner]) => required.includes(`${name}`) && membersOf(inner).length === 0);
    if (isHollow && !isTheirs && !required.includes(key)) delete after[key];
  }
}
