import { availableParallelism } from "node:os";
import type { ModelManifest } from "./manifest.ts";
import type { LocalModel } from "./model-store.ts";
import { OnnxModel } from "./onnx-model.ts";

const maxQueryTokens = 64;

/** A cross-encoder, which reads a query and a passage together. It is slow, but much more accurate than a cosine. */
export class Reranker {
  private constructor(
    private readonly model: OnnxModel,
    private readonly maxTokens: number,
  ) {}

  static async load(files: LocalModel<ModelManifest>): Promise<Reranker> {
    const threads = Math.min(4, availableParallelism());
    return new Reranker(await OnnxModel.load(files, threads), files.manifest.maxTokens);
  }

  /** Returns the log-odds that each passage answers the query. */
  async score(query: string, passages: readonly string[]): Promise<number[]> {
    const { model } = this;
    const queryTokens = [model.start, ...model.tokenize(query).slice(0, maxQueryTokens), model.end];
    const logits: number[] = [];
    for (const passage of passages) {
      const passageTokens = model.tokenize(passage).slice(0, this.maxTokens - queryTokens.length - 1);
      const [logit = 0] = await model.run([...queryTokens, ...passageTokens, model.end], queryTokens.length);
      logits.push(logit);
    }
    return logits;
  }
}
