import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { isRecord } from "../../platform/collections.ts";

/** A file as two machines last agreed on it, and as each has it now. */
export interface MergeVersions<T> {
  readonly base: T;
  readonly mine: T;
  readonly theirs: T;
}

export function mapVersions<From, To>(
  { base, mine, theirs }: MergeVersions<From>,
  map: (one: From) => To,
): MergeVersions<To> {
  return { base: map(base), mine: map(mine), theirs: map(theirs) };
}

export type MergeSide = "mine" | "theirs";

export const jsonConflict = Symbol("both sides changed one value");

/** Merges objects key by key, and arrays as sets. `prefer` settles what both sides changed, given its key. */
export function mergeJson(
  versions: MergeVersions<unknown>,
  prefer: (key: string) => MergeSide | undefined,
  key = "",
): unknown {
  const { base, mine, theirs } = versions;
  if (isDeepStrictEqual(mine, base) || isDeepStrictEqual(mine, theirs)) return theirs;
  if (isDeepStrictEqual(theirs, base)) return mine;
  if (Array.isArray(mine) && Array.isArray(theirs)) {
    const sets = mapVersions(versions, (list) => (Array.isArray(list) ? list.map((one) => JSON.stringify(one)) : []));
    return mergeSets(sets).map((one) => JSON.parse(one));
  }
  if (isRecord(mine) && isRecord(theirs)) {
    const entries = uniq([...Object.keys(theirs), ...Object.keys(mine)]).map((name) => {
      const values = mapVersions(versions, (one) =>
        isRecord(one) && Object.hasOwn(one, name) ? one[name] : undefined,
      );
      return [name, mergeJson(values, prefer, name)] as const;
    });
    if (entries.some(([, value]) => value === jsonConflict)) return jsonConflict;
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  const side = prefer(key);
  return side ? versions[side] : jsonConflict;
}

/** What either side added, less what either removed. */
export function mergeSets(versions: MergeVersions<readonly string[]>): string[] {
  const { base, mine, theirs } = mapVersions(versions, (list) => new Set(list));
  return uniq([...theirs, ...mine]).filter((one) => !base.has(one) || (mine.has(one) && theirs.has(one)));
}
