import { isDeepStrictEqual } from "node:util";
import { type FieldEdits, readLines, setFrontMatterFields, setMarkerFields, splitMarker } from "../markdown/edit.ts";
import { type Fields, toFields } from "../markdown/front-matter.ts";
import { type MergeVersions, mapVersions, mergeSets } from "./three-way.ts";

// Two people may well verify, pin or merge duplicates into one item between syncs, and that must not stop either's. So these
// fields are made the same in all three versions before their lines are compared.

const vouchingKeys = ["verified", "review_after", "cited", "pinned"];
const upkeepKeys = [...vouchingKeys, "aliases"];

export function reconcileFrontMatter(versions: MergeVersions<string>): MergeVersions<string> {
  return agree(versions, (text) => readLines(text).frontMatter.fields, setFrontMatterFields);
}

export function reconcileMarker(versions: MergeVersions<string>): MergeVersions<string> {
  return agree(
    versions,
    (item) => toFields(splitMarker(item)?.fields ?? {}),
    (item, edits) => setMarkerFields(item, edits) ?? item,
  );
}

function agree(
  versions: MergeVersions<string>,
  fieldsIn: (text: string) => Fields,
  edit: (text: string, edits: FieldEdits) => string,
): MergeVersions<string> {
  const { base, mine, theirs } = mapVersions(versions, fieldsIn);
  const changes = (side: Fields, key: string) => !isDeepStrictEqual(side.get(key), base.get(key));
  const keys = upkeepKeys.filter((key) => changes(mine, key) || changes(theirs, key));
  // One side moved or removed it, and the other has only vouched for it.
  const bare = (text: string) => edit(text, Object.fromEntries(vouchingKeys.map((key) => [key, undefined])));
  const survivor = versions.mine || versions.theirs;
  if (versions.base && survivor && !(versions.mine && versions.theirs) && bare(survivor) === bare(versions.base))
    return { ...versions, base: survivor };
  const isOneSided = [mine, theirs].some((side) => !keys.some((key) => changes(side, key)));
  if (isOneSided || !versions.mine || !versions.theirs) return versions;

  const recency = (side: Fields) => `${side.get("verified") ?? ""} ${side.get("review_after") ?? ""}`;
  const [earlier, later] = recency(mine) > recency(theirs) ? [theirs, mine] : [mine, theirs];
  const settled = keys.map((key) => [
    key,
    key === "aliases"
      ? mergeSets(mapVersions({ base, mine, theirs }, (side) => [...(side.get(key) ?? [])]))
      : toValue(key, (changes(later, key) ? later : earlier).get(key)),
  ]);
  const cleared = Object.fromEntries(keys.map((key) => [key, undefined]));
  return mapVersions(versions, (text) => edit(edit(text, cleared), Object.fromEntries(settled)));
}

function toValue(key: string, values: readonly string[] | undefined): FieldEdits[string] {
  if (values === undefined || key === "cited") return values;
  return key === "pinned" ? /^(true|yes)$/i.test(values[0] ?? "") : values[0];
}
