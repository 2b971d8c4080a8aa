import { uniq } from "es-toolkit";
import { diff3Merge } from "node-diff3";
import { fingerprint } from "../../platform/hash.ts";
import { mayHoldCuratedBlock, readCuratedBlock, setCuratedBlock } from "../markdown/curated-block.ts";
import {
  appendItems,
  joinPieces,
  listItemTexts,
  type NotePiece,
  readLines,
  removeItemPieces,
  splitIntoPieces,
  splitKeepingLineEnds,
} from "../markdown/edit.ts";
import { matchesChecksum, renderMarkedItem } from "../markdown/markers.ts";
import { everyProject } from "../notes/metadata.ts";
import { keepRetirement, reconcileFrontMatter, reconcileMarker } from "./reconcile-fields.ts";
import { type MergeSide, type MergeVersions, mapVersions } from "./three-way.ts";

/** Whose lines to keep where both sides changed the same lines. */
export type ConflictPreference = MergeSide | "both";

class Conflict extends Error {}

/**
 * Merges three versions of a note item by item, so that the items that both sides appended are kept whole. Returns
 * undefined if both sides changed the same lines and `prefer` is not given.
 */
export function mergeNote(
  versions: MergeVersions<string>,
  path: string,
  prefer?: ConflictPreference,
): string | undefined {
  const merge = (texts: MergeVersions<string>) => mergeText(texts, path, prefer);
  return mayHoldCuratedBlock(path) ? mergeAroundBlock(versions, merge) : merge(versions);
}

function mergeText(
  originals: MergeVersions<string>,
  path: string,
  prefer: ConflictPreference | undefined,
): string | undefined {
  const versions = reconcileFrontMatter(originals);
  if (prefer === "both" && frontMattersAllDiffer(versions)) return keepTheirsAsItem(versions, path);
  try {
    return mergePieces(
      mapVersions(versions, (text) => splitWithUniqueIds(text, path)),
      prefer,
    );
  } catch (error) {
    if (error instanceof Conflict) return undefined;
    throw error;
  }
}

function frontMattersAllDiffer(versions: MergeVersions<string>): boolean {
  const frontMatters = mapVersions(versions, (text) => JSON.stringify([...readLines(text).frontMatter.fields]));
  return new Set(Object.values(frontMatters)).size === 3;
}

/**
 * A note can have only one front matter. So the other side's prose becomes an item, whose marker keeps that side's
 * fields and, most importantly, its project.
 */
function keepTheirsAsItem(versions: MergeVersions<string>, path: string): string {
  const { fields, lineCount } = readLines(versions.theirs).frontMatter;
  const extractProse = (text: string) => joinPieces(removeItemPieces(splitIntoPieces(text, path), () => true));
  const myProse = extractProse(versions.mine);
  const theirProse = extractProse(versions.theirs);
  const body = splitKeepingLineEnds(theirProse).slice(lineCount).join("").trim();
  const item = renderMarkedItem(
    { project: everyProject, ...Object.fromEntries(fields), id: fingerprint(theirProse).slice(0, 12) },
    body,
  );
  const onlyMyProse = (text: string) => appendItems(myProse, listItemTexts(text, path));
  return appendItems(mergeNote(mapVersions(versions, onlyMyProse), path, "both") ?? versions.mine, [item]);
}

/** Numbers repeated ids, because a person may copy an item together with its marker. */
function splitWithUniqueIds(text: string, path: string): NotePiece[] {
  const counts = new Map<string, number>();
  return splitIntoPieces(text, path).map(({ id, text }) => {
    if (id === undefined) return { text };
    counts.set(id, (counts.get(id) ?? 0) + 1);
    return { id: JSON.stringify([id, counts.get(id)]), text: text.endsWith("\n") ? text : `${text}\n` };
  });
}

/** Merges the items by id, merges the prose around them by line, and then puts the items back into the prose. */
function mergePieces(pieces: MergeVersions<NotePiece[]>, prefer: ConflictPreference | undefined): string {
  const items = mapVersions(pieces, (side) => new Map(side.flatMap(({ id, text }) => (id ? [[id, text]] : []))));
  const mergedItems = new Map<string, string>();
  for (const id of uniq([...items.theirs.keys(), ...items.mine.keys()])) {
    const versions = mapVersions(items, (side) => side.get(id));
    const text = mergeItem(versions, prefer);
    if (text !== undefined) mergedItems.set(id, text);
  }
  const skeletons = mapVersions(pieces, (side) => toSkeleton(side, items));
  return fillSkeleton(mergeLines(skeletons, prefer), mergedItems);
}

/**
 * Returns the prose, with a placeholder line (`\0` and the id) for each item. An item that one side removed, and a new
 * item after the last prose, get no placeholder: they would make the lines conflict.
 */
