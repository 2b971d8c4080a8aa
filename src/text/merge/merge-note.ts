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
import { reconcileFrontMatter, reconcileMarker } from "./reconcile-fields.ts";
import { type MergeSide, type MergeVersions, mapVersions } from "./three-way.ts";

/** Whose lines stand where both sides changed the same ones. */
export type ConflictPreference = MergeSide | "both";

class Conflict extends Error {}

/**
 * Merges item by item, so that what both sides appended is kept whole. Undefined if both changed the
 * same lines, and `prefer` is not given.
 */
export function mergeNote(
  versions: MergeVersions<string>,
  path: string,
  prefer?: ConflictPreference,
): string | undefined {
  const merge = (written: MergeVersions<string>) => mergeWritten(written, path, prefer);
  return mayHoldCuratedBlock(path) ? mergeAroundBlock(versions, merge) : merge(versions);
}

function mergeWritten(
  given: MergeVersions<string>,
  path: string,
  prefer: ConflictPreference | undefined,
): string | undefined {
  const versions = reconcileFrontMatter(given);
  if (prefer === "both" && frontMattersAllDiffer(versions)) return keepApart(versions, path);
  try {
    return mergePieces(
      mapVersions(versions, (text) => piecesWithUniqueIds(text, path)),
      prefer,
    );
  } catch (error) {
    if (error instanceof Conflict) return undefined;
    throw error;
  }
}

function frontMattersAllDiffer(versions: MergeVersions<string>): boolean {
  const heads = mapVersions(versions, (text) => JSON.stringify([...readLines(text).frontMatter.fields]));
  return new Set(Object.values(heads)).size === 3;
}

/** A note has one front matter, so their text becomes an item that keeps theirs: its project above all. */
function keepApart(versions: MergeVersions<string>, path: string): string {
  const { fields, lineCount } = readLines(versions.theirs).frontMatter;
  const proseOf = (text: string) => joinPieces(removeItemPieces(splitIntoPieces(text, path), () => true));
  const [myProse, theirProse] = [proseOf(versions.mine), proseOf(versions.theirs)];
  const body = splitKeepingLineEnds(theirProse).slice(lineCount).join("").trim();
  const item = renderMarkedItem(
    { project: everyProject, ...Object.fromEntries(fields), id: fingerprint(theirProse).slice(0, 12) },
    body,
  );
  const onlyMyProse = (text: string) => appendItems(myProse, listItemTexts(text, path));
  return appendItems(mergeNote(mapVersions(versions, onlyMyProse), path, "both") ?? versions.mine, [item]);
}

/** A person may copy an item, marker and all. */
function piecesWithUniqueIds(text: string, path: string): NotePiece[] {
  const seen = new Map<string, number>();
  return splitIntoPieces(text, path).map(({ id, text }) => {
    if (id === undefined) return { text };
    seen.set(id, (seen.get(id) ?? 0) + 1);
    return { id: JSON.stringify([id, seen.get(id)]), text: text.endsWith("\n") ? text : `${text}\n` };
  });
}

function mergePieces(pieces: MergeVersions<NotePiece[]>, prefer: ConflictPreference | undefined): string {
  const items = mapVersions(pieces, (all) => new Map(all.flatMap(({ id, text }) => (id ? [[id, text]] : []))));
  const merged = new Map<string, string>();
  for (const id of uniq([...items.theirs.keys(), ...items.mine.keys()])) {
    const text = mergeItem(
      mapVersions(items, (side) => side.get(id)),
      prefer,
    );
    if (text !== undefined) merged.set(id, text);
  }

  // What is left is the frame: prose, with a line for each item that has a place in it.
  const isOnBothSides = (id: string) => items.mine.has(id) && items.theirs.has(id);
  const frames = mapVersions(pieces, (all) => {
    const lastProse = all.findLastIndex(({ id, text }) => !id && text.trim() !== "");
    const trailing = new Set(all.slice(lastProse + 1).map(({ id }) => id));
    const hasPlace = (id: string) => (items.base.has(id) ? isOnBothSides(id) : !trailing.has(id));
    const framed = removeItemPieces(all, (id) => !hasPlace(id)).map(({ id, text }) => ({
      text: id ? `\0${id}\n` : text,
    }));
    return joinPieces(framed).replace(/(?<=[^\r\n]|\r(?!\n))(?:\r?\n)*$/, (end) => /^\r?\n/.exec(end)?.[0] ?? "\n");
  });
  const placed = splitKeepingLineEnds(mergeLines(frames, prefer)).map((line) => {
    if (!line.startsWith("\0")) return line;
    const id = line.slice(1, -1);
    const text = merged.get(id) ?? "";
    merged.delete(id);
    return text;
  });
  return appendItems(placed.join(""), [...merged.values()]);
}

