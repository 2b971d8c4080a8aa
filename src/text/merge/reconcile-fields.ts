import { isDeepStrictEqual } from "node:util";
import { type FieldEdits, readLines, setFrontMatterFields, setMarkerFields, splitMarker } from "../markdown/edit.ts";
import { type Fields, toFields } from "../markdown/front-matter.ts";
import { type MergeVersions, mapVersions, mergeSets } from "./three-way.ts";

// Two people may verify, pin, retire or add aliases to the same item between syncs, and that must not cause a conflict. These
// fields are therefore made equal in all three versions before the lines are merged.

const reviewKeys = ["verified", "review_after", "cited", "pinned"];
const reconciledKeys = [...reviewKeys, "aliases", "retired_at", "retired_reason"];

export function reconcileFrontMatter(versions: MergeVersions<string>): MergeVersions<string> {
  return reconcile(versions, (text) => readLines(text).frontMatter.fields, setFrontMatterFields);
}

export function reconcileMarker(versions: MergeVersions<string>): MergeVersions<string> {
  return reconcile(
    versions,
    (item) => toFields(splitMarker(item)?.fields ?? {}),
    (item, edits) => setMarkerFields(item, edits) ?? item,
  );
}

/** Returns `item` with the retirement of `other`, if `other` was retired. */
export function keepRetirement(item: string, other: string): string {
  const fields = toFields(splitMarker(other)?.fields ?? {});
  const retired_at = fields.get("retired_at")?.[0];
  return (
    (retired_at && setMarkerFields(item, { retired_at, retired_reason: fields.get("retired_reason")?.[0] })) || item
  );
}

function reconcile(
  versions: MergeVersions<string>,
  readFields: (text: string) => Fields,
  edit: (text: string, edits: FieldEdits) => string,
): MergeVersions<string> {
  const removeFields = (text: string, keys: readonly string[]) =>
    edit(text, Object.fromEntries(keys.map((key) => [key, undefined])));

  if (!versions.mine || !versions.theirs) {
    // One side moved or removed the item. If the other side only reviewed it, the removal wins.
    const survivor = versions.mine || versions.theirs;
    const wasOnlyReviewed =
      versions.base && survivor && removeFields(survivor, reviewKeys) === removeFields(versions.base, reviewKeys);
    return wasOnlyReviewed ? { ...versions, base: survivor } : versions;
  }

  const fields = mapVersions(versions, readFields);
  const { base, mine, theirs } = fields;
  const hasChanged = (side: Fields, key: string) => !isDeepStrictEqual(side.get(key), base.get(key));
  const changedKeys = reconciledKeys.filter((key) => hasChanged(mine, key) || hasChanged(theirs, key));
  const bothChanged = [mine, theirs].every((side) => changedKeys.some((key) => hasChanged(side, key)));
  if (!bothChanged) return versions;

  // Aliases are merged as a set. For the other fields, the side that was reviewed last wins.
  const recency = (side: Fields) => `${side.get("verified") ?? ""} ${side.get("review_after") ?? ""}`;
  const [earlier, later] = recency(mine) > recency(theirs) ? [theirs, mine] : [mine, theirs];
  const mergeField = (key: string) => {
    if (key === "aliases") return mergeSets(mapVersions(fields, (side) => side.get(key) ?? []));
    const winner = hasChanged(later, key) ? later : earlier;
    return toValue(key, winner.get(key));
  };
  const mergedFields = Object.fromEntries(changedKeys.map((key) => [key, mergeField(key)]));
  return mapVersions(versions, (text) => edit(removeFields(text, changedKeys), mergedFields));
}

function toValue(key: string, values: readonly string[] | undefined): FieldEdits[string] {
  if (values === undefined || key === "cited") return values;
  return key === "pinned" ? /^(true|yes)$/i.test(values[0] ?? "") : values[0];
}
