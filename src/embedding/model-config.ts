import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../platform/errors.ts";
import { decodeText } from "../text/encoding.ts";
import { parseArchitecture } from "./compile/architecture.ts";
import type { EncoderManifest } from "./manifest.ts";

// Reads a model's own configuration files to learn how it must be run.

/** The files that say how a model is meant to be used. Each is optional. */
export const modelConfigFiles = [
  "modules.json",
  "1_Pooling/config.json",
  "sentence_bert_config.json",
  "config_sentence_transformers.json",
  "README.md",
];

const scripts = "Latin Han Hiragana Katakana Hangul Cyrillic Greek Arabic Hebrew Thai Devanagari".split(" ");
/** An English vocabulary has up to a few hundred entries in other scripts, so knowing a script takes more than that. */
const minPiecesPerScript = 1000;
const maxInputTokens = 512;

type ModelConfig = Pick<EncoderManifest, "dimensions" | "maxTokens" | "pooling" | "prefixes" | "scripts">;

/** Reads those files that are `present` in `folder`. Throws with the reason if AMS cannot run the model. */
export function readModelConfig(folder: string, present: readonly string[]): ModelConfig {
  const text = (path: string) => (present.includes(path) ? decodeText(readFileSync(join(folder, path))).text : "");
  function readJson<T>(path: string, schema: z.ZodType<T>, absent = "{}"): T {
    try {
      return schema.parse(JSON.parse(text(path) || absent));
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, " ") : messageOf(error);
      throw new Error(`its ${path} is unreadable (${cause})`);
    }
  }
  const anyKeys = z.record(z.string(), z.unknown());

  const { width, maxTokens, isClassifier } = parseArchitecture(readJson("config.json", anyKeys));
  if (isClassifier) throw new Error("it is a classifier or a reranker, which makes no vectors");
  const modules = readJson("modules.json", z.array(z.object({ type: z.string() })), "[]");
  const unsupportedModule = modules.find(({ type }) => !/(Transformer|Pooling|Normalize)$/.test(type));
  if (unsupportedModule)
    throw new Error(`it ends in a ${unsupportedModule.type.split(".").at(-1)} module, which AMS does not run`);

  const modelCard = text("README.md");
  const { max_seq_length } = readJson(
    "sentence_bert_config.json",
    z.object({ max_seq_length: z.int().min(64).nullish() }),
  );
  const { prompts } = readJson(
    "config_sentence_transformers.json",
    z.object({ prompts: z.record(z.string(), z.string()).nullish() }),
  );
  const vocabulary = text("tokenizer.json") || text("vocab.txt");
  return {
    dimensions: width,
    maxTokens: Math.min(max_seq_length ?? maxInputTokens, maxTokens, maxInputTokens),
    pooling: readPooling(readJson("1_Pooling/config.json", anyKeys), modelCard),
    prefixes: readPrefixes(prompts ?? {}, modelCard),
    scripts: scripts.filter((script) => script === "Latin" || countRuns(vocabulary, script) >= minPiecesPerScript),
  };
}

function readPooling(config: Record<string, unknown>, modelCard: string): ModelConfig["pooling"] {
  const enabledModes = Object.keys(config).filter((key) => key.startsWith("pooling_mode_") && config[key] === true);
  // An ONNX export has no pooling file, but the example in its model card shows the pooling.
  const modeInCard = /pooling: ["']cls["']/.test(modelCard) ? "cls" : "mean";
  const mode = String(config.pooling_mode ?? (enabledModes.join(" and ") || modeInCard));
  if (/^(pooling_mode_)?cls(_token)?$/.test(mode)) return "cls";
  if (/^(pooling_mode_)?mean(_sqrt_len)?(_tokens)?$/.test(mode)) return "mean";
  throw new Error(`it pools by ${mode}, and AMS pools by the mean or the first token`);
}

function readPrefixes(prompts: Record<string, string>, modelCard: string): ModelConfig["prefixes"] {
  const query = prompts.query ?? "";
  const passage = prompts.passage ?? prompts.document ?? "";
  // The E5 family states its prefixes only in its model card.
  const isE5 = !query && !passage && /["']query: /.test(modelCard) && /["']passage: /.test(modelCard);
  return isE5 ? { query: "query: ", passage: "passage: " } : { query, passage };
}

function countRuns(text: string, script: string): number {
  return text.match(new RegExp(`\\p{sc=${script}}+`, "gu"))?.length ?? 0;
}
