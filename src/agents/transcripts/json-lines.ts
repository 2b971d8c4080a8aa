// Reads a client's JSON Lines and JSON files, within limits on their size.
import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { parseJson } from "../../config/files/json-file.ts";
import { isRecord } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import { decodeText } from "../../text/encoding.ts";
import type { JsonObject } from "../json-values.ts";
import { decompressZstd } from "./zstd.ts";

/** A position between two lines. It is stored in import cursors. */
export interface LinePosition {
  readonly offset: number;
  readonly line: number;
  /** A hash that shows whether the file has been rewritten before this position. */
  readonly check: string;
}

export interface LineOptions {
  /** Reports a line that is lost. */
  readonly onSkip?: (reason: string) => void;
  /** The `checkpoint` of an earlier read. */
  readonly from?: LinePosition;
  /** Returns all that matters of a long line without parsing it, or undefined if the line must be parsed. */
  readonly skim?: (line: Buffer) => JsonObject | undefined;
}

export const maxRecordMegabytes = 16;
const maxRecordBytes = maxRecordMegabytes * 1024 * 1024;
const maxDocumentBytes = 8 * maxRecordBytes;
const chunkBytes = 512 * 1024;
/** The first chunk is small, since many callers want only the start of a file. */
const firstChunkBytes = 16 * 1024;
/** `LinePosition.check` covers this many bytes at the start of the file, and as many before the position. */
const checkedBytes = 256;
const maxUnskimmedBytes = 2000;
const newline = 0x0a;

/** Chunk buffers for reuse. One is not enough, since a file may be opened while another is being read. */
const spareBuffers: Buffer[] = [];

/** One read of a JSON Lines file, plain or compressed with zstd. It keeps only one line in memory at a time. */
export class JsonLines {
  /** Whether `options.from` was still valid, so that `rows` gives only the rows after it. */
  readonly isResumed: boolean;
  readonly #descriptor: number;
  readonly #options: LineOptions;
  readonly #encoding: "plain" | "zstd" | "utf-16";
  #position = { offset: 0, line: 0 };
  #checkpoint: Omit<LinePosition, "check"> | undefined;

  static open<T>(path: string, options: LineOptions, read: (lines: JsonLines) => T): T {
    return withOpenFile(path, (descriptor) => read(new JsonLines(descriptor, options)));
  }

  private constructor(descriptor: number, options: LineOptions) {
    this.#descriptor = descriptor;
    this.#options = options;
    this.#encoding = detectEncoding(this.#readBytes(0, 4));
    const { from } = options;
    this.isResumed = this.#encoding === "plain" && from !== undefined && from.check === this.#hashUpTo(from.offset);
    if (from && this.isResumed) this.#checkpoint = this.#position = from;
  }

  /** Makes the end of the current row the position that a later read continues from. */
  setCheckpoint(): void {
    this.#checkpoint = this.#position;
  }

