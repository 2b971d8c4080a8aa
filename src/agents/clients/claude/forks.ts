import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { compareText, groupBy } from "../../../platform/collections.ts";
import { stampFromStats } from "../../../platform/fs/stamp.ts";
import { asObject, asString, asTimestamp, type JsonObject } from "../../json-values.ts";
import { JsonLines } from "../../transcripts/json-lines.ts";
import type { ReadRequest } from "../../transcripts/reader.ts";
import { findFiles } from "../../transcripts/sources.ts";
import { isMessage } from "./rows.ts";

// A fork starts with a copy of its parent's rows, with their ids and times. Only some kinds of fork name the parent.

interface Opening {
  readonly path: string;
  /** The id of its first message. */
  readonly first: string;
  /** The time of its first row, which in a fork is later than that message's. */
  readonly began: string;
  readonly createdMs: number;
  /** Its file is no younger than its first message, so that message is its own. */
  readonly isOriginal: boolean;
}

const quietly = { onSkip: () => {} };
const familiesByFolder = new Map<
  string,
  { stamp: string; openings: Map<string, Opening>; families: Map<string, Opening[]> }
>();

/** Gives the session that a row says it was copied from, unless nothing else is left of that session. */
export function namedParents(path: string, { isKnown }: ReadRequest): (row: JsonObject) => string | undefined {
  const isLeft = new Map<string, boolean>();
  return ({ forkedFrom, isSidechain }) => {
    const session_id = asString(asObject(forkedFrom).sessionId);
    if (!session_id || isSidechain || session_id === basename(path, ".jsonl")) return undefined;
    if (!isLeft.has(session_id))
      isLeft.set(
        session_id,
        existsSync(join(dirname(path), `${session_id}.jsonl`)) || isKnown?.({ agent: "claude", session_id }) === true,
      );
    return isLeft.get(session_id) ? session_id : undefined;
  };
}

/** For each row that the file may have copied, the session that had it first. */
export function inheritedRows(path: string): Map<string, string> {
  const own = openingOf(path);
  const family = own && !own.isOriginal ? (familiesIn(dirname(path)).get(own.first) ?? []) : [];
  const owners = new Map<string, string>();
  for (const elder of family.filter((other) => own && other.path !== path && byAge(other, own) < 0).sort(byAge)) {
    orNothing(elder.path, (lines) => {
      for (const { uuid } of lines.rows())
        if (typeof uuid === "string" && !owners.has(uuid)) owners.set(uuid, basename(elder.path, ".jsonl"));
    });
  }
  return owners;
}

function byAge(a: Opening, b: Opening): number {
  return compareText(a.began, b.began) || a.createdMs - b.createdMs || compareText(a.path, b.path);
}

/** The files of a folder, by their first message. The start of each is read once. */
function familiesIn(folder: string): Map<string, Opening[]> {
  const [stamp, known] = [stampFromStats(statSync(folder)), familiesByFolder.get(folder)];
  if (known?.stamp === stamp) return known.families;
  const all = findFiles(folder, /\.jsonl$/, 0, () => {}).flatMap(
    (path) => known?.openings.get(path) ?? openingOf(path) ?? [],
  );
  const families = groupBy(all, ({ first }) => first);
  familiesByFolder.set(folder, { stamp, families, openings: new Map(all.map((opening) => [opening.path, opening])) });
  return families;
}

function openingOf(path: string): Opening | undefined {
  return orNothing(path, (lines) => {
    let began: string | undefined;
    for (const row of lines.rows()) {
      const [at, first] = [asTimestamp(row.timestamp), asString(row.uuid)];
      began ??= at;
      if (!isMessage(row) || !first || !at || !began) continue;
      const createdMs = statSync(path).birthtimeMs;
      return {
        path,
        first,
        began,
        createdMs,
        isOriginal: began <= at && createdMs > 0 && createdMs < Date.parse(at) + 5000,
      };
    }
    return undefined;
  });
}

/** What is wrong with a file is said when it is read for itself. */
function orNothing<T>(path: string, read: (lines: JsonLines) => T): T | undefined {
  try {
    return JsonLines.use(path, quietly, read);
  } catch {
    return undefined;
  }
}
