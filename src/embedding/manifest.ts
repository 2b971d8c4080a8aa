import { fingerprint } from "../platform/hash.ts";

export interface ModelFile {
  readonly path: string;
  readonly bytes: number;
  readonly sha256: string;
}

/** What is needed to fetch a model and to run it. */
export interface ModelManifest {
  /** As the `model` setting names it. */
  readonly name: string;
  /** On the Hugging Face hub; or the absolute path of a folder. */
  readonly id: string;
  readonly revision: string;
  readonly role: "encoder" | "reranker";
  readonly files: readonly ModelFile[];
  /** The longest input that it was trained on. */
  readonly maxTokens: number;
  /** The Unicode scripts that it can read. */
  readonly scripts: readonly string[];
}

/** The cosines that a model typically gives a question and a passage. They differ widely between models. */
export interface Calibration {
  readonly unrelated: number;
  readonly related: number;
  /**
   * How close the nearest unrelated passage comes by chance, against the English model's 1: when query and
   * passage are both in English, when neither is, and when one is.
   */
  readonly noise: { readonly english: number; readonly foreign: number; readonly across: number };
}

/** An embedding model: one file in models/, or what AMS read from a model's own files. */
export interface EncoderManifest extends ModelManifest {
  readonly dimensions: number;
  readonly pooling: "mean" | "cls";
  readonly prefixes: { readonly query: string; readonly passage: string };
  readonly calibration: Calibration;
}

export const safetensorsFile = "model.safetensors";
/** Raise it when the same weights would compile to a model that gives other results. */
export const compilerVersion = 1;
/** Raise it when the same model would give other vectors for the same passage. */
const encoderVersion = 1;

export function needsCompiling({ files }: ModelManifest): boolean {
  return files.some(({ path }) => path === safetensorsFile);
}

/** Vectors can be compared only if this is the same for both. */
export function vectorSpaceId(manifest: EncoderManifest): string {
  const { files, maxTokens, pooling, prefixes } = manifest;
  const versions = needsCompiling(manifest) ? [encoderVersion, compilerVersion] : [encoderVersion];
  return fingerprint(JSON.stringify([...versions, files.map(({ sha256 }) => sha256), maxTokens, pooling, prefixes]));
}

/** A cosine on a scale that all models share: 0 is an unrelated passage, and 1 a typical answer. */
export function calibrateCosine(cosine: number, { unrelated, related }: Calibration): number {
  return (cosine - unrelated) / (related - unrelated);
}

/** A model turns a script that it does not know into noise, which would outvote good keyword matches. */
export function canRead({ scripts }: ModelManifest, text: string): boolean {
  const known = scripts.map((script) => `\\p{scx=${script}}`).join("");
  const count = (pattern: string) => text.normalize("NFKC").match(new RegExp(pattern, "gv"))?.length ?? 0;
  const readable = count(`[\\p{L}&&[${known}]]`);
  // A Han character or a Hangul syllable says about as much as three letters.
  const foreign = count(`[\\p{L}--[${known}]]`) + 2 * count(`[[\\p{sc=Han}\\p{sc=Hangul}]--[${known}]]`);
  return readable > 2 * foreign;
}
