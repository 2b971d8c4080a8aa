import { readFileSync } from "node:fs";
import { mean } from "es-toolkit";
import { packagePath } from "../platform/fs/paths.ts";
import type { Calibration, EncoderManifest } from "./manifest.ts";
import type { LocalModel } from "./model-store.ts";
import { OnnxModel } from "./onnx-model.ts";
import { cosineSimilarity, type EmbeddingInput, quantize, type Vector } from "./vectors.ts";

/** Tokens that neighbouring parts share, so that a phrase on the border is whole in one of them. */
const overlap = 16;

/** Cuts `tokens` into the fewest parts of about equal length that each fit in `room`. */
export function splitIntoWindows(tokens: readonly number[], room: number): number[][] {
  const count = Math.max(1, Math.ceil((tokens.length - overlap) / (room - overlap)));
  const step = Math.ceil((tokens.length - overlap) / count);
  return Array.from({ length: count }, (_, part) => tokens.slice(part * step, (part + 1) * step + overlap));
}

/** Turns text into vectors. */
export class Encoder {
  private constructor(
    private readonly manifest: EncoderManifest,
    private readonly network: OnnxModel,
  ) {}

  static async load(model: LocalModel): Promise<Encoder> {
    return new Encoder(model.manifest, await OnnxModel.load(model));
  }

  embedQuery(query: string): Promise<Vector> {
    return this.#embed(this.#frame(this.network.tokenize(this.manifest.prefixes.query + query).slice(0, this.#room)));
  }

  /** A vector for each part of the passage. */
  async embedPassage(passage: EmbeddingInput): Promise<Vector[]> {
    const vectors: Vector[] = [];
    for (const input of this.tokenizePassage(passage)) vectors.push(await this.#embed(input));
    return vectors;
  }

  /** The token ids that the model is given: between them, every token of the passage. */
  tokenizePassage({ lead, text }: EmbeddingInput): number[][] {
    const leadTokens = this.network.tokenize(this.manifest.prefixes.passage + lead);
    const repeated = leadTokens.slice(0, this.#room >>> 2);
    const rest = [...leadTokens.slice(repeated.length), ...this.network.tokenize(text)];
    return splitIntoWindows(rest, this.#room - repeated.length).map((part) => this.#frame([...repeated, ...part]));
  }

  get #room(): number {
    return this.manifest.maxTokens - 2;
  }

  #frame(tokens: readonly number[]): number[] {
    return [this.network.start, ...tokens, this.network.end];
  }

  async #embed(tokens: readonly number[]): Promise<Vector> {
    const { dimensions, pooling } = this.manifest;
    const states = await this.network.run(tokens);
    if (states.length !== dimensions * tokens.length) throw new Error("it does not give a state for each token");
    return quantize(sumOfRows(states, dimensions, pooling === "cls" ? 1 : tokens.length));
  }
}

/** Points the same way as their mean. */
function sumOfRows(matrix: Float32Array, width: number, rows: number): Float32Array {
  const total = new Float32Array(width);
  for (let offset = 0; offset < rows * width; offset += width) {
    for (let column = 0; column < width; column++)
      total[column] = (total[column] ?? 0) + (matrix[offset + column] ?? 0);
  }
  return total;
}

/** A few probes cannot show a model's rare accidents, so this is what the measured ones have. */
export const typicalNoise = { english: 1.1, foreign: 1.45, across: 1.15 };

/** For a model that was never trained to tell the two apart. */
const minGap = 0.02;

/** Measures a model on probes from many fields: each question with its own answer, and with the others' answers. */
export async function calibrate(encoder: Encoder): Promise<Calibration> {
  const lines = readFileSync(packagePath("models", "probes.tsv"), "utf8").trim().split("\n");
  const probes: { question: Vector; answer: Vector }[] = [];
  for (const [question = "", text = ""] of lines.map((line) => line.split("\t"))) {
    const [answer] = await encoder.embedPassage({ lead: "", text });
    probes.push({ question: await encoder.embedQuery(question), answer: answer as Vector });
  }
  const related = mean(probes.map(({ question, answer }) => cosineSimilarity(question, answer)));
  const byChance = probes.flatMap((probe) =>
    probes.flatMap((other) => (other === probe ? [] : cosineSimilarity(probe.question, other.answer))),
  );
  const unrelated = mean(byChance);
  const gap = Math.max(minGap, related - unrelated);
  return {
    unrelated: Number(unrelated.toFixed(3)),
    related: Number((unrelated + gap).toFixed(3)),
    noise: typicalNoise,
  };
}
