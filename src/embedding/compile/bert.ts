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
const rowsAtOnce = 8192;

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

  /** With `firstOnly`, the last layer is finished for the first token alone. */
  encode(firstOnly: boolean): TensorName {
    const { graph } = this;
    const { layers, names, activation } = this.architecture;
    let states = this.#embed();
    for (let index = 0; index < layers; index++) {
      const inLayer = (name: string) => `${names.layer}.${index}.${name}`;
      const needed = (value: TensorName) =>
        firstOnly && index === layers - 1 ? graph.apply("Gather", [value, graph.integers(0)], { axis: 1 }) : value;
      const mixed = needed(this.#attend(states, this.#layer(...names.attention.map(inLayer))));
      const attended = this.#multiply(mixed, this.#layer(inLayer(names.attended)));
      states = this.#normalise(graph.apply("Add", [attended, needed(states.value)]), inLayer(names.attendedNorm));

      const widen = this.#layer(inLayer(names.widen));
      const widened = graph.apply(activation, [this.#multiply(states.value, widen, estimateNormRange(states))]);
      const narrowed = this.#multiply(widened, this.#layer(inLayer(names.narrow)), estimateLayerRange(widen, states));
      states = this.#normalise(graph.apply("Add", [narrowed, states.value]), inLayer(names.narrowNorm));
    }
    return states.value;
  }

  /** One score from the first token's state. */
  classify(state: TensorName): TensorName {
    const pooled = this.graph.apply("Tanh", [this.#multiply(state, this.#layer("pooler.dense"))]);
    return this.#multiply(pooled, this.#layer("classifier"));
  }

  #embed(): Normalised {
    const { graph } = this;
    const { firstPosition, hasSegments } = this.architecture;
    const tokens = graph.input("input_ids", [1, "tokens"]);
    const table = this.#table("embeddings.position_embeddings.weight", firstPosition);
    const length = graph.apply("Shape", [tokens], { start: 1 });
    const positions = graph.apply("Slice", [table, graph.integers(0), length]);
    let sum = graph.apply("Add", [this.#lookUpWords(tokens), positions]);
    if (hasSegments) {
      const segments = graph.input("token_type_ids", [1, "tokens"]);
      const ofSegment = graph.apply("Gather", [this.#table("embeddings.token_type_embeddings.weight"), segments]);
      sum = graph.apply("Add", [sum, ofSegment]);
    }
    return this.#normalise(sum, "embeddings.LayerNorm");
  }

  #lookUpWords(tokens: TensorName): TensorName {
    const { graph } = this;
    const name = this.#find("embeddings.word_embeddings.weight");
    const [words = 0, width = 0] = this.weights.shapeOf(name);
    const values = new Int8Array(words * width);
    const scales = new Float32Array(words);
    for (let row = 0; row < words; row += rowsAtOnce) {
      const part = quantizeTable(this.weights.read(name, row, row + rowsAtOnce), width);
      values.set(part.values, row * width);
      scales.set(part.scales, row);
    }
    const rows = graph.apply("Gather", [graph.constant(values, [words, width]), tokens]);
    const scale = graph.apply("Gather", [graph.constant(scales, [words, 1]), tokens]);
    return graph.apply("Mul", [graph.apply("Cast", [rows], { to: elements.float }), scale]);
  }

  /** One operator projects queries, keys and values straight into their heads, which saves copying them about. */
  #attend(states: Normalised, projections: Layer): TensorName {
    const { graph } = this;
    const { input, matrix, scales, bias } = this.#level(states.value, projections, estimateNormRange(states));
    const [bytes = "", scale = "", zero = ""] = graph.applyForMany(3, "DynamicQuantizeLinear", [input]);
    const inputs = [bytes, matrix, bias, scale, scales, "", zero];
    return graph.apply("QAttention", inputs, { num_heads: this.architecture.heads });
  }

  /** These layers as one, with their outputs side by side. */
  #layer(...names: string[]): Layer {
    const joined = (part: string) => concat(names.map((name) => this.weights.read(this.#find(`${name}.${part}`))));
    return { matrix: joined("weight"), bias: joined("bias") };
  }

  #multiply(value: TensorName, layer: Layer, reach?: Float32Array): TensorName {
    const { input, matrix, scales, bias } = this.#level(value, layer, reach);
    return this.graph.apply("DynamicQuantizeMatMul", [input, matrix, scales, "", bias]);
  }

  /**
   * The runtime quantises a whole input on one scale, so one large channel would blur the others.
   * Each channel is therefore divided by its `reach` first, and the int8 weights make up for it.
   */
  #level(value: TensorName, { matrix, bias }: Layer, reach?: Float32Array) {
    const { graph } = this;
    const inputs = matrix.length / bias.length;
    const { values, scales } = quantizeWeights(matrix, inputs, reach);
    return {
      input: reach ? graph.apply("Mul", [value, graph.constant(reach.map((size) => 1 / size))]) : value,
      matrix: graph.constant(values, [inputs, bias.length]),
      scales: graph.constant(scales),
      bias: graph.constant(bias),
    };
  }

  #normalise(input: TensorName, name: string): Normalised {
    const { graph } = this;
    const { matrix: gain, bias } = this.#layer(name);
    const epsilon = { real: this.architecture.epsilon };
    const value = graph.apply("LayerNormalization", [input, graph.constant(gain), graph.constant(bias)], { epsilon });
    return { value, gain, bias };
  }

  #table(name: string, firstRow = 0): TensorName {
    const stored = this.#find(name);
    const [rows = 0, ...rest] = this.weights.shapeOf(stored);
    return this.graph.constant(this.weights.read(stored, firstRow), [rows - firstRow, ...rest]);
  }

  /** A checkpoint may put its model's name first, and old ones say gamma and beta. */
  #find(name: string): string {
    const plain = (stored: string) => stored.replace(/\.gamma$/, ".weight").replace(/\.beta$/, ".bias");
    return this.weights.names.find((stored) => `.${plain(stored)}`.endsWith(`.${name}`)) ?? name;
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
