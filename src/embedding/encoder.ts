import { readFileSync } from "node:fs";
import { mean } from "es-toolkit";
import { packagePath } from "../platform/fs/paths.ts";
import type { Calibration, EncoderManifest } from "./manifest.ts";
import type { LocalModel } from "./model-store.ts";
import { OnnxModel } from "./onnx-model.ts";
import { cosineSimilarity, type EmbeddingInput, quantize, type Vector } from "./vectors.ts";

/** Neighbouring windows share this many tokens, so that a phrase on the border is whole in one of them. */
const overlapTokens = 16;

/** Splits `tokens` into the fewest windows of about equal length that each fit in `maxLength`. */
export function splitIntoWindows(tokens: readonly number[], maxLength: number): number[][] {
  const count = Math.max(1, Math.ceil((tokens.length - overlapTokens) / (maxLength - overlapTokens)));
  const step = Math.ceil((tokens.length - overlapTokens) / count);
  return Array.from({ length: count }, (_, part) => tokens.slice(part * step, (part + 1) * step + overlapTokens));
}

/** Turns text into vectors. */
export class Encoder {
  private constructor(
    private readonly manifest: EncoderManifest,
    private readonly model: OnnxModel,
  ) {}

  static async load(files: LocalModel): Promise<Encoder> {
    return new Encoder(files.manifest, await OnnxModel.load(files));
  }

  embedQuery(query: string): Promise<Vector> {
    const tokens = this.model.tokenize(this.manifest.prefixes.query + query).slice(0, this.#maxTextTokens);
    return this.#embed(this.#addSpecialTokens(tokens));
  }

  /** Returns one vector for each window of the passage. */
  async embedPassage(passage: EmbeddingInput): Promise<Vector[]> {
    const vectors: Vector[] = [];
    for (const input of this.tokenizePassage(passage)) vectors.push(await this.#embed(input));
    return vectors;
  }

  /**
   * Returns the model's inputs, which together cover the whole passage. Each repeats the start of `lead`, up to a
   * quarter of its length.
   */
  tokenizePassage({ lead, text }: EmbeddingInput): number[][] {
    const leadTokens = this.model.tokenize(this.manifest.prefixes.passage + lead);
    const repeated = leadTokens.slice(0, this.#maxTextTokens >>> 2);
    const rest = [...leadTokens.slice(repeated.length), ...this.model.tokenize(text)];
    return splitIntoWindows(rest, this.#maxTextTokens - repeated.length).map((part) =>
      this.#addSpecialTokens([...repeated, ...part]),
    );
  }

  get #maxTextTokens(): number {
    return this.manifest.maxTokens - 2;
  }

  #addSpecialTokens(tokens: readonly number[]): number[] {
    return [this.model.start, ...tokens, this.model.end];
  }

  async #embed(tokens: readonly number[]): Promise<Vector> {
    const { dimensions, pooling } = this.manifest;
    const states = await this.model.run(tokens);
    if (states.length !== dimensions * tokens.length) throw new Error("it does not give a state for each token");
    return quantize(sumRows(states, dimensions, pooling === "cls" ? 1 : tokens.length));
  }
}

/** The sum has the same direction as the mean, which is all that a cosine needs. */
function sumRows(matrix: Float32Array, width: number, rows: number): Float32Array {
  const total = new Float32Array(width);
  for (let offset = 0; offset < rows * width; offset += width) {
    for (let column = 0; column < width; column++)
      total[column] = (total[column] ?? 0) + (matrix[offset + column] ?? 0);
  }
  return total;
}

/** A few probes cannot reveal a model's rare chance matches, so new models get the values of the measured ones. */
export const typicalNoise = { english: 1.1, foreign: 1.45, across: 1.15 };

/** The smallest gap between related and unrelated cosines, for a model that was never trained to separate them. */
const minGap = 0.02;

/** Measures a model on probes from many fields, comparing each question with its own answer and with all the others. */
export async function calibrate(encoder: Encoder): Promise<Calibration> {
  const lines = readFileSync(packagePath("models", "probes.tsv"), "utf8").trim().split("\n");
  const probes: { question: Vector; answer: Vector }[] = [];
  for (const [question = "", text = ""] of lines.map((line) => line.split("\t"))) {
    const [answer] = await encoder.embedPassage({ lead: "", text });
    probes.push({ question: await encoder.embedQuery(question), answer: answer as Vector });
  }
  const related = mean(probes.map(({ question, answer }) => cosineSimilarity(question, answer)));
  const unrelatedCosines = probes.flatMap((probe) =>
    probes.flatMap((other) => (other === probe ? [] : cosineSimilarity(probe.question, other.answer))),
  );
  const unrelated = mean(unrelatedCosines);
  const gap = Math.max(minGap, related - unrelated);
  return {
    unrelated: Number(unrelated.toFixed(3)),
    related: Number((unrelated + gap).toFixed(3)),
    noise: typicalNoise,
  };
}
