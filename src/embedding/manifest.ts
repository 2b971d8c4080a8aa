import { readdirSync, readFileSync } from "node:fs";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { packagePath } from "../platform/paths.ts";

export interface ModelFile {
  readonly path: string;
  readonly bytes: number;
  readonly sha256: string;
}

/** One file in models/. */
export interface Manifest {
  readonly name: string;
  /** On the Hugging Face hub. */
  readonly id: string;
  readonly revision: string;
  readonly files: readonly ModelFile[];
  readonly dimensions: number;
  /** The longest input that it was trained on. */
  readonly maxTokens: number;
  readonly pooling: "mean" | "cls";
  readonly prefixes: { readonly query: string; readonly passage: string };
  /** The Unicode scripts that it can read. */
  readonly scripts: readonly string[];
}

export function builtInManifests(): Manifest[] {
  const files = readdirSync(packagePath("models")).filter((file) => file.endsWith(".json"));
  return files.map((file) => JSON.parse(readFileSync(packagePath("models", file), "utf8")));
}

/** The model that the `model` setting means; undefined if it is `off`. */
export function chooseModel(setting: string): Manifest | undefined {
  if (setting === "off") return undefined;
  const wanted = setting === "auto" ? "english" : setting;
  const manifest = builtInManifests().find(({ name, id }) => wanted === name || wanted === id);
  if (manifest) return manifest;
  throw new AmsError(
    "MODEL_UNAVAILABLE",
    `AMS has no model named ${JSON.stringify(setting)}.`,
    "Set AMS_MODEL to auto, english or off.",
  );
}

/** Raise it when the same model would give other vectors for the same passage. */
const encoderVersion = 1;

/** Vectors can be compared only if this is the same for both. */
export function vectorSpaceOf({ files, maxTokens, pooling, prefixes }: Manifest): string {
  return fingerprint(JSON.stringify([encoderVersion, files.map(({ sha256 }) => sha256), maxTokens, pooling, prefixes]));
}

/** A model turns a script that it does not know into noise, which would outvote good keyword matches. */
export function canRead({ scripts }: Manifest, text: string): boolean {
  const known = scripts.map((script) => `\\p{sc=${script}}`).join("");
  const count = (pattern: string) => text.normalize("NFKC").match(new RegExp(pattern, "gv"))?.length ?? 0;
  const readable = count(`[${known}]`);
  // A Han character or a Hangul syllable says about as much as three letters.
  const foreign = count(`[\\p{L}--[${known}]]`) + 2 * count(`[[\\p{sc=Han}\\p{sc=Hangul}]--[${known}]]`);
  return readable > 2 * foreign;
}
