import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../../text/encoding.ts";
import { type ModelManifest, safetensorsFile } from "../manifest.ts";
import { type Architecture, parseArchitecture } from "./architecture.ts";
import { elements, OnnxGraph, type TensorName } from "./onnx-graph.ts";
import {
  estimateLayerRange,
  estimateNormRange,
  type Layer,
  type Norm,
  quantizeTable,
  quantizeWeights,
} from "./quantize.ts";
import { Safetensors } from "./safetensors.ts";

/** The word table of a multilingual model is 400 MB, so it is read a part at a time. */
const rowsPerRead = 8192;

/**
 * Compiles a BERT's weights to an int8 ONNX model for one unpadded text at a time.
 * An encoder gives `last_hidden_state`, and a reranker gives `logits`.
 */
export function compileFolder(folder: string, role: ModelManifest["role"]): Uint8Array {
  const architecture = parseArchitecture(JSON.parse(decodeText(readFileSync(join(folder, "config.json"))).text));
  const weights = new Safetensors(join(folder, safetensorsFile));
  try {
    const bert = new BertGraph(weights, architecture);
    const states = bert.encode(role === "reranker");
    return role === "encoder"
      ? bert.graph.encode("last_hidden_state", states, [1, "tokens", architecture.width])
      : bert.graph.encode("logits", bert.classify(states), [1, 1, 1]);
  } finally {
    weights.close();
  }
}

type Normalised = Norm & { readonly value: TensorName };

class BertGraph {
  readonly graph = new OnnxGraph();

  constructor(
    private readonly weights: Safetensors,
    private readonly architecture: Architecture,
  ) {}

