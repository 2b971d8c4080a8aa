import { Encoder } from "../../embedding/encoder.ts";
import type { LocalModel } from "../../embedding/model-store.ts";
import type { Embedding } from "../../embedding/vector-cache.ts";
import type { EmbeddingInput } from "../../embedding/vectors.ts";

import type { AmsError } from "../../platform/errors.ts";

export interface EmbedTask {
  readonly model: LocalModel;
  readonly passages: readonly (EmbeddingInput & { readonly hash: string })[];
}

let encoder: Promise<Encoder> | undefined;

/** A worker's share of pass two. A pool serves one model, which each worker loads once. */
export async function embedPassages({ model, passages }: EmbedTask): Promise<Embedding[]> {
  // An Error loses its own fields on the way to another thread, and a plain object does not.
  encoder ??= Encoder.load(model).catch((error: AmsError) => Promise.reject({ ...error, message: error.message }));
  const embeddings: Embedding[] = [];
  for (const passage of passages)
    embeddings.push({ hash: passage.hash, vectors: await (await encoder).embedPassage(passage) });
  return embeddings;
}
