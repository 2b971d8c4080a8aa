import { Encoder } from "../../embedding/encoder.ts";
import type { LocalModel } from "../../embedding/model-store.ts";
import type { Embedding } from "../../embedding/vector-cache.ts";
import type { AmsError } from "../../platform/errors.ts";
import type { HashedPassage } from "./vector-writer.ts";

export interface EmbedTask {
  readonly model: LocalModel;
  readonly passages: readonly HashedPassage[];
}

let loadingEncoder: Promise<Encoder> | undefined;

/** The entry point of an embedding worker. A pool serves one model, which each worker loads once. */
export async function embedPassages({ model, passages }: EmbedTask): Promise<Embedding[]> {
  // An Error loses its own fields on the way to another thread, and a plain object does not.
  loadingEncoder ??= Encoder.load(model).catch((error: AmsError) =>
    Promise.reject({ ...error, message: error.message }),
  );
  const encoder = await loadingEncoder;
  const embeddings: Embedding[] = [];
  for (const passage of passages) embeddings.push({ hash: passage.hash, vectors: await encoder.embedPassage(passage) });
  return embeddings;
}
