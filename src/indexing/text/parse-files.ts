import { closeSync, constants, fstatSync, openSync, readFileSync, type Stats } from "node:fs";
import { messageOf } from "../../platform/errors.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import { fingerprint } from "../../platform/hash.ts";
import { type FileLocation, locateFile, maxFileMegabytes } from "../../store/layout.ts";
import { describeReadError } from "../../store/walk.ts";
import { TermLister } from "../../text/analysis/term-lists.ts";
import { loadTokenCounter } from "../../text/analysis/token-counter.ts";
import { decodeText } from "../../text/encoding.ts";
import { parseChatNote, parseNote } from "../../text/notes/note.ts";
import { type AllowList, describeSecrets } from "../../text/secrets/scan.ts";
import { screenFile } from "../../text/secrets/screen.ts";
import type { FileContent, FileToParse, ParsedBatch, ParsedFile, ParseTask } from "../db/rows.ts";
import { type Tools, toItemRow } from "./item-rows.ts";

let toolsOfWorker: Tools | undefined;
let ownLister: TermLister | undefined;

/** A worker's share of pass one. It lives for one pass over one index, so it reports each word once. */
export function parseInWorker(task: ParseTask): ParsedBatch {
  toolsOfWorker ??= { lister: new TermLister(), countTokens: task.countsTokens ? loadTokenCounter() : undefined };
  return parseFiles(task, toolsOfWorker);
}

/** Counts no tokens: loading the tokenizer takes ten times as long as a small write. */
export function parseOnThisThread(task: ParseTask): ParsedBatch {
  ownLister ??= new TermLister();
  return parseFiles(task, { lister: ownLister.clearCache() });
}

/** A file that cannot be read costs only itself. */
function parseFiles({ user, allowedSecrets, files }: ParseTask, tools: Tools): ParsedBatch {
  const parsed = files.flatMap((file) => {
    const place = locateFile(file.path, user);
    if (!place) return [];
    return {
      path: file.path,
      place,
      ...readVersion(file, (bytes) => readContent(bytes, file, place, { tools, allowedSecrets })),
    };
  });
  return { files: parsed, ...tools.lister.take() };
}

function readVersion(
  { source, knownHash }: FileToParse,
  read: (bytes: Buffer) => FileContent,
): Omit<ParsedFile, "path" | "place"> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(source, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    const version = { stamp: settledStamp(stats), modified: stats.mtime.toISOString() };
    if (stats.size > maxFileMegabytes * 1024 * 1024) {
      return { ...version, hash: "", content: skip(`larger than the limit of ${maxFileMegabytes} MB`) };
    }
    const bytes = readFileSync(descriptor);
    const hash = fingerprint(bytes);
    return { ...version, hash, content: hash === knownHash ? undefined : read(bytes) };
  } catch (error) {
    // With no stamp, the next run tries again.
    return { stamp: "", modified: "", hash: "", content: skip(describeReadError(error)) };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function readContent(
  bytes: Buffer,
  { path, knownItems }: FileToParse,
  place: FileLocation,
  { tools, allowedSecrets }: { tools: Tools; allowedSecrets: AllowList },
): FileContent {
  try {
    const decoded = decodeText(bytes);
    const { text, found } = screenFile(decoded.text, allowedSecrets);
    const { items, unchanged, warnings } =
      (place.tier === "history" && parseChatNote(text, path)) ||
      parseNote(text, path, { markers: place.tier === "knowledge", known: knownItems });
    if (decoded.warning) warnings.unshift(decoded.warning);
    if (found.length > 0) warnings.push(`${describeSecrets(found)}; that is left out of the index`);
    return { items: items.map((item) => toItemRow(item, place, tools)), unchanged, warnings };
  } catch (error) {
    return skip(messageOf(error));
  }
}

function skip(reason: string): FileContent {
  return { items: [], unchanged: [], warnings: [], skipped: reason };
}

/** A second write within one tick of the file system's clock keeps the stamp, so one that fresh proves nothing. */
function settledStamp(stats: Stats): string {
  const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
  return Math.abs(Date.now() - stats.ctimeMs) < tickMs ? "" : stampFromStats(stats);
}
