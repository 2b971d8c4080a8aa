import { chunk as toBatches } from "es-toolkit";
import { type EncoderManifest, vectorSpaceId } from "../../embedding/manifest.ts";
import { VectorCache } from "../../embedding/vector-cache.ts";
import { type EmbeddingInput, passageHash, toBinaryCode, toBlob, type Vector } from "../../embedding/vectors.ts";
import { type Database, selectColumn, selectValue, statement } from "../../platform/sqlite/connection.ts";
import { queueChunks } from "../db/embedding-queue.ts";
import { commitRevision, readMeta, writeMeta } from "../db/index-file.ts";

export interface ChunkVectors {
  readonly chunk: number;
  readonly vectors: readonly Vector[];
}

/** Makes the model's vector space the index's only one, and returns it. Other vectors are dropped and queued. */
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

/** It makes no new revision, so that searches stay warm all through pass two. They look for added rows. */
export function writeVectors(db: Database, space: string, rows: readonly ChunkVectors[]): void {
  db.transaction(() => {
    if (readMeta(db, "space") !== space) return;
    for (const { chunk, vectors } of rows) {
      // Not pending any more means that its file changed meanwhile, or that another process was first.
      if (statement(db, "DELETE FROM pending WHERE chunk = ?").run(chunk).changes === 0) continue;
      const insert = statement(db, "INSERT INTO vectors VALUES (NULL, ?, ?, ?)");
      for (const vector of vectors) insert.run(chunk, toBinaryCode(vector), toBlob(vector));
    }
  }).immediate();
}

/** Undefined if the chunk is gone. */
export function readPassage(db: Database, chunk: number): (EmbeddingInput & { hash: string }) | undefined {
  const passage = statement<EmbeddingInput>(db, "SELECT lead, text FROM chunks WHERE id = ?").get(chunk);
  return passage && { ...passage, hash: passageHash(passage) };
}

/** Gives pending chunks the vectors that were made for the same text before. Returns how many got some. */
function reuseCachedVectors(db: Database, space: string, cache: VectorCache, afterChunk: number): number {
  let reused = 0;
  for (const chunks of toBatches(
    selectColumn<number>(db, "SELECT chunk FROM pending WHERE chunk > ?", afterChunk),
    2000,
  )) {
    const rows = chunks.flatMap((chunk) => {
      const passage = readPassage(db, chunk);
      const vectors = passage && cache.get(passage.hash);
      return vectors ? [{ chunk, vectors }] : [];
    });
    if (rows.length > 0) writeVectors(db, space, rows);
    reused += rows.length;
  }
  return reused;
}

/** As far as the cache allows, gives vectors to the chunks after `afterChunk`. It needs no model. */
export function restoreVectors(db: Database, manifest: EncoderManifest, home: string, afterChunk = 0): number {
  // Changing the model is for pass two to do, once it has the new one.
  if (readMeta(db, "space") !== vectorSpaceId(manifest) && selectValue(db, "SELECT 1 FROM vectors")) return 0;
  const space = switchVectorSpace(db, manifest);
  const cache = new VectorCache(home, space);
  try {
    return reuseCachedVectors(db, space, cache, afterChunk);
  } finally {
    cache.close();
  }
}
