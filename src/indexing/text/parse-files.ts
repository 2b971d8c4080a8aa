// Turns files into rows for the index writer: read, hash, decode, redact, parse and chunk.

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
import { type TextAnalyzers, toItemRow } from "./item-rows.ts";

let workerAnalyzers: TextAnalyzers | undefined;
let inlineLister: TermLister | undefined;

/**
 * The entry point of a parse worker. A worker lives for one run over one index, so it reports each vocabulary word
 * once.
 */
export function parseInWorker(task: ParseTask): ParsedBatch {
  workerAnalyzers ??= { lister: new TermLister(), countTokens: task.countsTokens ? loadTokenCounter() : undefined };
  return parseFiles(task, workerAnalyzers);
}

/** Counts no tokens, because loading the tokenizer takes ten times as long as a small write. */
export function parseOnThisThread(task: ParseTask): ParsedBatch {
  inlineLister ??= new TermLister();
  return parseFiles(task, { lister: inlineLister.clearCache() });
}

/** A file that cannot be read is marked as skipped, and does not stop the others. */
function parseFiles({ user, allowedSecrets, files }: ParseTask, analyzers: TextAnalyzers): ParsedBatch {
  const parsedFiles = files.flatMap((file) => {
    const location = locateFile(file.path, user);
    if (!location) return [];
    const parse = (bytes: Buffer) => parseContent(bytes, file, location, allowedSecrets, analyzers);
    return { path: file.path, location, ...readIfChanged(file, parse) };
  });
  return { files: parsedFiles, ...analyzers.lister.take() };
}

/** Reads the file's stamp and hash, and parses the content only if the hash is new to the index. */
function readIfChanged(
  { diskPath, knownHash }: FileToParse,
  parse: (bytes: Buffer) => FileContent,
): Omit<ParsedFile, "path" | "location"> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(diskPath, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    const version = { stamp: stampIfSettled(stats), modified: stats.mtime.toISOString() };
    if (stats.size > maxFileMegabytes * 1024 * 1024)
      return { ...version, hash: "", content: skippedContent(`larger than the limit of ${maxFileMegabytes} MB`) };
    const bytes = readFileSync(descriptor);
    const hash = fingerprint(bytes);
    return { ...version, hash, content: hash === knownHash ? undefined : parse(bytes) };
  } catch (error) {
    // The empty stamp makes the next run try again.
    return { stamp: "", modified: "", hash: "", content: skippedContent(describeReadError(error)) };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function parseContent(
  bytes: Buffer,
  { path, knownItems }: FileToParse,
  location: FileLocation,
  allowedSecrets: AllowList,
  analyzers: TextAnalyzers,
): FileContent {
  try {
    const decoded = decodeText(bytes);
    const { text, found: secrets } = screenFile(decoded.text, allowedSecrets);
    const chat = location.tier === "history" ? parseChatNote(text, path) : undefined;
    const { items, unchanged, warnings } =
      chat ?? parseNote(text, path, { markers: location.tier === "knowledge", known: knownItems });
    if (decoded.warning) warnings.unshift(decoded.warning);
    if (secrets.length > 0) warnings.push(`${describeSecrets(secrets)}; that is left out of the index`);
    return { items: items.map((item) => toItemRow(item, location, analyzers)), unchanged, warnings };
  } catch (error) {
    return skippedContent(messageOf(error));
  }
}

function skippedContent(reason: string): FileContent {
  return { items: [], unchanged: [], warnings: [], skipped: reason };
}

/**
 * A second write within one tick of the file system's clock leaves the stamp as it was. So a file that changed within
 * the last tick gets an empty stamp, and the next run reads it again.
 */
function stampIfSettled(stats: Stats): string {
  const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
  return Math.abs(Date.now() - stats.ctimeMs) < tickMs ? "" : stampFromStats(stats);
}
