import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../platform/errors.ts";
import { decodeText } from "../text/encoding.ts";
import { parseArchitecture } from "./compile/architecture.ts";
import type { EncoderManifest } from "./manifest.ts";

/** Files that say how a model is meant to be used. Each is optional. */
export const modelConfigFiles = [
  "modules.json",
  "1_Pooling/config.json",
  "sentence_bert_config.json",
  "config_sentence_transformers.json",
  "README.md",
];

const scripts = "Latin Han Hiragana Katakana Hangul Cyrillic Greek Arabic Hebrew Thai Devanagari".split(" ");
/** An English vocabulary has a few hundred stray characters of other scripts. */
const piecesOfAKnownScript = 1000;
const longestInput = 512;

type Usage = Pick<EncoderManifest, "dimensions" | "maxTokens" | "pooling" | "prefixes" | "scripts">;

/** How a model is to be used, from those of its files that are `present` in `folder`. Throws why it cannot be. */
export function readModelConfig(folder: string, present: readonly string[]): Usage {
  const text = (path: string) => (present.includes(path) ? decodeText(readFileSync(join(folder, path))).text : "");
  function json<T>(path: string, schema: z.ZodType<T>, absent = "{}"): T {
    try {
      return schema.parse(JSON.parse(text(path) || absent));
    } catch (error) {
      throw new Error(
        `its ${path} is unreadable (${error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, " ") : messageOf(error)})`,
      );
    }
  }
  const anyKeys = z.record(z.string(), z.unknown());

  const { width, maxTokens, isClassifier } = parseArchitecture(json("config.json", anyKeys));
  if (isClassifier) throw new Error("it is a classifier or a reranker, which makes no vectors");
  const modules = json("modules.json", z.array(z.object({ type: z.string() })), "[]");
  const extra = modules.find(({ type }) => !/(Transformer|Pooling|Normalize)$/.test(type));
  if (extra) throw new Error(`it ends in a ${extra.type.split(".").at(-1)} module, which AMS does not run`);

  const card = text("README.md");
  const { max_seq_length } = json("sentence_bert_config.json", z.object({ max_seq_length: z.int().min(64).nullish() }));
  const { prompts } = json(
    "config_sentence_transformers.json",
    z.object({ prompts: z.record(z.string(), z.string()).nullish() }),
  );
  const vocabulary = text("tokenizer.json") || text("vocab.txt");
  return {
    dimensions: width,
    maxTokens: Math.min(max_seq_length ?? longestInput, maxTokens, longestInput),
    pooling: poolingOf(json("1_Pooling/config.json", anyKeys), card),
    prefixes: prefixesOf(prompts ?? {}, card),
    scripts: scripts.filter((script) => script === "Latin" || countRuns(vocabulary, script) >= piecesOfAKnownScript),
  };
}

function poolingOf(config: Record<string, unknown>, card: string): Usage["pooling"] {
  const chosen = Object.keys(config).filter((key) => key.startsWith("pooling_mode_") && config[key] === true);
  // An ONNX export leaves the pooling file behind, and shows the pooling in its example.
  const mode = String(
    config.pooling_mode ?? (chosen.join(" and ") || (/pooling: ["']cls["']/.test(card) ? "cls" : "mean")),
  );
  if (/^(pooling_mode_)?cls(_token)?$/.test(mode)) return "cls";
  if (/^(pooling_mode_)?mean(_sqrt_len)?(_tokens)?$/.test(mode)) return "mean";
  throw new Error(`it pools by ${mode}, and AMS pools by the mean or the first token`);
}

function prefixesOf(prompts: Record<string, string>, card: string): Usage["prefixes"] {
  const [query = "", passage = ""] = [prompts.query, prompts.passage ?? prompts.document];
  // The E5 family states its prefixes only in its model card.
  const isE5 = !query && !passage && /["']query: /.test(card) && /["']passage: /.test(card);
  return isE5 ? { query: "query: ", passage: "passage: " } : { query, passage };
}

function countRuns(text: string, script: string): number {
  return text.match(new RegExp(`\\p{sc=${script}}+`, "gu"))?.length ?? 0;
}
