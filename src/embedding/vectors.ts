import { fingerprint } from "../platform/hash.ts";

/** A direction in the model's space, scaled so that its largest component is ±127. Cosine ignores the scale. */
export type Vector = Int8Array;

export function quantize(values: ArrayLike<number>): Vector {
  const numbers = Array.from(values);
  const largest = Math.max(...numbers.map(Math.abs));
  if (!(largest > 0 && Number.isFinite(largest))) throw new Error("the model gave a vector with no direction");
  return Int8Array.from(numbers, (value) => Math.round((value * 127) / largest));
}

export function toBlob(vector: Vector): Buffer {
  return Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);
}

export function fromBlob(blob: Buffer): Vector {
  return new Int8Array(blob.buffer, blob.byteOffset, blob.byteLength);
}

/** Packs the sign of each component into one bit, lowest bit first, padded to whole 32-bit words. */
export function toBinaryCode(vector: Vector): Buffer {
  const code = Buffer.alloc(Math.ceil(vector.length / 32) * 4);
  vector.forEach((value, index) => {
    if (value > 0) code[index >>> 3] = (code[index >>> 3] ?? 0) | (1 << (index & 7));
  });
  return code;
}

export function dot(a: Vector, b: Vector): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[at] ?? 0);
  return total;
}

export function cosineSimilarity(a: Vector, b: Vector): number {
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}

/** A chunk as the model reads it. The fields are named after the columns of the `chunks` table. */
export interface EmbeddingInput {
  /** The context prefix: the title and headings. It is repeated in each window of a long text. */
  readonly lead: string;
  readonly text: string;
}

/** The key under which a passage's vectors are cached. */
export function passageHash({ lead, text }: EmbeddingInput): string {
  return fingerprint(`${lead}\0${text}`);
}
