import { chunk as toBatches } from "es-toolkit";
import { type EncoderManifest, vectorSpaceId } from "../../embedding/manifest.ts";
import { VectorCache } from "../../embedding/vector-cache.ts";
import { type EmbeddingInput, passageHash, toBinaryCode, toBlob, type Vector } from "../../embedding/vectors.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { queueChunks } from "../db/embedding-queue.ts";
import { commitRevision, readMeta, writeMeta } from "../db/index-file.ts";

/** A chunk's input to the model, with the hash that its vectors are cached under. */
export type HashedPassage = EmbeddingInput & { readonly hash: string };

interface ChunkVectors {
  readonly chunk: number;
  readonly vectors: readonly Vector[];
}

/**
 * Makes the model's vector space the index's only one, and returns its id. Chunks that were embedded in another space
 * are queued again.
 */
export function switchVectorSpace(db: Database, manifest: EncoderManifest): string {
  const space = vectorSpaceId(manifest);
  if (readMeta(db, "model") !== manifest.name) writeMeta(db, "model", manifest.name);
  if (readMeta(db, "space") === space) return space;
  commitRevision(db, () => {
    queueChunks(db, "chunks.id IN (SELECT chunk FROM vectors)");
    db.exec("DELETE FROM vectors");
    writeMeta(db, "space", space);
    writeMeta(db, "spaceEntered", readMeta(db, "revision") ?? 0);
  });
  return space;
}

/**
 * Makes no new revision, so that searches keep their caches while embedding goes on. They look for added rows instead.
 */
export function writeVectors(db: Database, space: string, rows: readonly ChunkVectors[]): void {
  db.transaction(() => {
    if (readMeta(db, "space") !== space) return;
    for (const { chunk, vectors } of rows) {
      // A chunk has left the queue if its file changed meanwhile, or if another process embedded it first.
      if (statement(db, "DELETE FROM pending WHERE chunk = ?").run(chunk).changes === 0) continue;
      const insert = statement(db, "INSERT INTO vectors VALUES (NULL, ?, ?, ?)");
      for (const vector of vectors) insert.run(chunk, toBinaryCode(vector), toBlob(vector));
    }
  }).immediate();
}

/** Returns undefined if the chunk is gone. */
export function readHashedPassage(db: Database, chunk: number): HashedPassage | undefined {
  const passage = statement<EmbeddingInput>(db, "SELECT lead, text FROM chunks WHERE id = ?").get(chunk);
  return passage && { ...passage, hash: passageHash(passage) };
}

const chunksPerCommit = 2000;

/** Gives queued chunks the cached vectors of the same text. Returns how many chunks got vectors. */
function reuseCachedVectors(db: Database, space: string, cache: VectorCache, afterChunk: number): number {
  let reused = 0;
  const queue = selectColumn<number>(db, "SELECT chunk FROM pending WHERE chunk > ?", afterChunk);
  for (const chunks of toBatches(queue, chunksPerCommit)) {
    const rows = chunks.flatMap((chunk) => {
      const passage = readHashedPassage(db, chunk);
      const vectors = passage && cache.get(passage.hash);
      return vectors ? [{ chunk, vectors }] : [];
    });
    if (rows.length > 0) writeVectors(db, space, rows);
    reused += rows.length;
  }
  return reused;
}

/** Gives the queued chunks after `afterChunk` whatever vectors the cache has for them. It needs no model. */
export function restoreVectors(db: Database, manifest: EncoderManifest, home: string, afterChunk = 0): number {
  // Only `indexVectors` may drop another model's vectors, once it has fetched the new model.
  if (readMeta(db, "space") !== vectorSpaceId(manifest) && selectValue(db, "SELECT 1 FROM vectors")) return 0;
  const space = switchVectorSpace(db, manifest);
  const cache = new VectorCache(home, space);
  try {
    return reuseCachedVectors(db, space, cache, afterChunk);
  } finally {
    cache.close();
  }
}