  /** With `firstTokenOnly`, the last layer is computed for the first token alone. */
  encode(firstTokenOnly: boolean): TensorName {
    const { graph } = this;
    const { layers, names, activation } = this.architecture;
    let states = this.#embed();
    for (let index = 0; index < layers; index++) {
      const inLayer = (name: string) => `${names.layer}.${index}.${name}`;
      const keepNeededTokens = (value: TensorName) =>
        firstTokenOnly && index === layers - 1 ? graph.apply("Gather", [value, graph.integers(0)], { axis: 1 }) : value;
      const mixed = keepNeededTokens(this.#attend(states, this.#readLayer(...names.attention.map(inLayer))));
      const attended = this.#multiply(mixed, this.#readLayer(inLayer(names.attended)));
      states = this.#normalise(
        graph.apply("Add", [attended, keepNeededTokens(states.value)]),
        inLayer(names.attendedNorm),
      );

      const widen = this.#readLayer(inLayer(names.widen));
      const widened = graph.apply(activation, [this.#multiply(states.value, widen, estimateNormRange(states))]);
      const narrowed = this.#multiply(
        widened,
        this.#readLayer(inLayer(names.narrow)),
        estimateLayerRange(widen, states),
      );
      states = this.#normalise(graph.apply("Add", [narrowed, states.value]), inLayer(names.narrowNorm));
    }
    return states.value;
  }

  /** Computes one score from the first token's state. */
  classify(state: TensorName): TensorName {
    const pooled = this.graph.apply("Tanh", [this.#multiply(state, this.#readLayer("pooler.dense"))]);
    return this.#multiply(pooled, this.#readLayer("classifier"));
  }

  #embed(): Normalised {
    const { graph } = this;
    const { firstPosition, hasSegments } = this.architecture;
    const tokens = graph.input("input_ids", [1, "tokens"]);
    const table = this.#readTable("embeddings.position_embeddings.weight", firstPosition);
    const length = graph.apply("Shape", [tokens], { start: 1 });
    const positions = graph.apply("Slice", [table, graph.integers(0), length]);
    let sum = graph.apply("Add", [this.#lookUpWords(tokens), positions]);
    if (hasSegments) {
      const segments = graph.input("token_type_ids", [1, "tokens"]);
      const segmentEmbeddings = graph.apply("Gather", [
        this.#readTable("embeddings.token_type_embeddings.weight"),
        segments,
      ]);
      sum = graph.apply("Add", [sum, segmentEmbeddings]);
    }
    return this.#normalise(sum, "embeddings.LayerNorm");
  }

  #lookUpWords(tokens: TensorName): TensorName {
    const { graph } = this;
    const name = this.#findTensor("embeddings.word_embeddings.weight");
    const [words = 0, width = 0] = this.weights.shapeOf(name);
    const values = new Int8Array(words * width);
    const scales = new Float32Array(words);
    for (let row = 0; row < words; row += rowsPerRead) {
      const part = quantizeTable(this.weights.read(name, row, row + rowsPerRead), width);
      values.set(part.values, row * width);
      scales.set(part.scales, row);
    }
    const rows = graph.apply("Gather", [graph.constant(values, [words, width]), tokens]);
    const scale = graph.apply("Gather", [graph.constant(scales, [words, 1]), tokens]);
    return graph.apply("Mul", [graph.apply("Cast", [rows], { to: elements.float }), scale]);
  }

  /** One operator projects queries, keys and values directly into their heads, which avoids copying them. */
  #attend(states: Normalised, projections: Layer): TensorName {
    const { graph } = this;
    const { input, matrix, scales, bias } = this.#quantizeLayer(states.value, projections, estimateNormRange(states));
    const [bytes = "", scale = "", zero = ""] = graph.applyForMany(3, "DynamicQuantizeLinear", [input]);
    const inputs = [bytes, matrix, bias, scale, scales, "", zero];
    return graph.apply("QAttention", inputs, { num_heads: this.architecture.heads });
  }

  /** Reads several layers as one, with their outputs side by side. */
  #readLayer(...names: string[]): Layer {
    const joined = (part: string) =>
      concat(names.map((name) => this.weights.read(this.#findTensor(`${name}.${part}`))));
    return { matrix: joined("weight"), bias: joined("bias") };
  }

  #multiply(value: TensorName, layer: Layer, range?: Float32Array): TensorName {
    const { input, matrix, scales, bias } = this.#quantizeLayer(value, layer, range);
    return this.graph.apply("DynamicQuantizeMatMul", [input, matrix, scales, "", bias]);
  }

  /**
   * The runtime quantizes a whole input on one scale, so one large channel would cost the others their precision. Each
   * channel is therefore divided by its `range` first, and the int8 weights are scaled up to compensate.
   */
  #quantizeLayer(value: TensorName, { matrix, bias }: Layer, range?: Float32Array) {
    const { graph } = this;
    const inputs = matrix.length / bias.length;
    const { values, scales } = quantizeWeights(matrix, inputs, range);
    return {
      input: range ? graph.apply("Mul", [value, graph.constant(range.map((size) => 1 / size))]) : value,
      matrix: graph.constant(values, [inputs, bias.length]),
      scales: graph.constant(scales),
      bias: graph.constant(bias),
    };
  }

  #normalise(input: TensorName, name: string): Normalised {
    const { graph } = this;
    const { matrix: gain, bias } = this.#readLayer(name);
    const epsilon = { real: this.architecture.epsilon };
    const value = graph.apply("LayerNormalization", [input, graph.constant(gain), graph.constant(bias)], { epsilon });
    return { value, gain, bias };
  }

  #readTable(name: string, firstRow = 0): TensorName {
    const stored = this.#findTensor(name);
    const [rows = 0, ...rest] = this.weights.shapeOf(stored);
    return this.graph.constant(this.weights.read(stored, firstRow), [rows - firstRow, ...rest]);
  }

  /**
   * Finds a tensor's stored name. A checkpoint may prefix it with the model's name, and old ones use gamma and beta.
   */
  #findTensor(name: string): string {
    const modernName = (stored: string) => stored.replace(/\.gamma$/, ".weight").replace(/\.beta$/, ".bias");
    return this.weights.names.find((stored) => `.${modernName(stored)}`.endsWith(`.${name}`)) ?? name;
  }
}

function concat(parts: readonly Float32Array[]): Float32Array {
  const whole = new Float32Array(parts.reduce((length, part) => length + part.length, 0));
  let filled = 0;
  for (const part of parts) {
    whole.set(part, filled);
    filled += part.length;
  }
  return whole;
}
