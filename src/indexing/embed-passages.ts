import { Encoder, type Passage } from "../embedding/encoder.ts";
import type { LocalModel } from "../embedding/model-store.ts";
import type { Embedding } from "../embedding/vector-cache.ts";

export interface EmbedTask {
  readonly model: LocalModel;
  readonly passages: readonly (Passage & { readonly hash: string })[];
}

let encoder: Promise<Encoder> | undefined;

/** A worker's share of pass two. A pool serves one model, which each worker loads once. */
export async function embedPassages({ model, passages }: EmbedTask): Promise<Embedding[]> {
  encoder ??= Encoder.load(model);
  const embeddings: Embedding[] = [];
  for (const passage of passages)
    embeddings.push({ hash: passage.hash, vectors: await (await encoder).embedPassage(passage) });
  return embeddings;
}
