import type { Vector } from "../../../embedding/vectors.ts";
import { createKernel, type Kernel, rowsPerBlock } from "../../sign-kernel.ts";

const pageBytes = 65_536;

/** The sign bits of many vectors, laid out for a SIMD scan. Its memory holds the query's tables, the signs, the scores. */
export class SignScan {
  rows = 0;
  readonly #signsAt: number;

  constructor(
    private readonly bytesPerRow: number,
    private readonly kernel: Kernel = createKernel(),
  ) {
    this.#signsAt = 32 * bytesPerRow;
  }

  /** `signs` has one row after another. */
  add(signs: Uint8Array): void {
    const { bytesPerRow } = this;
    const { memory } = this.kernel;
    let row = this.rows;
    this.rows += signs.length / bytesPerRow;
    const missing = this.#scoresAt + 2 * (this.rows + rowsPerBlock) - memory.buffer.byteLength;
    if (missing > 0) memory.grow(Math.ceil(missing / pageBytes));
    const blocks = new Uint8Array(memory.buffer, this.#signsAt);
    for (let from = 0; from < signs.length; row++) {
      const lane = row % rowsPerBlock;
      let to = (row - lane) * bytesPerRow + lane;
      for (const end = from + bytesPerRow; from < end; to += rowsPerBlock) blocks[to] = signs[from++] ?? 0;
    }
  }

  /**
   * For each row, a number that rises with the query's dot product with its signs. Keeping the query's magnitudes ranks
   * far better than Hamming distance. The next call overwrites it.
   */
  scores(query: Vector): Uint16Array {
    const { memory, scan } = this.kernel;
    new Uint8Array(memory.buffer).set(tablesFor(query, 2 * this.bytesPerRow));
    scan(0, this.#signsAt, this.#signsAt, this.#scoresAt, this.#scoresAt);
    return new Uint16Array(memory.buffer, this.#scoresAt, this.rows);
  }

  get #scoresAt(): number {
    return this.#signsAt + Math.ceil(this.rows / rowsPerBlock) * rowsPerBlock * this.bytesPerRow;
  }
}

/** For each four components and each way that their signs can fall, the magnitudes of those that agree with the query. */
function tablesFor(query: Vector, count: number): Uint8Array {
  const sums = new Uint16Array(16 * count);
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
  // Two entries must fit in a byte, and all of a row's in 16 bits.
  const scale = Math.min(127, Math.floor(0xffff / count)) / largest;
  return new Uint8Array(sums.map((total) => Math.round(total * scale)));
}
