// The daemon's quick way to embed the few chunks of a small write, with the model that it has already loaded.

import type { Settings } from "../../config/settings.ts";
import { findManifest } from "../../embedding/catalogue.ts";
import type { Encoder } from "../../embedding/encoder.ts";
import { type EncoderManifest, vectorSpaceId } from "../../embedding/manifest.ts";
import { isModelInstalled } from "../../embedding/model-store.ts";
import { VectorCache } from "../../embedding/vector-cache.ts";
import { type Database, selectValue } from "../../platform/sqlite/connection.ts";
import { countPending, listPendingAfter } from "../db/embedding-queue.ts";
import { readMeta } from "../db/index-file.ts";
import { chooseIndexModel } from "./model-choice.ts";
import { readHashedPassage, writeVectors } from "./vector-writer.ts";

/** Fewer chunks take less time to embed than a new process takes to load the model. */
const minChunksForPool = 32;

/** Returns the model's manifest if the model is installed and the index's vectors were made by it. */
function findReadyModel(db: Database, name: string, { modelDir }: Settings): EncoderManifest | undefined {
  const manifest = findManifest(name, modelDir);
  const isReady = manifest && readMeta(db, "space") === vectorSpaceId(manifest) && isModelInstalled(manifest, modelDir);
  return isReady ? manifest : undefined;
}

/** Whether `indexVectors` has chunks to embed, a model to fetch or a model to switch to. */
export function needsEmbedding(db: Database, settings: Settings): boolean {
  const choice = chooseIndexModel(db, settings);
  if (!choice || !selectValue(db, "SELECT 1 FROM chunks")) return false;
  return countPending(db, settings) > 0 || !findReadyModel(db, choice.name, settings);
}

/** Embeds the queued chunks after `afterChunk` on this thread. If there are many, it leaves them all for the pool. */
export async function embedNewChunks(
  { db, settings }: { db: Database; settings: Settings },
  afterChunk: number,
  getEncoder: (manifest: EncoderManifest) => Promise<Encoder>,
): Promise<void> {
  const chunks = listPendingAfter(db, settings, afterChunk, minChunksForPool);
  if (chunks.length === 0 || chunks.length >= minChunksForPool) return;
  const choice = chooseIndexModel(db, settings);
  const manifest = choice && findReadyModel(db, choice.name, settings);
  if (!manifest) return;

  const encoder = await getEncoder(manifest);
  const space = vectorSpaceId(manifest);
  const cache = new VectorCache(settings.home, space);
  try {
    for (const chunk of chunks) {
      const passage = readHashedPassage(db, chunk);
      if (!passage) continue;
      const vectors = cache.get(passage.hash) ?? (await encoder.embedPassage(passage));
      cache.put([{ hash: passage.hash, vectors }]);
      writeVectors(db, space, [{ chunk, vectors }]);
    }
  } finally {
    cache.close();
  }
}