function toSkeleton(pieces: readonly NotePiece[], items: MergeVersions<Map<string, string>>): string {
  const lastProse = pieces.findLastIndex(({ id, text }) => !id && text.trim() !== "");
  const trailingIds = new Set(pieces.slice(lastProse + 1).map(({ id }) => id));
  const hasPlaceholder = (id: string) =>
    items.base.has(id) ? items.mine.has(id) && items.theirs.has(id) : !trailingIds.has(id);
  const skeleton = removeItemPieces(pieces, (id) => !hasPlaceholder(id))
    .map(({ id, text }) => (id ? `\0${id}\n` : text))
    .join("");
  // Exactly one line end is left at the end.
  return skeleton.replace(/(?<=[^\r\n]|\r(?!\n))(?:\r?\n)*$/, (end) => /^\r?\n/.exec(end)?.[0] ?? "\n");
}

/** Replaces each placeholder with its item, and appends the items that have no placeholder. */
function fillSkeleton(skeleton: string, items: ReadonlyMap<string, string>): string {
  const unplaced = new Map(items);
  const lines = splitKeepingLineEnds(skeleton).map((line) => {
    if (!line.startsWith("\0")) return line;
    const id = line.slice(1, -1);
    const text = unplaced.get(id) ?? "";
    unplaced.delete(id);
    return text;
  });
  return appendItems(lines.join(""), [...unplaced.values()]);
}

function mergeItem(
  versions: MergeVersions<string | undefined>,
  prefer: ConflictPreference | undefined,
): string | undefined {
  const { base, mine, theirs } = versions;
  if (mine === base || mine === theirs) return theirs;
  if (theirs === base) return mine;
  if (mine !== undefined && theirs !== undefined) {
    if (base !== undefined) return mergeMarkerAndText({ base, mine, theirs }, prefer);
    // Both sides approved the same candidate. A side that edited it by hand since then wins. If neither did, the merged
    // decision records settle it later.
    if (matchesChecksum(mine)) return keepRetirement(theirs, mine);
    if (matchesChecksum(theirs)) return keepRetirement(mine, theirs);
    if (prefer === "both") return mine.replace(/[^\n]*\n$/, "") + theirs.replace(/^[^\n]*\n/, "");
  }
  const reconciled = reconcileMarker(mapVersions(versions, (text) => text ?? ""));
  if (!(mine && theirs) && reconciled.base === (mine ?? theirs)) return undefined;
  if (!prefer) throw new Conflict();
  return prefer === "both" ? (mine ?? theirs) : versions[prefer];
}

/**
 * Merges the marker separately from the text. Otherwise a change to the marker would conflict with a change to the line
 * below it.
 */
function mergeMarkerAndText(versions: MergeVersions<string>, prefer: ConflictPreference | undefined): string {
  const lines = mapVersions(reconcileMarker(versions), splitKeepingLineEnds);
  const markers = mapVersions(lines, ([marker = ""]) => marker);
  const texts = mapVersions(lines, (itemLines) => itemLines.slice(1).join(""));
  return mergeLines(markers, prefer === "both" ? "mine" : prefer) + mergeLines(texts, prefer);
}

function mergeLines(versions: MergeVersions<string>, prefer: ConflictPreference | undefined): string {
  if (versions.mine === versions.base) return versions.theirs;
  if (versions.theirs === versions.base) return versions.mine;
  // Blank lines are attached to the line before them. On their own, they would all match one another.
  const { base, mine, theirs } = mapVersions(versions, (text) => text.match(/[^\n]*\n(?:\r?\n)*|[^\n]+/g) ?? []);
  const regions = diff3Merge<string>(mine, base, theirs).flatMap(({ ok, conflict }) => {
    if (!conflict) return ok;
    const lines = mapVersions({ base: conflict.o, mine: conflict.a, theirs: conflict.b }, (part) =>
      splitKeepingLineEnds(part.join("")),
    );
    return diff3Merge<string>(lines.mine, lines.base, lines.theirs).flatMap((region) => {
      if (!region.conflict) return region.ok;
      if (!prefer) throw new Conflict();
      return [...(prefer === "theirs" ? [] : region.conflict.a), ...(prefer === "mine" ? [] : region.conflict.b)];
    });
  });
  return regions.join("");
}

/** The curated block can be regenerated, so one side's block is taken whole and only the rest of the note is merged. */
function mergeAroundBlock(
  versions: MergeVersions<string>,
  merge: (versions: MergeVersions<string>) => string | undefined,
): string | undefined {
  const blocks = mapVersions(versions, readCuratedBlock);
  const block = chooseBlock(blocks);
  const isInAllVersions = Boolean(blocks.base && blocks.mine && blocks.theirs);
  const merged = merge(mapVersions(versions, (text) => setCuratedBlock(text, isInAllVersions ? block : undefined)));
  return merged === undefined ? undefined : setCuratedBlock(merged, block);
}

function chooseBlock({ base, mine, theirs }: MergeVersions<string | undefined>): string | undefined {
  if (mine === base) return theirs;
  if (theirs === base) return mine;
  return theirs ?? mine;
}
