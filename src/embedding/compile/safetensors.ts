import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import * as z from "zod";
import { parseJson } from "../../config/files/json-file.ts";
import { isRecord } from "../../platform/collections.ts";

/** A BERT has only vectors and matrices. */
const Entry = z.object({
  dtype: z.string().max(20),
  shape: z.array(z.int().positive()).min(1).max(2),
  data_offsets: z.tuple([z.int().nonnegative(), z.int().nonnegative()]),
});

const bytesByType = new Map(Object.entries({ F32: 4, F16: 2, BF16: 2 }));
/** The header of the largest BERT is 50 KB. */
const maxHeaderMegabytes = 1;

/**
 * Reads a safetensors file on demand. The file holds the length of a JSON header, the header, then each tensor's bytes.
 */
export class Safetensors {
  readonly #descriptor: number;
  readonly #entries: Map<string, unknown>;
  readonly #dataStart: number;
  readonly #fileBytes: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, "r");
    try {
      this.#fileBytes = fstatSync(this.#descriptor).size;
      const headerBytes = Number(this.#readBytes(0, 8).readBigUInt64LE());
      if (headerBytes > this.#fileBytes) throw new Error("it is not a safetensors file (a Git LFS pointer, perhaps)");
      if (headerBytes > maxHeaderMegabytes * 2 ** 20)
        throw new Error(`its header is over the limit of ${maxHeaderMegabytes} MB`);
      const header = parseJson(this.#readBytes(8, headerBytes).toString());
      if (!isRecord(header)) throw new Error("its header is not a JSON object");
      this.#entries = new Map(Object.entries(header));
      this.#dataStart = 8 + headerBytes;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get names(): string[] {
    return [...this.#entries.keys()];
  }

  shapeOf(name: string): readonly number[] {
    return this.#readEntry(name).shape;
  }

  /** Reads rows `from` to `to` of a tensor, or by default the whole tensor. */
  read(name: string, from = 0, to = Number.POSITIVE_INFINITY): Float32Array {
    const { dtype, size, shape, data_offsets } = this.#readEntry(name);
    const [rows = 0, columns = 1] = shape;
    if (from >= rows) throw new Error(`${name} has only ${rows} rows`);
    const start = this.#dataStart + data_offsets[0] + from * columns * size;
    const { buffer } = this.#readBytes(start, (Math.min(to, rows) - from) * columns * size);
    if (dtype === "F32") return new Float32Array(buffer);
    const halves = new Uint16Array(buffer);
    if (dtype === "F16") return Float32Array.from(halves, decodeFloat16);
    return new Float32Array(Uint32Array.from(halves, (bits) => bits << 16).buffer);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  /**
   * Memory is allocated from a tensor's shape, so the shape is accepted only if the file really has that many bytes.
   */
  #readEntry(name: string): z.output<typeof Entry> & { size: number } {
    if (!this.#entries.has(name)) throw new Error(`it has no tensor named ${name}`);
    const entry = Entry.safeParse(this.#entries.get(name), { jitless: true }).data;
    if (!entry) throw new Error(`its header does not describe ${name} as a vector or a matrix`);
    const size = bytesByType.get(entry.dtype);
    if (!size) throw new Error(`${name} is ${entry.dtype}, and only F32, F16 and BF16 can be read`);
    const [rows = 0, columns = 1] = entry.shape;
    const [start, end] = entry.data_offsets;
    if (rows * columns * size !== end - start) throw new Error(`the shape of ${name} does not fit its bytes`);
    if (this.#dataStart + end > this.#fileBytes) throw new Error("it is cut short");
    return { ...entry, size };
  }

  #readBytes(position: number, length: number): Buffer {
    const bytes = Buffer.from(new ArrayBuffer(length));
    if (readSync(this.#descriptor, bytes, 0, length, position) < length) throw new Error("it is cut short");
    return bytes;
  }
}

function decodeFloat16(bits: number): number {
  const exponent = (bits >>> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const magnitude = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return bits & 0x8000 ? -magnitude : magnitude;
}
