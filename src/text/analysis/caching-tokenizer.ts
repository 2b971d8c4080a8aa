/** The result of analysing one piece: text to add to the output, and a number to add to the total. */
interface PieceResult {
  readonly text: string;
  readonly count: number;
}

/** How to cut text into pieces. `cut` and `trimmed` see each byte as one character; non-ASCII bytes are over 0x7f. */
export interface PieceRules {
  /** Matches two bytes that are in different pieces. It must not cut inside a character. */
  readonly cut: RegExp;
  /** Matches a byte that is dropped from either end of a piece. */
  readonly trimmed?: RegExp;
  readonly analyse: (piece: string) => PieceResult;
}

const slotCount = 1 << 19;
const maxPieces = slotCount * 0.7;
const maxPieceBytes = 64;
/** The arena is measured in 32-bit words, as are all offsets into it. */
const arenaSize = 1 << 22;
/**
 * An entry starts with three words: the piece's length in bytes, its count, and its output's length in bytes. The piece
 * and its output follow.
 */
const headerSize = 3;
const bytesToWords = (bytes: number) => (bytes + 3) >>> 2;

/**
 * The hot loop of text indexing. It cuts text into pieces (mostly words) and analyses each distinct piece once. A Map
 * would need every piece copied out as a string first, and at ten million words that took most of the indexing time.
 * This hash table compares pieces in place, four bytes at a time.
 */
export class CachingTokenizer {
  readonly #cuts: Uint8Array;
  readonly #trimmed: Uint8Array;
  readonly #analyse: PieceRules["analyse"];
  /** An open-addressing table. Each slot holds the offset of an entry in the arena, or 0. */
  readonly #slots = new Int32Array(slotCount);
  readonly #arena = new Int32Array(arenaSize);
  readonly #arenaBytes = Buffer.from(this.#arena.buffer);
  /** The current piece, padded with zeros. */
  readonly #key = new Int32Array(bytesToWords(maxPieceBytes));
  #used = 1;
  #pieces = 0;
  #input = new PaddedBuffer(0);
  #output = new PaddedBuffer(0);
  #written = 0;

  constructor({ cut, trimmed, analyse }: PieceRules) {
    this.#cuts = new Uint8Array(256 * 256).map((_, pair) =>
      Number(cut.test(String.fromCharCode(pair >>> 8, pair & 255))),
    );
    this.#trimmed = new Uint8Array(256).map((_, byte) => Number(trimmed?.test(String.fromCharCode(byte)) ?? false));
    this.#analyse = analyse;
  }

  /** How many bytes of output await `take`. */
  get written(): number {
    return this.#written;
  }

  /** Returns and clears the output that was gathered since the last call, in UTF-8. */
  take(): Uint8Array {
    const output = new Uint8Array(this.#output.bytes.subarray(0, this.#written));
    this.#written = 0;
    return output;
  }

  /** Empties the cache, so that every piece is analysed again. */
  clearCache(): void {
    this.#slots.fill(0);
    this.#used = 1;
    this.#pieces = 0;
  }

  /** Adds `text` to the output as it is. */
  append(text: string): void {
    const needed = this.#written + 3 * text.length;
    if (needed > this.#output.size) this.#output = this.#output.copyWithSize(2 * needed);
    this.#written += this.#output.bytes.write(text, this.#written);
  }

  /** Adds each piece's output to the buffer, and returns the sum of the pieces' counts. */
  scan(text: string): number {
    if (this.#input.size < 3 * text.length) this.#input = new PaddedBuffer(6 * text.length);
    const { bytes, view } = this.#input;
    const length = bytes.write(text);
    const cuts = this.#cuts;
    const trimmed = this.#trimmed;
    const arena = this.#arena;
    let written = this.#written;
    let count = 0;
    for (let next = 0; next < length; ) {
      const start = next++;
      let pair = bytes[start] ?? 0;
      if (trimmed[pair]) continue;
      for (; next < length; next++) {
        pair = ((pair << 8) | (bytes[next] ?? 0)) & 0xffff;
        if (cuts[pair]) break;
      }
      let end = next;
      while (trimmed[bytes[end - 1] ?? 0]) end--;

      const entry =
        end - start > maxPieceBytes ? this.#writeEntry(start, end, 0) : this.#findOrInsert(view, start, end);
      count += arena[entry + 1] ?? 0;
      const size = arena[entry + 2] ?? 0;
      if (written + size > this.#output.size) this.#output = this.#output.copyWithSize(2 * (written + size));
      const output = this.#output.view;
      let from = entry + headerSize + bytesToWords(arena[entry] ?? 0);
      for (let at = 0; at < size; at += 4) output.setInt32(written + at, arena[from++] ?? 0, true);
      written += size;
    }
    this.#written = written;
    return count;
  }

  #findOrInsert(input: DataView, start: number, end: number): number {
    const key = this.#key;
    const arena = this.#arena;
    const length = end - start;
    const last = (length - 1) >>> 2;
    let hash = length;
    for (let word = 0; word <= last; word++) {
      const bits = input.getInt32(start + 4 * word, true) & (word < last ? -1 : -1 >>> ((-length & 3) << 3));
      key[word] = bits;
      hash = mixHash(hash, bits);
    }
    for (let slot = hash & (slotCount - 1); ; slot = (slot + 1) & (slotCount - 1)) {
      const entry = this.#slots[slot] ?? 0;
      if (entry === 0) return this.#insert(slot, start, end);
      if (arena[entry] !== length) continue;
      let equalWords = 0;
      while (equalWords <= last && arena[entry + headerSize + equalWords] === key[equalWords]) equalWords++;
      if (equalWords > last) return entry;
    }
  }

  #insert(slot: number, start: number, end: number): number {
    // Clearing a full cache is cheaper than tracking which entries are in use.
    if (this.#pieces > maxPieces || this.#used > arenaSize * 0.75) {
      this.clearCache();
      return this.#writeEntry(start, end, 0);
    }
    const entry = this.#writeEntry(start, end, end - start);
    const keySize = bytesToWords(end - start);
    for (let word = 0; word < keySize; word++) this.#arena[entry + headerSize + word] = this.#key[word] ?? 0;
    this.#used += headerSize + keySize + bytesToWords(this.#arena[entry + 2] ?? 0);
    this.#slots[slot] = entry;
    this.#pieces++;
    return entry;
  }

  /**
   * Analyses a piece into the free space after the last entry. The next call overwrites it, unless `#insert` keeps it.
   */
  #writeEntry(start: number, end: number, keyBytes: number): number {
    const { text, count } = this.#analyse(this.#input.bytes.toString("utf8", start, end));
    const entry = this.#used;
    this.#arena[entry] = keyBytes;
    this.#arena[entry + 1] = count;
    this.#arena[entry + 2] =
      text === "" ? 0 : this.#arenaBytes.write(text, 4 * (entry + headerSize + bytesToWords(keyBytes)));
    return entry;
  }
}

/** A buffer with enough padding to read or write a whole 32-bit word at its last byte. */
class PaddedBuffer {
  readonly bytes: Buffer;
  readonly view: DataView;

  constructor(readonly size: number) {
    this.bytes = Buffer.alloc(size + 4);
    this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset, size + 4);
  }

  copyWithSize(size: number): PaddedBuffer {
    const larger = new PaddedBuffer(size);
    larger.bytes.set(this.bytes);
    return larger;
  }
}

/** One step of a fast hash. */
export function mixHash(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return product ^ (product >>> 15);
}
