import * as z from "zod";

/** The names that a model family gives to the weights of a layer. */
const bertNames = {
  layer: "encoder.layer",
  attention: ["attention.self.query", "attention.self.key", "attention.self.value"],
  attended: "attention.output.dense",
  attendedNorm: "attention.output.LayerNorm",
  widen: "intermediate.dense",
  narrow: "output.dense",
  narrowNorm: "output.LayerNorm",
};
const distilbertNames = {
  layer: "transformer.layer",
  attention: ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
  attended: "attention.out_lin",
  attendedNorm: "sa_layer_norm",
  widen: "ffn.lin1",
  narrow: "ffn.lin2",
  narrowNorm: "output_layer_norm",
};

const families = ["bert", "distilbert", "roberta", "xlm-roberta", "camembert"];
/** Maps each supported activation to its ONNX Runtime operator. */
const activations: Record<string, string> = { gelu: "Gelu", gelu_new: "FastGelu", relu: "Relu" };

export interface Architecture {
  readonly width: number;
  readonly layers: number;
  readonly heads: number;
  readonly epsilon: number;
  readonly activation: string;
  /** RoBERTa counts positions from after its padding token. */
  readonly firstPosition: number;
  readonly maxTokens: number;
  readonly hasSegments: boolean;
  readonly isClassifier: boolean;
  readonly names: typeof bertNames;
}

/** Parses a model's config.json. For an unsupported model it throws a reason that completes "it cannot be used: …". */
export function parseArchitecture(config: Record<string, unknown>): Architecture {
  const family = String(config.model_type ?? "not named in config.json");
  if (!families.includes(family)) throw new Error(`its architecture is ${family}, and AMS runs ${families.join(", ")}`);
  const readSize = (...keys: string[]) => {
    const value = keys.map((key) => config[key]).find(Boolean);
    const { data } = z.int().positive().safeParse(value);
    if (data === undefined) throw new Error(`its config.json has no ${keys[0]}`);
    return data;
  };
  const positions = config.position_embedding_type ?? "absolute";
  if (positions !== "absolute") throw new Error(`its positions are ${positions}, and AMS runs absolute ones`);
  const activationName = String(config.hidden_act ?? config.activation ?? "gelu");
  const activation = activations[activationName];
  if (!activation)
    throw new Error(`its activation is ${activationName}, and AMS runs ${Object.keys(activations).join(", ")}`);

  const firstPosition = ["bert", "distilbert"].includes(family) ? 0 : Number(config.pad_token_id ?? 1) + 1;
  return {
    width: readSize("hidden_size", "dim"),
    layers: readSize("num_hidden_layers", "n_layers"),
    heads: readSize("num_attention_heads", "n_heads"),
    epsilon: Number(config.layer_norm_eps ?? 1e-12),
    activation,
    firstPosition,
    maxTokens: readSize("max_position_embeddings") - firstPosition,
    hasSegments: family !== "distilbert",
    isClassifier: /Classification/.test(String(config.architectures)),
    names: family === "distilbert" ? distilbertNames : bertNames,
  };
}
