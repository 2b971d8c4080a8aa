import { closeSync, fstatSync, openSync, readSync } from "node:fs";

interface Entry {
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly data_offsets: readonly [number, number];
}

const bytesOfType: Record<string, number> = { F32: 4, F16: 2, BF16: 2 };
const maxHeaderBytes = 100_000_000;

/** A file of weights: the length of a JSON header, the header, then each tensor's bytes. Read piece by piece. */
export class Safetensors {
  readonly #descriptor: number;
  readonly #entries: Map<string, Entry>;
  readonly #dataStart: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, "r");
    try {
      const headerBytes = Number(this.#bytes(0, 8).readBigUInt64LE());
      if (headerBytes > Math.min(maxHeaderBytes, fstatSync(this.#descriptor).size))
        throw new Error("it is not a safetensors file (a Git LFS pointer, perhaps)");
      this.#entries = new Map(Object.entries(JSON.parse(this.#bytes(8, headerBytes).toString())));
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
    const { dtype, shape, data_offsets } = this.#entry(name);
    const size = bytesOfType[dtype];
    if (!size) throw new Error(`${name} is ${dtype}, and only F32, F16 and BF16 can be read`);
    const [rows = 0, columns = 1] = shape;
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

  #entry(name: string): Entry {
    const entry = this.#entries.get(name);
    if (!entry) throw new Error(`it has no tensor named ${name}`);
    return entry;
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
