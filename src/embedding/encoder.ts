import type { PreTrainedModel, PreTrainedTokenizer } from "@huggingface/transformers";
import { AmsError, messageOf } from "../platform/errors.ts";
import type { Manifest } from "./manifest.ts";
import type { LocalModel } from "./model-store.ts";
import type { Passage } from "./passage.ts";
import { loadRuntime, type Transformers } from "./runtime.ts";
import { quantize, type Vector } from "./vectors.ts";

/** Tokens that neighbouring parts share, so that a phrase on the border is whole in one of them. */
const overlap = 16;

/** Cuts `tokens` into the fewest parts of about equal length that each fit in `room`. */
export function partsOf(tokens: readonly number[], room: number): number[][] {
  const count = Math.max(1, Math.ceil((tokens.length - overlap) / (room - overlap)));
  const step = Math.ceil((tokens.length - overlap) / count);
  return Array.from({ length: count }, (_, part) => tokens.slice(part * step, (part + 1) * step + overlap));
}

/**
 * Turns text into vectors on the calling thread, one text at a time: padding makes batches slower,
 * and an int8 model's output would depend on the rest of the batch.
 */
export class Encoder {
  private constructor(
    private readonly manifest: Manifest,
    private readonly runtime: Transformers,
    private readonly tokenizer: PreTrainedTokenizer,
    private readonly model: PreTrainedModel,
  ) {}

  static async load({ manifest, folder, runtime: entry }: LocalModel): Promise<Encoder> {
    try {
      const runtime = loadRuntime(entry);
      runtime.env.allowRemoteModels = false;
      runtime.env.useFSCache = false;
      const tokenizer = await runtime.AutoTokenizer.from_pretrained(folder);
      // One thread each: cores are shared out between workers, which scales better than within one model.
      const session_options = { intraOpNumThreads: 1, interOpNumThreads: 1 };
      const model = await runtime.AutoModel.from_pretrained(folder, { dtype: "q8", device: "cpu", session_options });
      return new Encoder(manifest, runtime, tokenizer, model);
    } catch (error) {
      const message = `The model cannot run on this machine: ${messageOf(error).split("\n")[0]}`;
      throw new AmsError("MODEL_UNAVAILABLE", message, "Set AMS_MODEL=off to search by keyword without this notice.");
    }
  }

  embedQuery(query: string): Promise<Vector> {
    return this.#embed(this.#frame(this.#tokenize(this.manifest.prefixes.query + query).slice(0, this.#room)));
  }

  /** A vector for each part of the passage. */
  async embedPassage(passage: Passage): Promise<Vector[]> {
    const vectors: Vector[] = [];
    for (const input of this.inputsOf(passage)) vectors.push(await this.#embed(input));
    return vectors;
  }

  /** The token ids that the model is given: between them, every token of the passage. */
  inputsOf({ lead, text }: Passage): number[][] {
    const leadTokens = this.#tokenize(this.manifest.prefixes.passage + lead);
    const repeated = leadTokens.slice(0, this.#room >>> 2);
    const rest = [...leadTokens.slice(repeated.length), ...this.#tokenize(text)];
    return partsOf(rest, this.#room - repeated.length).map((part) => this.#frame([...repeated, ...part]));
  }

  get #room(): number {
    return this.manifest.maxTokens - 2;
  }

  #tokenize(text: string): number[] {
    return this.tokenizer.encode(text, { add_special_tokens: false });
  }

  /** Adds the start and end tokens, which are what an empty text encodes to. */
  #frame(tokens: readonly number[]): number[] {
    const [start = 0, end = 0] = this.tokenizer.encode("");
    return [start, ...tokens, end];
  }

  async #embed(tokens: readonly number[]): Promise<Vector> {
    const tensor = (data: BigInt64Array) => new this.runtime.Tensor("int64", data, [1, tokens.length]);
    const { last_hidden_state } = await this.model({
      input_ids: tensor(BigInt64Array.from(tokens, BigInt)),
      attention_mask: tensor(new BigInt64Array(tokens.length).fill(1n)),
      token_type_ids: tensor(new BigInt64Array(tokens.length)),
    });
    const { dimensions, pooling } = this.manifest;
    return quantize(sumOfRows(last_hidden_state.data, dimensions, pooling === "cls" ? 1 : tokens.length));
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
