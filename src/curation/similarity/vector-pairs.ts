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

/** Where 0 is unrelated, and 1 the same text. */
const minSimilarity = 0.88;
/** At that closeness, five signs in six agree. */
const maxHammingShare = 0.23;
/** Twelve signs make a bucket, and each three bytes give two. */
const bucketMask = 0xfff;
const [maxBucketSize, maxCosinesPerItem] = [12, 8];

/**
 * Items that mean much the same, by the vectors that the index has; no model is loaded. Only those that agree in a
 * run of signs are measured. An item too long for one vector has no one meaning, and is left out.
 */
export function findPairsByVector({ db, settings }: ReadContext, items: readonly ItemRecord[]): Pair<ItemRecord>[] {
  const manifest = findQueryManifest(db, settings);
  if (!manifest) return [];
  const { unrelated } = manifest.calibration;
  const sql = "SELECT signs, vector FROM chunks LEFT JOIN vectors ON chunk = chunks.id WHERE item = ? LIMIT 2";
  const embedded = items.flatMap((item) => {
    const [only, second] = statement<VectorRow>(db, sql).all(item.row);
    if (!only?.signs || second) return [];
    return { item, ...only, words: new Int32Array(new Uint8Array(only.signs).buffer) };
  });

  const buckets = new Map<number, typeof embedded>();
  return embedded.flatMap((entry) => {
    const near = new Map<typeof entry, number>();
    for (const key of bucketKeysOf(entry.signs)) {
      const bucket = buckets.get(key) ?? [];
      for (const other of bucket) {
        const apart = hammingShare(entry.words, other.words);
        if (apart <= maxHammingShare && areVisibleTogether(entry.item, other.item)) near.set(other, apart);
      }
      if (bucket.push(entry) > maxBucketSize) bucket.shift();
      buckets.set(key, bucket);
    }
    const nearest = [...near].sort((a, b) => a[1] - b[1]).slice(0, maxCosinesPerItem);
    return nearest.flatMap(([other]): Pair<ItemRecord>[] => {
      const meaning = (cosineSimilarity(fromBlob(entry.vector), fromBlob(other.vector)) - unrelated) / (1 - unrelated);
      return meaning >= minSimilarity ? [[other.item, entry.item]] : [];
    });
  });
}

function bucketKeysOf(signs: Buffer): number[] {
  return Array.from({ length: Math.floor((signs.length * 2) / 3) }, (_, band) => {
    const run = (signs.readUInt16LE((band * 3) >> 1) >> (band % 2 ? 4 : 0)) & bucketMask;
    return band * (bucketMask + 1) + run;
  });
}

function hammingShare(a: Int32Array, b: Int32Array): number {
  let apart = 0;
  for (let at = 0; at < a.length; at++) {
    let bits = (a[at] as number) ^ (b[at] as number);
    bits -= (bits >>> 1) & 0x55555555;
    bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
    apart += Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return apart / (32 * a.length);
}
