import { Random } from "../../bench/generators/random.ts";

const words = "[PAD] [UNK] [CLS] [SEP] the dog is walked at noon postgres billing ##s".split(" ");

export function safetensorsOf(tensors) {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { dtype = "F32", shape, data }]) => {
    end += data.byteLength;
    return [name, { dtype, shape, data_offsets: [end - data.byteLength, end] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
  return Buffer.concat([length, header, ...Object.values(tensors).map(({ data }) => Buffer.from(data.buffer))]);
}

/** The files of an untrained one-layer BERT, in the oldest style: a vocabulary list, and gamma and beta. */
export function tinyBert({ width = 32, seed = 1, config = {} } = {}) {
  const random = new Random(seed);
  const tensors = {};
  const add = (name, shape, value = () => 0.05 * random.normal()) => {
    tensors[`bert.${name}`] = { shape, data: Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, value) };
  };
  add("embeddings.word_embeddings.weight", [words.length, width], () => random.normal());
  add("embeddings.position_embeddings.weight", [128, width]);
  add("embeddings.token_type_embeddings.weight", [2, width]);
  const layer = "encoder.layer.0";
  for (const name of "attention.self.query attention.self.key attention.self.value attention.output.dense intermediate.dense output.dense".split(
    " ",
  )) {
    add(`${layer}.${name}.weight`, [width, width]);
    add(`${layer}.${name}.bias`, [width]);
  }
  for (const name of ["embeddings", `${layer}.attention.output`, `${layer}.output`]) {
    add(`${name}.LayerNorm.gamma`, [width], () => 1);
    add(`${name}.LayerNorm.beta`, [width]);
  }
  const sizes = { hidden_size: width, num_hidden_layers: 1, num_attention_heads: 2, max_position_embeddings: 128 };
  return {
    "config.json": JSON.stringify({ model_type: "bert", ...sizes, ...config }),
    "vocab.txt": words.join("\r\n"),
    "model.safetensors": safetensorsOf(tensors),
  };
}
