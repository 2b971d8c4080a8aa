import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { parseJson } from "../../config/files/json-file.ts";
import { isRecord } from "../../platform/collections.ts";
import { fingerprint } from "../../platform/hash.ts";
import { decodeText } from "../../text/encoding.ts";
import type { JsonObject } from "../json-values.ts";
import { inflated } from "./zstd.ts";

/** A place between two lines, with a check that what is before it has not been rewritten. */
export interface LinePosition {
  readonly offset: number;
  readonly line: number;
  readonly check: string;
}

export interface LineOptions {
  readonly onSkip: (reason: string) => void;
  /** From an earlier reading's `place`. */
  readonly from?: LinePosition;
  /** Gives all that matters of a long line without parsing it, where that can be told from its bytes. */
  readonly glance?: (line: Buffer) => JsonObject | undefined;
}

export const maxRecordMegabytes = 16;
const maxRecordBytes = maxRecordMegabytes * 1024 * 1024;
const maxDocumentBytes = 8 * maxRecordBytes;
const [firstChunkBytes, chunkBytes, checkedBytes] = [16 * 1024, 512 * 1024, 256];
/** More than one, since a file may be opened while another is being read. */
const spareBuffers: Buffer[] = [];

/** One reading of a JSON Lines file, plain or in zstd, that holds one line at a time. */
export class JsonLines {
  /** `from` still held, so the rows are those after it. */
  readonly isResumed: boolean;
  readonly #descriptor: number;
  readonly #encoding: "plain" | "zstd" | "utf-16";
  #now = { offset: 0, line: 0 };
  #marked: { offset: number; line: number } | undefined;

  private constructor(
    descriptor: number,
    private readonly options: LineOptions,
  ) {
    this.#descriptor = descriptor;
    const start = this.#bytes(0, 4).toString("hex");
    this.#encoding = start === "28b52ffd" ? "zstd" : /^(fffe|feff|7b00|007b)/.test(start) ? "utf-16" : "plain";
    const { from } = options;
    this.isResumed = this.#encoding === "plain" && from !== undefined && from.check === this.#checkAt(from.offset);
    if (from && this.isResumed) this.#marked = this.#now = from;
  }

  static use<T>(path: string, options: LineOptions, read: (lines: JsonLines) => T): T {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return read(new JsonLines(descriptor, options));
    } finally {
      closeSync(descriptor);
    }
  }

  /** Makes the end of the row in hand the place to go on from. */
  mark(): void {
    this.#marked = this.#now;
  }

  get place(): LinePosition | undefined {
    const marked = this.#encoding === "plain" ? this.#marked : undefined;
    return marked && { offset: marked.offset, line: marked.line, check: this.#checkAt(marked.offset) };
  }

  /** The first rows, which `rows` then gives again. What is wrong with a line is said then, unless none can be read. */
  opening(most: number): JsonObject[] {
    const [rows, reasons]: [JsonObject[], string[]] = [[], []];
    for (const row of new JsonLines(this.#descriptor, { onSkip: (reason) => void reasons.push(reason) }).rows())
      if (rows.push(row) === most) break;
    if (rows.length === 0) for (const reason of reasons) this.options.onSkip(reason);
    return rows;
  }

  /** A line that is too long or no JSON object is named, and costs only itself. */
  *rows(): Generator<JsonObject> {
    let [held, heldBytes, { offset, line }] = [[] as Buffer[], 0, this.#now];
    for (const chunk of this.#chunks()) {
      let start = 0;
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
        const length = heldBytes + end - start;
        const row = this.#parse(
          [...held, chunk.subarray(start, end)],
          length,
          `line ${++line}`,
          "is not a JSON object",
        );
        [held, heldBytes, start, offset] = [[], 0, end + 1, offset + length + 1];
        this.#now = { offset, line };
        if (row) yield row;
      }
      heldBytes += chunk.length - start;
      held = heldBytes > maxRecordBytes ? [] : [...held, Buffer.from(chunk.subarray(start))];
    }
    const row = this.#parse(held, heldBytes, `line ${line + 1}`, "is cut short, and is read once it is whole");
    if (!row) return;
    this.#now = { offset: offset + heldBytes, line };
    yield row;
  }

  #parse(pieces: readonly Buffer[], length: number, name: string, complaint: string): JsonObject | undefined {
    const { onSkip, glance } = this.options;
    if (length > maxRecordBytes) return void onSkip(`${name} is over the limit of ${maxRecordMegabytes} MB`);
    const bytes = pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
    try {
      const glimpse = length > 2000 ? glance?.(bytes) : undefined;
      if (glimpse) return glimpse;
      const isClean = isUtf8(bytes);
      const text = (isClean ? bytes.toString() : decodeText(bytes).text).trim();
      if (text === "") return undefined;
      const row: unknown = JSON.parse(text);
      if (!isRecord(row)) throw new SyntaxError();
      if (!isClean) onSkip(`${name} is not UTF-8, so some of its characters may be wrong`);
      return row;
    } catch {
      return void onSkip(`${name} ${complaint}`);
    }
  }

  #chunks(): Iterable<Buffer> {
    if (this.#encoding === "utf-16") return [Buffer.from(wholeText(this.#descriptor))];
    return this.#encoding === "zstd" ? inflated(this.#rawChunks(), this.options.onSkip) : this.#rawChunks();
  }

  /** Each overwrites the last. The first is small, for whoever wants only the start. */
  *#rawChunks(): Generator<Buffer> {
    const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(chunkBytes);
    try {
      for (let [offset, most] = [this.#now.offset, firstChunkBytes]; ; most = chunkBytes) {
        const length = readSync(this.#descriptor, buffer, 0, most, offset);
        if (length === 0) return;
        offset += length;
        yield buffer.subarray(0, length);
      }
    } finally {
      spareBuffers.push(buffer);
    }
  }

  #bytes(offset: number, length: number): Buffer {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(this.#descriptor, buffer, 0, length, offset));
  }

  #checkAt(offset: number): string {
    const length = Math.min(offset, checkedBytes);
    return fingerprint(Buffer.concat([this.#bytes(0, length), this.#bytes(offset - length, length)]));
  }
}

function wholeText(descriptor: number): string {
  const { size } = fstatSync(descriptor);
  if (size > maxDocumentBytes) throw new Error(`the file is over the limit of ${maxDocumentBytes / 1024 / 1024} MB`);
  const buffer = Buffer.allocUnsafe(size);
  return decodeText(buffer.subarray(0, readSync(descriptor, buffer, 0, size, 0))).text;
}

/** The whole of a file that is not in lines. */
export function readWholeFile(path: string): string {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const text = wholeText(descriptor).trim();
    if (text === "") throw new Error("the file is empty");
    return text;
  } finally {
    closeSync(descriptor);
  }
}

/** A file that is one JSON object. Throws, without quoting it, if it is not. */
export function readJsonDocument(path: string): JsonObject {
  const document = parseJson(readWholeFile(path));
  if (isRecord(document)) return document;
  throw new Error("not a JSON object");
}
