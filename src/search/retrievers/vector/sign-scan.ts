// Scores the sign bits of many vectors against a query, with the SIMD kernel in sign-scan.wat.

import { readFileSync } from "node:fs";
import type { Vector } from "../../../embedding/vectors.ts";
import { packagePath } from "../../../platform/fs/paths.ts";

/** What sign-scan.wat exports. The arguments of `scan` are offsets into `memory`. */
interface Kernel {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  scan(tables: number, tablesEnd: number, signs: number, signsEnd: number, scores: number): void;
}

declare const WebAssembly: {
  validate(bytes: Uint8Array): boolean;
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Kernel };
  Memory: new (pages: { initial: number }) => Kernel["memory"];
};

const wasmPageBytes = 65_536;
const rowsPerBlock = 16;
/** Each byte of signs has two lookup tables of sixteen entries, one for each half of the byte. */
const tableBytesPerSignByte = 32;

/** The kernel's memory holds the query's lookup tables, then the signs in blocks of sixteen rows, then the scores. */
export class SignScan {
  #rowCount = 0;
  readonly #signsOffset: number;

  constructor(
    private readonly bytesPerRow: number,
    private readonly kernel: Kernel = createKernel(),
  ) {
    this.#signsOffset = tableBytesPerSignByte * bytesPerRow;
  }

  /** Appends rows, which `signs` holds one after another. Within a block, the rows are interleaved byte by byte. */
  add(signs: Uint8Array): void {
    const { bytesPerRow } = this;
    const { memory } = this.kernel;
    let row = this.#rowCount;
    this.#rowCount += signs.length / bytesPerRow;
    const missingBytes = this.#scoresOffset + 2 * (this.#rowCount + rowsPerBlock) - memory.buffer.byteLength;
    if (missingBytes > 0) memory.grow(Math.ceil(missingBytes / wasmPageBytes));
    const blocks = new Uint8Array(memory.buffer, this.#signsOffset);
    for (let from = 0; from < signs.length; row++) {
      const lane = row % rowsPerBlock;
      let to = (row - lane) * bytesPerRow + lane;
      for (const end = from + bytesPerRow; from < end; to += rowsPerBlock) blocks[to] = signs[from++] ?? 0;
    }
  }

  /**
   * Returns a number for each row that rises with the dot product of the query and the row's signs. Keeping the query's
   * magnitudes ranks far better than Hamming distance does. The next call overwrites the returned array.
   */
  score(query: Vector): Uint16Array {
    const { memory, scan } = this.kernel;
    new Uint8Array(memory.buffer).set(buildLookupTables(query, 2 * this.bytesPerRow));
    scan(0, this.#signsOffset, this.#signsOffset, this.#scoresOffset, this.#scoresOffset);
    return new Uint16Array(memory.buffer, this.#scoresOffset, this.#rowCount);
  }

  get #scoresOffset(): number {
    return this.#signsOffset + Math.ceil(this.#rowCount / rowsPerBlock) * rowsPerBlock * this.bytesPerRow;
  }
}

/**
 * Builds a table for each four components of the query. For each of the sixteen patterns of their signs, the table
 * holds the summed magnitudes of the components whose signs agree with that pattern.
 */
function buildLookupTables(query: Vector, tableCount: number): Uint8Array {
  const sums = new Uint16Array(16 * tableCount);
  let largest = 1;
  for (let entry = 0; entry < sums.length; entry++) {
    let total = 0;
    for (let bit = 0; bit < 4; bit++) {
      const component = query[4 * (entry >>> 4) + bit] ?? 0;
      if (component > 0 === Boolean((entry >>> bit) & 1)) total += Math.abs(component);
    }
    sums[entry] = total;
    largest = Math.max(largest, total);
  }
  // The sum of two entries must fit in a byte, and the sum of a whole row's entries in 16 bits.
  const scale = Math.min(127, Math.floor(0xffff / tableCount)) / largest;
  return new Uint8Array(sums.map((total) => Math.round(total * scale)));
}

/** This is false if the processor has no SIMD, and undefined until the first kernel is needed. */
let simdModule: object | false | undefined;

export function createKernel(): Kernel {
  if (simdModule === undefined) {
    const bytes = readFileSync(packagePath("dist", "sign-scan.wasm"));
    simdModule = WebAssembly.validate(bytes) && new WebAssembly.Module(bytes);
  }
  return simdModule ? new WebAssembly.Instance(simdModule).exports : createScalarKernel();
}

/** Computes the same sums on a processor without SIMD, such as a virtual machine's default one. */
export function createScalarKernel(): Kernel {
  const memory = new WebAssembly.Memory({ initial: 1 });
  return {
    memory,
    scan(tables, tablesEnd, signs, signsEnd, scores) {
      const bytes = new Uint8Array(memory.buffer);
      const sums = new Uint16Array(memory.buffer, scores);
      const bytesPerRow = (tablesEnd - tables) / tableBytesPerSignByte;
      for (let row = 0; row < (signsEnd - signs) / bytesPerRow; row++) {
        const lane = row % rowsPerBlock;
        let offset = signs + (row - lane) * bytesPerRow + lane;
        let total = 0;
        for (let table = tables; table < tablesEnd; table += tableBytesPerSignByte, offset += rowsPerBlock) {
          const byte = bytes[offset] ?? 0;
          total += (bytes[table + (byte & 15)] ?? 0) + (bytes[table + 16 + (byte >>> 4)] ?? 0);
        }
        sums[row] = total;
      }
    },
  };
}
