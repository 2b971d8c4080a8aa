import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { isRecord } from "../../platform/collections.ts";

/** The three inputs of a merge: the common ancestor, this machine's version and the other machine's version. */
export interface MergeVersions<T> {
  readonly base: T;
  readonly mine: T;
  readonly theirs: T;
}

export function mapVersions<From, To>(
  { base, mine, theirs }: MergeVersions<From>,
  map: (version: From) => To,
): MergeVersions<To> {
  return { base: map(base), mine: map(mine), theirs: map(theirs) };
}

export type MergeSide = "mine" | "theirs";

export const jsonConflict = Symbol("both sides changed one value");

/**
 * Merges objects key by key, and arrays as sets. If both sides changed a value, `prefer` chooses a side from its key;
 * if it chooses none, the result is `jsonConflict`.
 */
export function mergeJson(
  versions: MergeVersions<unknown>,
  prefer: (key: string) => MergeSide | undefined,
  key = "",
): unknown {
  const { base, mine, theirs } = versions;
  if (isDeepStrictEqual(mine, base) || isDeepStrictEqual(mine, theirs)) return theirs;
  if (isDeepStrictEqual(theirs, base)) return mine;
  if (Array.isArray(mine) && Array.isArray(theirs)) {
    const sets = mapVersions(versions, (list) =>
      Array.isArray(list) ? list.map((value) => JSON.stringify(value)) : [],
    );
    return mergeSets(sets).map((value) => JSON.parse(value));
  }
  if (isRecord(mine) && isRecord(theirs)) {
    const entries = uniq([...Object.keys(theirs), ...Object.keys(mine)]).map((name) => {
      const values = mapVersions(versions, (value) =>
        isRecord(value) && Object.hasOwn(value, name) ? value[name] : undefined,
      );
      return [name, mergeJson(values, prefer, name)] as const;
    });
    if (entries.some(([, value]) => value === jsonConflict)) return jsonConflict;
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  const side = prefer(key);
  return side ? versions[side] : jsonConflict;
}

/** Keeps what either side added, and drops what either side removed. */
export function mergeSets(versions: MergeVersions<readonly string[]>): string[] {
  const { base, mine, theirs } = mapVersions(versions, (list) => new Set(list));
  return uniq([...theirs, ...mine]).filter((value) => !base.has(value) || (mine.has(value) && theirs.has(value)));
}
