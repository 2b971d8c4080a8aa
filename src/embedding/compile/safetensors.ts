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

const bytesOfType = new Map(Object.entries({ F32: 4, F16: 2, BF16: 2 }));
/** The largest BERT's is 50 KB. */
const maxHeaderMegabytes = 1;

/** A file of weights: the length of a JSON header, the header, then each tensor's bytes. Read piece by piece. */
export class Safetensors {
  readonly #descriptor: number;
  readonly #entries: Map<string, unknown>;
  readonly #dataStart: number;
  readonly #fileBytes: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, "r");
    try {
      this.#fileBytes = fstatSync(this.#descriptor).size;
      const headerBytes = Number(this.#bytes(0, 8).readBigUInt64LE());
      if (headerBytes > this.#fileBytes) throw new Error("it is not a safetensors file (a Git LFS pointer, perhaps)");
      if (headerBytes > maxHeaderMegabytes * 2 ** 20)
        throw new Error(`its header is over the limit of ${maxHeaderMegabytes} MB`);
      const header = parseJson(this.#bytes(8, headerBytes).toString());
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
    return this.#entry(name).shape;
  }

  /** Rows `from` to `to` of a tensor; by default all of it. */
  read(name: string, from = 0, to = Number.POSITIVE_INFINITY): Float32Array {
    const { dtype, size, shape, data_offsets } = this.#entry(name);
    const [rows = 0, columns = 1] = shape;
    if (from >= rows) throw new Error(`${name} has only ${rows} rows`);
    const start = this.#dataStart + data_offsets[0] + from * columns * size;
    const { buffer } = this.#bytes(start, (Math.min(to, rows) - from) * columns * size);
    if (dtype === "F32") return new Float32Array(buffer);
    const halves = new Uint16Array(buffer);
    if (dtype === "F16") return Float32Array.from(halves, fromHalf);
    return new Float32Array(Uint32Array.from(halves, (bits) => bits << 16).buffer);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  /** Memory is set aside by a tensor's shape, so the shape is believed only if the file has that many bytes. */
  #entry(name: string): z.output<typeof Entry> & { size: number } {
    if (!this.#entries.has(name)) throw new Error(`it has no tensor named ${name}`);
    const entry = Entry.safeParse(this.#entries.get(name), { jitless: true }).data;
    if (!entry) throw new Error(`its header does not describe ${name} as a vector or a matrix`);
    const size = bytesOfType.get(entry.dtype);
    if (!size) throw new Error(`${name} is ${entry.dtype}, and only F32, F16 and BF16 can be read`);
    const [[rows = 0, columns = 1], [start, end]] = [entry.shape, entry.data_offsets];
    if (rows * columns * size !== end - start) throw new Error(`the shape of ${name} does not fit its bytes`);
    if (this.#dataStart + end > this.#fileBytes) throw new Error("it is cut short");
    return { ...entry, size };
  }

  #bytes(position: number, length: number): Buffer {
    const bytes = Buffer.from(new ArrayBuffer(length));
    if (readSync(this.#descriptor, bytes, 0, length, position) < length) throw new Error("it is cut short");
    return bytes;
  }
}

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >>> 10) & 31, (bits & 1023) / 1024];
  const magnitude = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return bits & 0x8000 ? -magnitude : magnitude;
}
