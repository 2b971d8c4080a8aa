import { cosineSimilarity, fromBlob } from "../../embedding/vectors.ts";
import { findQueryManifest } from "../../indexing/vectors/model-choice.ts";
import { areVisibleTogether } from "../../knowledge/active-items.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { Pair } from "./term-pairs.ts";

interface VectorRow {
  readonly signs: Buffer;
  readonly vector: Buffer;
}

/** The cosine is rescaled so that 0 is unrelated and 1 is the same text. */
const minSimilarity = 0.88;
/** At that similarity about five bits in six of the binary codes agree, so this leaves a margin. */
const maxHammingShare = 0.23;
/** A band of twelve bits is a bucket's key, so every three bytes give two bands. */
const bucketMask = 0xfff;
const maxBucketSize = 12;
const maxCosinesPerItem = 8;

/**
 * Finds the pairs of items that mean much the same, from the stored vectors; no model is loaded. As in
 * locality-sensitive hashing, only items whose binary codes agree in some band are measured. An item that is too long
 * for one vector is left out.
 */
export function findPairsByVector({ db, settings }: ReadContext, items: readonly ItemRecord[]): Pair<ItemRecord>[] {
  const manifest = findQueryManifest(db, settings);
  if (!manifest) return [];
  const { unrelated } = manifest.calibration;
  const sql = "SELECT signs, vector FROM chunks LEFT JOIN vectors ON chunk = chunks.id WHERE item = ? LIMIT 2";
  const embedded = items.flatMap((item) => {
    const [only, second] = statement<VectorRow>(db, sql).all(item.row);
    if (!only?.signs || second) return [];
    return { item, ...only, codeWords: new Int32Array(new Uint8Array(only.signs).buffer) };
  });

  const buckets = new Map<number, typeof embedded>();
  return embedded.flatMap((entry) => {
    const near = new Map<typeof entry, number>();
    for (const key of bucketKeysOf(entry.signs)) {
      const bucket = buckets.get(key) ?? [];
      for (const other of bucket) {
        const distance = hammingShare(entry.codeWords, other.codeWords);
        if (distance <= maxHammingShare && areVisibleTogether(entry.item, other.item)) near.set(other, distance);
      }
      if (bucket.push(entry) > maxBucketSize) bucket.shift();
      buckets.set(key, bucket);
    }
    const nearest = [...near].sort((a, b) => a[1] - b[1]).slice(0, maxCosinesPerItem);
    return nearest.flatMap(([other]): Pair<ItemRecord>[] => {
      const similarity =
        (cosineSimilarity(fromBlob(entry.vector), fromBlob(other.vector)) - unrelated) / (1 - unrelated);
      return similarity >= minSimilarity ? [[other.item, entry.item]] : [];
    });
  });
}

function bucketKeysOf(signs: Buffer): number[] {
  return Array.from({ length: Math.floor((signs.length * 2) / 3) }, (_, band) => {
    const bits = (signs.readUInt16LE((band * 3) >> 1) >> (band % 2 ? 4 : 0)) & bucketMask;
    return band * (bucketMask + 1) + bits;
  });
}

/** Returns the share of bits that differ. */
function hammingShare(a: Int32Array, b: Int32Array): number {
  let differing = 0;
  for (let at = 0; at < a.length; at++) {
    let bits = (a[at] as number) ^ (b[at] as number);
    bits -= (bits >>> 1) & 0x55555555;
    bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
    differing += Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return differing / (32 * a.length);
}
