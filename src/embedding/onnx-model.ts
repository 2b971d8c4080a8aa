import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { PreTrainedModel, PreTrainedTokenizer, Tensor } from "@huggingface/transformers";
import { AmsError, messageOf } from "../platform/errors.ts";
import { readStamp } from "../platform/fs/stamp.ts";
import type { ModelManifest } from "./manifest.ts";
import type { LocalModel } from "./model-store.ts";
import { loadRuntime, type Transformers } from "./runtime.ts";

/**
 * A loaded model with its tokenizer. It runs on the calling thread, one text at a time: padding makes
 * batches slower, and an int8 model's output would depend on the rest of the batch.
 */
export class OnnxModel {
  /** The special tokens that go before and after a text. They are what an empty text encodes to. */
  readonly start: number;
  readonly end: number;

  private constructor(
    private readonly runtime: Transformers,
    private readonly tokenizer: PreTrainedTokenizer,
    private readonly model: PreTrainedModel,
  ) {
    [this.start = 0, this.end = 0] = tokenizer.encode("");
  }

  /** Uses one thread by default, because cores are used better by several workers than by one model. */
  static load(model: LocalModel<ModelManifest>, threads = 1): Promise<OnnxModel> {
    // Damaged weights may still load, and their wrong vectors would then be cached permanently.
    return OnnxModel.#open(model, threads).finally(() => requireUnchanged(model));
  }

  static async #open(
    { manifest, folder, graph, runtime: entry }: LocalModel<ModelManifest>,
    threads: number,
  ): Promise<OnnxModel> {
    try {
      const runtime = loadRuntime(entry);
      runtime.env.allowRemoteModels = false;
      runtime.env.useFSCache = false;
      const has = (path: string) => manifest.files.some((file) => file.path === path);
      const read = (path: string) => readFileSync(join(folder, path), "utf8").replace(/^\uFEFF/, "");
      const options = has("tokenizer_config.json") ? JSON.parse(read("tokenizer_config.json")) : {};
      const definition = has("tokenizer.json")
        ? JSON.parse(read("tokenizer.json"))
        : buildWordPieceTokenizer(read("vocab.txt"), options);
      const model = await runtime.AutoModel.from_pretrained(folder, {
        config: new runtime.PretrainedConfig(JSON.parse(read("config.json"))),
        subfolder: posix.dirname(graph),
        model_file_name: posix.basename(graph, ".onnx"),
        // Here "fp32" means only that the file's name has no suffix.
        dtype: "fp32",
        device: "cpu",
        session_options: { intraOpNumThreads: threads, interOpNumThreads: 1 },
      });
      return new OnnxModel(runtime, new runtime.PreTrainedTokenizer(definition, options), model);
    } catch (error) {
      const message = `The model ${manifest.id} cannot run on this machine: ${messageOf(error).split("\n")[0]}`;
      throw new AmsError("MODEL_UNAVAILABLE", message, "Set AMS_MODEL=off to search by keyword without this notice.");
    }
  }

  tokenize(text: string): number[] {
    return this.tokenizer.encode(text, { add_special_tokens: false });
  }

  /** Returns the model's first output. Tokens from `secondTextStart` on belong to the second text of a pair. */
  async run(tokens: readonly number[], secondTextStart = tokens.length): Promise<Float32Array> {
    const tensor = (data: BigInt64Array) => new this.runtime.Tensor("int64", data, [1, tokens.length]);
    const outputs: Record<string, Tensor> = await this.model({
      input_ids: tensor(BigInt64Array.from(tokens, BigInt)),
      attention_mask: tensor(new BigInt64Array(tokens.length).fill(1n)),
      token_type_ids: tensor(new BigInt64Array(tokens.length).fill(1n, secondTextStart)),
    });
    return (outputs.last_hidden_state ?? outputs.token_embeddings ?? Object.values(outputs)[0])?.data as Float32Array;
  }
}

function requireUnchanged({ manifest, stamps = {} }: LocalModel<ModelManifest>): void {
  if (Object.entries(stamps).every(([path, stamp]) => readStamp(path) === stamp)) return;
  const message = `The files of the model ${manifest.id} changed after they were checked.`;
  throw new AmsError("MODEL_UNAVAILABLE", message, "Run `ams index`, which fetches whatever is damaged.");
}

interface WordPieceOptions {
  readonly do_lower_case?: boolean;
  readonly strip_accents?: boolean | null;
  readonly tokenize_chinese_chars?: boolean;
}

/** Builds a tokenizer.json for an older BERT, which comes with only a list of its word pieces. */
function buildWordPieceTokenizer(list: string, options: WordPieceOptions): object {
  const pieces = list.replace(/\r?\n$/, "").split(/\r?\n/);
  const vocab = Object.fromEntries(pieces.map((piece, id) => [piece, id]));
  return {
    added_tokens: ["[PAD]", "[UNK]", "[CLS]", "[SEP]"].map((content) => ({
      id: vocab[content],
      content,
      special: true,
    })),
    normalizer: {
      type: "BertNormalizer",
      clean_text: true,
      handle_chinese_chars: options.tokenize_chinese_chars ?? true,
      strip_accents: options.strip_accents ?? null,
      lowercase: options.do_lower_case ?? true,
    },
    pre_tokenizer: { type: "BertPreTokenizer" },
    model: { type: "WordPiece", vocab, unk_token: "[UNK]", continuing_subword_prefix: "##" },
    post_processor: { type: "BertProcessing", cls: ["[CLS]", vocab["[CLS]"]], sep: ["[SEP]", vocab["[SEP]"]] },
    decoder: null,
  };
}
