import { keyOfEntity, partsOfEntity } from "../text/entities.ts";

/** The rows of the `entities` table for one item. A whole name outranks the same key as a part of another. */
export function entityKeysOf(names: readonly string[]): Map<string, boolean> {
  const keys = new Map<string, boolean>();
  for (const name of names) for (const key of partsOfEntity(name)) keys.set(key, false);
  for (const name of names) keys.set(keyOfEntity(name), true);
  return keys;
}
