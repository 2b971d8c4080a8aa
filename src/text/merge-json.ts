import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import { isRecord } from "../platform/collections.ts";
import type { Side } from "./merge-note.ts";
import { mapVersions, type Versions } from "./versions.ts";

export const clash = Symbol("both sides changed one value");

/** Merges objects key by key, and arrays as sets. `prefer` settles what both sides changed, given its key. */
export function mergeJson(versions: Versions<unknown>, prefer: (key: string) => Side | undefined, key = ""): unknown {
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
    if (entries.some(([, value]) => value === clash)) return clash;
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  const side = prefer(key);
  return side ? versions[side] : clash;
}

/** What either side added, less what either removed. */
export function mergeSets(versions: Versions<readonly string[]>): string[] {
  const { base, mine, theirs } = mapVersions(versions, (list) => new Set(list));
  return uniq([...theirs, ...mine]).filter((one) => !base.has(one) || (mine.has(one) && theirs.has(one)));
}