  /** Only a plain file can be resumed. */
  get checkpoint(): LinePosition | undefined {
    if (this.#encoding !== "plain" || !this.#checkpoint) return undefined;
    const { offset, line } = this.#checkpoint;
    return { offset, line, check: this.#hashUpTo(offset) };
  }

  /** Returns the file's first rows, which `rows` gives again. Bad lines are reported here only if no row can be read. */
  peek(maxRows: number): JsonObject[] {
    const rows: JsonObject[] = [];
    const reasons: string[] = [];
    const fromStart = new JsonLines(this.#descriptor, { onSkip: (reason) => void reasons.push(reason) });
    for (const row of fromStart.rows()) {
      rows.push(row);
      if (rows.length === maxRows) break;
    }
    if (rows.length === 0) for (const reason of reasons) this.#options.onSkip?.(reason);
    return rows;
  }

  /** A line that is too long or is not a JSON object is reported and skipped. */
  *rows(): Generator<JsonObject> {
    let { offset, line } = this.#position;
    // The start of the current line, if it began in an earlier chunk.
    let carried: Buffer[] = [];
    let carriedBytes = 0;
    for (const chunk of this.#decodedChunks()) {
      let start = 0;
      for (let end = chunk.indexOf(newline); end >= 0; end = chunk.indexOf(newline, start)) {
        const length = carriedBytes + end - start;
        line += 1;
        const row = this.#parseLine([...carried, chunk.subarray(start, end)], length, line, "is not a JSON object");
        carried = [];
        carriedBytes = 0;
        start = end + 1;
        offset += length + 1;
        this.#position = { offset, line };
        if (row) yield row;
      }
      carriedBytes += chunk.length - start;
      carried = carriedBytes > maxRecordBytes ? [] : [...carried, Buffer.from(chunk.subarray(start))];
    }
    const lastRow = this.#parseLine(carried, carriedBytes, line + 1, "is cut short, and is read once it is whole");
    if (!lastRow) return;
    this.#position = { offset: offset + carriedBytes, line };
    yield lastRow;
  }

  #parseLine(pieces: readonly Buffer[], length: number, line: number, invalidReason: string): JsonObject | undefined {
    const { onSkip, skim } = this.#options;
    if (length > maxRecordBytes) return void onSkip?.(`line ${line} is over the limit of ${maxRecordMegabytes} MB`);
    const bytes = pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
    try {
      const skimmedRow = length > maxUnskimmedBytes ? skim?.(bytes) : undefined;
      if (skimmedRow) return skimmedRow;
      // No encoding is guessed, since one bad byte in UTF-8 would then garble the whole line.
      const text = bytes.toString().trim();
      if (text === "") return undefined;
      const row: unknown = JSON.parse(text);
      if (!isRecord(row)) throw new SyntaxError();
      if (!isUtf8(bytes)) onSkip?.(`line ${line} is not UTF-8, so some of its characters may be wrong`);
      return row;
    } catch {
      return void onSkip?.(`line ${line} ${invalidReason}`);
    }
  }

  #decodedChunks(): Iterable<Buffer> {
    if (this.#encoding === "utf-16") return [Buffer.from(decodeWholeFile(this.#descriptor))];
    return this.#encoding === "zstd" ? decompressZstd(this.#rawChunks(), this.#options.onSkip) : this.#rawChunks();
  }

  /** Each chunk overwrites the one before it. */
  *#rawChunks(): Generator<Buffer> {
    const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(chunkBytes);
    try {
      let { offset } = this.#position;
      for (let maxBytes = firstChunkBytes; ; maxBytes = chunkBytes) {
        const length = readSync(this.#descriptor, buffer, 0, maxBytes, offset);
        if (length === 0) return;
        offset += length;
        yield buffer.subarray(0, length);
      }
    } finally {
      spareBuffers.push(buffer);
    }
  }

  #readBytes(offset: number, length: number): Buffer {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(this.#descriptor, buffer, 0, length, offset));
  }

  #hashUpTo(offset: number): string {
    const length = Math.min(offset, checkedBytes);
    return fingerprint(Buffer.concat([this.#readBytes(0, length), this.#readBytes(offset - length, length)]));
  }
}

/** Returns the trimmed text of a file. Throws if it is empty or too large. */
export function readWholeFile(path: string): string {
  const text = withOpenFile(path, decodeWholeFile).trim();
  if (text === "") throw new Error("the file is empty");
  return text;
}

/** Reads a file that is one JSON object. An error quotes none of the file. */
export function readJsonDocument(path: string): JsonObject {
  const document = parseJson(readWholeFile(path));
  if (isRecord(document)) return document;
  throw new Error("not a JSON object");
}

/** Opens without blocking, in case the path is a named pipe. */
function withOpenFile<T>(path: string, read: (descriptor: number) => T): T {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return read(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** zstd has a magic number, and UTF-16 starts with a byte-order mark or a two-byte `{`. */
function detectEncoding(firstBytes: Buffer) {
  const hex = firstBytes.toString("hex");
  if (hex === "28b52ffd") return "zstd";
  return /^(fffe|feff|7b00|007b)/.test(hex) ? "utf-16" : "plain";
}

function decodeWholeFile(descriptor: number): string {
  const { size } = fstatSync(descriptor);
  if (size > maxDocumentBytes) throw new Error(`the file is over the limit of ${maxDocumentBytes / 1024 / 1024} MB`);
  const buffer = Buffer.allocUnsafe(size);
  return decodeText(buffer.subarray(0, readSync(descriptor, buffer, 0, size, 0))).text;
}
