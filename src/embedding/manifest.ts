import { fingerprint } from "../platform/hash.ts";

export interface ModelFile {
  readonly path: string;
  readonly bytes: number;
  readonly sha256: string;
}

/** What is needed to fetch a model and to run it. */
export interface ModelManifest {
  /** The model's name in the `model` setting. */
  readonly name: string;
  /** The model's id on the Hugging Face hub, or the absolute path of a folder. */
  readonly id: string;
  readonly revision: string;
  readonly role: "encoder" | "reranker";
  readonly files: readonly ModelFile[];
  /** The longest input that the model was trained on. */
  readonly maxTokens: number;
  /** The Unicode scripts that the model can read. */
  readonly scripts: readonly string[];
}

/** The typical cosine between a query and an unrelated or a related passage. These differ widely between models. */
export interface Calibration {
  readonly unrelated: number;
  readonly related: number;
  /**
   * How close the nearest unrelated passage comes by chance, relative to the English model's 1. The three values apply
   * when the query and the passage are both in English, when neither is, and when only one is.
   */
  readonly noise: { readonly english: number; readonly foreign: number; readonly across: number };
}

/** Describes an embedding model. Built-in manifests are in models/, and AMS derives others from a model's own files. */
export interface EncoderManifest extends ModelManifest {
  readonly dimensions: number;
  readonly pooling: "mean" | "cls";
  readonly prefixes: { readonly query: string; readonly passage: string };
  readonly calibration: Calibration;
}

export const safetensorsFile = "model.safetensors";
/** Raise this when the same weights would compile to a model that gives different results. */
export const compilerVersion = 1;
/** Raise this when the same model would give different vectors for the same passage. */
const encoderVersion = 1;

export function needsCompiling({ files }: ModelManifest): boolean {
  return files.some(({ path }) => path === safetensorsFile);
}

/** Two vectors can be compared only if they have the same vector space id. */
export function vectorSpaceId(manifest: EncoderManifest): string {
  const { files, maxTokens, pooling, prefixes } = manifest;
  const versions = needsCompiling(manifest) ? [encoderVersion, compilerVersion] : [encoderVersion];
  return fingerprint(JSON.stringify([...versions, files.map(({ sha256 }) => sha256), maxTokens, pooling, prefixes]));
}

/** Maps a cosine to a scale that all models share: 0 is an unrelated passage, and 1 is a typical answer. */
export function calibrateCosine(cosine: number, { unrelated, related }: Calibration): number {
  return (cosine - unrelated) / (related - unrelated);
}

/**
 * Whether most of `text` is in scripts that the model knows. Other scripts become noise that would outvote good keyword
 * matches.
 */
export function canRead({ scripts }: ModelManifest, text: string): boolean {
  const known = scripts.map((script) => `\\p{scx=${script}}`).join("");
  const count = (pattern: string) => text.normalize("NFKC").match(new RegExp(pattern, "gv"))?.length ?? 0;
  const readable = count(`[\\p{L}&&[${known}]]`);
  // A Han character or a Hangul syllable says about as much as three letters.
  const foreign = count(`[\\p{L}--[${known}]]`) + 2 * count(`[[\\p{sc=Han}\\p{sc=Hangul}]--[${known}]]`);
  return readable > 2 * foreign;
}
