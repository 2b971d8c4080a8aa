import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { AmsError, unusableModelError } from "../platform/errors.ts";
import { absolutePath, packagePath } from "../platform/fs/paths.ts";
import { stampFromStats } from "../platform/fs/stamp.ts";
import { fingerprint } from "../platform/hash.ts";
import type { EncoderManifest, ModelManifest } from "./manifest.ts";

// Which model a name means, and where it is kept. Nothing here uses the network.

/** Beside a model that is not built in: what AMS read from its files. */
export const manifestFile = "ams-manifest.json";
const hubId = /^[A-Za-z\d][\w.-]{0,95}\/[A-Za-z\d][\w.-]{0,95}$/;

let builtIn: ModelManifest[] | undefined;

export function builtInModels(): ModelManifest[] {
  builtIn ??= readdirSync(packagePath("models"))
    .filter((file) => file.endsWith(".json"))
    .map((file) => JSON.parse(readFileSync(packagePath("models", file), "utf8")));
  return builtIn;
}

export function builtInModel(name: "english" | "multilingual"): EncoderManifest;
export function builtInModel(name: "reranker"): ModelManifest;
export function builtInModel(name: string): ModelManifest | undefined;
export function builtInModel(name: string): ModelManifest | undefined {
  return builtInModels().find((model) => model.name === name || model.id === name);
}

/** A built-in model's name, a hub id, or a folder's absolute path. */
export function canonicalModelName(written: string): string {
  const known = builtInModel(written);
  if (known) return known.name;
  const folder = absolutePath(written);
  if (existsSync(join(folder, "config.json"))) return folder;
  if (hubId.test(written)) return written;
  if (existsSync(folder)) throw unusableModelError(folder, "it is not a folder with a config.json");
  throw new AmsError(
    "MODEL_UNAVAILABLE",
    `AMS has no model named ${JSON.stringify(written)}, and there is no such folder.`,
    "Use auto, english, multilingual, off, a Hugging Face id (owner/name) or a folder.",
  );
}

/** A user's own folder is only read, so a model from one is copied here too. */
export function modelFolder(id: string, modelDir: string): string {
  return isAbsolute(id) ? join(modelDir, "local", fingerprint(id).slice(0, 16)) : join(modelDir, id);
}

/** Changes when any file at the top of the folder does, or in its subfolders for ONNX and pooling. */
export function folderRevision(folder: string): string {
  const stamps = ["", "onnx", "1_Pooling"].flatMap((inner) =>
    (existsSync(join(folder, inner)) ? readdirSync(join(folder, inner)).sort() : []).flatMap((name) => {
      const stats = statSync(join(folder, inner, name), { throwIfNoEntry: false });
      return stats?.isFile() && !name.startsWith(".") ? `${inner}/${name} ${stampFromStats(stats)}` : [];
    }),
  );
  return fingerprint(stamps.join("\n"));
}

/** The embedding model with this canonical name; undefined if its files have yet to be read. */
export function findManifest(name: string, modelDir: string): EncoderManifest | undefined {
  const known = builtInModel(name);
  if (known?.role === "reranker") throw unusableModelError(name, "it is the reranker, which makes no vectors");
  if (known) return known as EncoderManifest;
  const saved = readManifest(modelFolder(name, modelDir));
  return saved && isAbsolute(name) && saved.revision !== folderRevision(name) ? undefined : saved;
}

/** The models that were pulled from the hub or a folder. */
export function listPulledManifests(modelDir: string): EncoderManifest[] {
  const foldersIn = (folder: string) =>
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? join(folder, entry.name) : [],
    );
  return existsSync(modelDir)
    ? foldersIn(modelDir)
        .flatMap(foldersIn)
        .flatMap((folder) => readManifest(folder) ?? [])
    : [];
}

function readManifest(folder: string): EncoderManifest | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, manifestFile), "utf8"));
  } catch {
    return undefined; // missing or damaged, it is made again
  }
}
