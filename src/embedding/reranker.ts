import { availableParallelism } from "node:os";
import type { ModelManifest } from "./manifest.ts";
import type { LocalModel } from "./model-store.ts";
import { OnnxModel } from "./onnx-model.ts";

const maxQueryTokens = 64;

/** A cross-encoder: it reads a query and a passage together, which is slow, and far more discerning than a cosine. */
export class Reranker {
  private constructor(
    private readonly network: OnnxModel,
    private readonly maxTokens: number,
  ) {}

  static async load(model: LocalModel<ModelManifest>): Promise<Reranker> {
    return new Reranker(await OnnxModel.load(model, Math.min(4, availableParallelism())), model.manifest.maxTokens);
  }

  /** For each passage, the log of the odds that it answers the query. */
  async score(query: string, passages: readonly string[]): Promise<number[]> {
    const { network } = this;
    const asked = [network.start, ...network.tokenize(query).slice(0, maxQueryTokens), network.end];
    const logits: number[] = [];
    for (const passage of passages) {
      const read = network.tokenize(passage).slice(0, this.maxTokens - asked.length - 1);
      const [logit = 0] = await network.run([...asked, ...read, network.end], asked.length);
      logits.push(logit);
    }
    return logits;
  }
}
