import { closeSync, constants, fstatSync, openSync, readFileSync, type Stats } from "node:fs";
import { type Place, placeOf } from "../ledger/layout.ts";
import { describeReadError } from "../ledger/walk.ts";
import { messageOf } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { stampOf } from "../platform/stamp.ts";
import { decodeText } from "../text/decode.ts";
import { parseNote } from "../text/note.ts";
import { TermLister } from "../text/term-lists.ts";
import { toItemRow } from "./item-rows.ts";
import type { FileContent, ParsedBatch, ParsedFile, ParseTask } from "./rows.ts";

const maxFileMegabytes = 10;
/** A worker lives for one pass over one index, so what it has reported need not be reported again. */
const lister = new TermLister();

/** A worker's share of pass one. A file that cannot be read costs only itself. */
export function parseFiles({ root, user, files }: ParseTask): ParsedBatch {
  const parsed = files.flatMap(({ path, knownHash }) => {
    const place = placeOf(path, user);
    return place ? [{ path, place, ...parseFile(root, path, place, knownHash) }] : [];
  });
  return { files: parsed, ...lister.take() };
}

function parseFile(root: string, path: string, place: Place, knownHash?: string): Omit<ParsedFile, "path" | "place"> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`${root}/${path}`, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    const version = { stamp: settledStamp(stats), modified: stats.mtime.toISOString() };
    if (stats.size > maxFileMegabytes * 1024 * 1024) {
      return { ...version, hash: "", content: skip(`larger than the limit of ${maxFileMegabytes} MB`) };
    }
    const bytes = readFileSync(descriptor);
    const hash = fingerprint(bytes);
    return { ...version, hash, content: hash === knownHash ? undefined : readContent(bytes, path, place) };
  } catch (error) {
    // With no stamp, the next run tries again.
    return { stamp: "", modified: "", hash: "", content: skip(describeReadError(error)) };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function readContent(bytes: Buffer, path: string, place: Place): FileContent {
  try {
    const { text, warning } = decodeText(bytes);
    const { items, warnings } = parseNote(text, path, { markers: place.tier === "knowledge" });
    return {
      items: items.map((item) => toItemRow(item, place, lister)),
      warnings: warning ? [warning, ...warnings] : warnings,
    };
  } catch (error) {
    return skip(messageOf(error));
  }
}

function skip(reason: string): FileContent {
  return { items: [], warnings: [], skipped: reason };
}

/** A second write within one tick of the file system's clock keeps the stamp, so one that fresh proves nothing. */
function settledStamp(stats: Stats): string {
  const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
  return Math.abs(Date.now() - stats.ctimeMs) < tickMs ? "" : stampOf(stats);
}
