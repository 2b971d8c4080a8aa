import { diff3Merge } from "node-diff3";
import { uniq } from "es-toolkit";
import { fingerprint } from "../platform/hash.ts";
import { mayHoldBlock, mergeAroundBlock } from "./curated-block.ts";
import { isAsWritten, markItem } from "./markers.ts";
import { agreeOnFrontMatter, agreeOnMarker } from "./merge-upkeep.ts";
import { everyProject } from "./metadata.ts";
import {
  appendItems,
  itemTextsOf,
  joinPieces,
  linesOf,
  type Piece,
  piecesOf,
  readLines,
  withoutItems,
} from "./sections.ts";
import { mapVersions, type Versions } from "./versions.ts";

export type Side = "mine" | "theirs";
/** Whose lines stand where both sides changed the same ones. */
export type Keep = Side | "both";

class Conflict extends Error {}

/**
 * Merges item by item, so that what both sides appended is kept whole. Undefined if both changed the
 * same lines, and `prefer` is not given.
 */
export function mergeNote(versions: Versions<string>, path: string, prefer?: Keep): string | undefined {
  const merge = (written: Versions<string>) => mergeWritten(written, path, prefer);
  return mayHoldBlock(path) ? mergeAroundBlock(versions, merge) : merge(versions);
}

function mergeWritten(given: Versions<string>, path: string, prefer: Keep | undefined): string | undefined {
  const versions = agreeOnFrontMatter(given);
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

function frontMattersAllDiffer(versions: Versions<string>): boolean {
  const heads = mapVersions(versions, (text) => JSON.stringify([...readLines(text).frontMatter.fields]));
  return new Set(Object.values(heads)).size === 3;
}

/** A note has one front matter, so their text becomes an item that keeps theirs: its project above all. */
function keepApart(versions: Versions<string>, path: string): string {
  const { fields, lineCount } = readLines(versions.theirs).frontMatter;
  const proseOf = (text: string) => joinPieces(withoutItems(piecesOf(text, path), () => true));
  const [myProse, theirProse] = [proseOf(versions.mine), proseOf(versions.theirs)];
  const body = linesOf(theirProse).slice(lineCount).join("").trim();
  const item = markItem(
    { project: everyProject, ...Object.fromEntries(fields), id: fingerprint(theirProse).slice(0, 12) },
    body,
  );
  const onlyMyProse = (text: string) => appendItems(myProse, itemTextsOf(text, path));
  return appendItems(mergeNote(mapVersions(versions, onlyMyProse), path, "both") ?? versions.mine, [item]);
}

/** A person may copy an item, marker and all. */
function piecesWithUniqueIds(text: string, path: string): Piece[] {
  const seen = new Map<string, number>();
  return piecesOf(text, path).map(({ id, text }) => {
    if (id === undefined) return { text };
    seen.set(id, (seen.get(id) ?? 0) + 1);
    return { id: JSON.stringify([id, seen.get(id)]), text: text.endsWith("\n") ? text : `${text}\n` };
  });
}

function mergePieces(pieces: Versions<Piece[]>, prefer: Keep | undefined): string {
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
    const framed = withoutItems(all, (id) => !hasPlace(id)).map(({ id, text }) => ({ text: id ? `\0${id}\n` : text }));
    return joinPieces(framed).replace(/(?<=[^\r\n]|\r(?!\n))(?:\r?\n)*$/, (end) => /^\r?\n/.exec(end)?.[0] ?? "\n");
  });
  const placed = linesOf(mergeLines(frames, prefer)).map((line) => {
    if (!line.startsWith("\0")) return line;
    const id = line.slice(1, -1);
    const text = merged.get(id) ?? "";
    merged.delete(id);
    return text;
  });
  return appendItems(placed.join(""), [...merged.values()]);
}

function mergeItem(versions: Versions<string | undefined>, prefer: Keep | undefined): string | undefined {
  const { base, mine, theirs } = versions;
  if (mine === base || mine === theirs) return theirs;
  if (theirs === base) return mine;
  if (mine !== undefined && theirs !== undefined) {
    if (base !== undefined) return mergeMarked({ base, mine, theirs }, prefer);
    // Both approved one candidate. A hand edit since then stands; otherwise its decisions settle it, once merged.
    if (isAsWritten(mine)) return theirs;
    if (isAsWritten(theirs)) return mine;
    if (prefer === "both") return mine.replace(/[^\n]*\n$/, "") + theirs.replace(/^[^\n]*\n/, "");
  }
  const agreed = agreeOnMarker(mapVersions(versions, (text) => text ?? ""));
  if (!(mine && theirs) && agreed.base === (mine ?? theirs)) return undefined;
  if (!prefer) throw new Conflict();
  return prefer === "both" ? (mine ?? theirs) : versions[prefer];
}

/** The marker apart from the text, or a change to it would clash with one to the line below. */
function mergeMarked(versions: Versions<string>, prefer: Keep | undefined): string {
  const lines = mapVersions(agreeOnMarker(versions), linesOf);
  const markers = mapVersions(lines, ([marker = ""]) => marker);
  const texts = mapVersions(lines, (all) => all.slice(1).join(""));
  return mergeLines(markers, prefer === "both" ? "mine" : prefer) + mergeLines(texts, prefer);
}

function mergeLines(versions: Versions<string>, prefer: Keep | undefined): string {
  if (versions.mine === versions.base) return versions.theirs;
  if (versions.theirs === versions.base) return versions.mine;
  // Blank lines ride with the line before: as lines of their own, they would all match one another.
  const { base, mine, theirs } = mapVersions(versions, (text) => text.match(/[^\n]*\n(?:\r?\n)*|[^\n]+/g) ?? []);
  const regions = diff3Merge<string>(mine, base, theirs).flatMap(({ ok, conflict }) => {
    if (!conflict) return ok;
    const finer = mapVersions({ base: conflict.o, mine: conflict.a, theirs: conflict.b }, (part) =>
      linesOf(part.join("")),
    );
    return diff3Merge<string>(finer.mine, finer.base, finer.theirs).flatMap((region) => {
      if (!region.conflict) return region.ok;
      if (!prefer) throw new Conflict();
      return [...(prefer === "theirs" ? [] : region.conflict.a), ...(prefer === "mine" ? [] : region.conflict.b)];
    });
  });
  return regions.join("");
}