function mergeItem(
  versions: MergeVersions<string | undefined>,
  prefer: ConflictPreference | undefined,
): string | undefined {
  const { base, mine, theirs } = versions;
  if (mine === base || mine === theirs) return theirs;
  if (theirs === base) return mine;
  if (mine !== undefined && theirs !== undefined) {
    if (base !== undefined) return mergeMarked({ base, mine, theirs }, prefer);
    // Both approved one candidate. A hand edit since then stands; otherwise its decisions settle it, once merged.
    if (matchesChecksum(mine)) return theirs;
    if (matchesChecksum(theirs)) return mine;
    if (prefer === "both") return mine.replace(/[^\n]*\n$/, "") + theirs.replace(/^[^\n]*\n/, "");
  }
  const agreed = reconcileMarker(mapVersions(versions, (text) => text ?? ""));
  if (!(mine && theirs) && agreed.base === (mine ?? theirs)) return undefined;
  if (!prefer) throw new Conflict();
  return prefer === "both" ? (mine ?? theirs) : versions[prefer];
}

/** The marker apart from the text, or a change to it would clash with one to the line below. */
function mergeMarked(versions: MergeVersions<string>, prefer: ConflictPreference | undefined): string {
  const lines = mapVersions(reconcileMarker(versions), splitKeepingLineEnds);
  const markers = mapVersions(lines, ([marker = ""]) => marker);
  const texts = mapVersions(lines, (all) => all.slice(1).join(""));
  return mergeLines(markers, prefer === "both" ? "mine" : prefer) + mergeLines(texts, prefer);
}

function mergeLines(versions: MergeVersions<string>, prefer: ConflictPreference | undefined): string {
  if (versions.mine === versions.base) return versions.theirs;
  if (versions.theirs === versions.base) return versions.mine;
  // Blank lines ride with the line before: as lines of their own, they would all match one another.
  const { base, mine, theirs } = mapVersions(versions, (text) => text.match(/[^\n]*\n(?:\r?\n)*|[^\n]+/g) ?? []);
  const regions = diff3Merge<string>(mine, base, theirs).flatMap(({ ok, conflict }) => {
    if (!conflict) return ok;
    const finer = mapVersions({ base: conflict.o, mine: conflict.a, theirs: conflict.b }, (part) =>
      splitKeepingLineEnds(part.join("")),
    );
    return diff3Merge<string>(finer.mine, finer.base, finer.theirs).flatMap((region) => {
      if (!region.conflict) return region.ok;
      if (!prefer) throw new Conflict();
      return [...(prefer === "theirs" ? [] : region.conflict.a), ...(prefer === "mine" ? [] : region.conflict.b)];
    });
  });
  return regions.join("");
}

/** A block can be made again, so where both sides changed it one is taken whole, and only the rest is merged. */
export function mergeAroundBlock(
  versions: MergeVersions<string>,
  merge: (versions: MergeVersions<string>) => string | undefined,
): string | undefined {
  const { base, mine, theirs } = mapVersions(versions, readCuratedBlock);
  const block = mine === base ? theirs : theirs === base ? mine : (theirs ?? mine);
  const hasItsPlace = Boolean(base && mine && theirs);
  const merged = merge(mapVersions(versions, (text) => setCuratedBlock(text, hasItsPlace ? block : undefined)));
  return merged === undefined ? undefined : setCuratedBlock(merged, block);
}
