import type { Settings } from "../../config/settings.ts";
import { findManifest } from "../../embedding/catalogue.ts";
import type { Encoder } from "../../embedding/encoder.ts";
import { type EncoderManifest, vectorSpaceId } from "../../embedding/manifest.ts";
import { isModelInstalled } from "../../embedding/model-store.ts";
import { VectorCache } from "../../embedding/vector-cache.ts";
import { type Database, selectValue } from "../../platform/sqlite/connection.ts";
import { countPending, pendingAfter } from "../db/embedding-queue.ts";
import { readMeta } from "../db/index-file.ts";
import { chooseIndexModel } from "./model-choice.ts";
import { readPassage, writeVectors } from "./vector-writer.ts";

/** Fewer take less time than a new process takes to load the model. */
const worthAPool = 32;

/** The model that pass two would use, if it is here and the index's vectors are its own. */
function settledModel(db: Database, name: string, { modelDir }: Settings): EncoderManifest | undefined {
  const manifest = findManifest(name, modelDir);
  const isSettled =
    manifest && readMeta(db, "space") === vectorSpaceId(manifest) && isModelInstalled(manifest, modelDir);
  return isSettled ? manifest : undefined;
}

/** Whether pass two has anything to embed, to fetch or to change. */
export function needsEmbedding(db: Database, settings: Settings): boolean {
  const choice = chooseIndexModel(db, settings);
  if (!choice || !selectValue(db, "SELECT 1 FROM chunks")) return false;
  return countPending(db, settings) > 0 || !settledModel(db, choice.name, settings);
}

/** Pass two for the few chunks after `afterChunk`, on a model that is warm. Many are left for the pool. */
export async function embedNewChunks(
  { db, settings }: { db: Database; settings: Settings },
  afterChunk: number,
  encoderOf: (manifest: EncoderManifest) => Promise<Encoder>,
): Promise<void> {
  const chunks = pendingAfter(db, settings, afterChunk, worthAPool);
  const choice = chunks.length > 0 && chunks.length < worthAPool && chooseIndexModel(db, settings);
  const manifest = choice && settledModel(db, choice.name, settings);
  if (!manifest) return;
  const [encoder, space] = [await encoderOf(manifest), vectorSpaceId(manifest)];
  const cache = new VectorCache(settings.home, space);
  try {
    for (const chunk of chunks) {
      const passage = readPassage(db, chunk);
      if (!passage) continue;
      const vectors = cache.get(passage.hash) ?? (await encoder.embedPassage(passage));
      cache.put([{ hash: passage.hash, vectors }]);
      writeVectors(db, space, [{ chunk, vectors }]);
    }
  } finally {
    cache.close();
  }
}
