import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { AmsError, unusableModelError } from "../platform/errors.ts";
import { absolutePath, packagePath } from "../platform/fs/paths.ts";
import { stampFromStats } from "../platform/fs/stamp.ts";
import { fingerprint } from "../platform/hash.ts";
import type { EncoderManifest, ModelManifest } from "./manifest.ts";

// Resolves a model's name to its manifest and its folder. Nothing here uses the network.

/** The manifest that AMS saves beside a model that is not built in. */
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

/** Returns a built-in model's name, a hub id, or a folder's absolute path. */
export function canonicalModelName(name: string): string {
  const builtInManifest = builtInModel(name);
  if (builtInManifest) return builtInManifest.name;
  const folder = absolutePath(name);
  if (existsSync(join(folder, "config.json"))) return folder;
  if (hubId.test(name)) return name;
  if (existsSync(folder)) throw unusableModelError(folder, "it is not a folder with a config.json");
  throw new AmsError(
    "MODEL_UNAVAILABLE",
    `AMS has no model named ${JSON.stringify(name)}, and there is no such folder.`,
    "Use auto, english, multilingual, off, a Hugging Face id (owner/name) or a folder.",
  );
}

/** Where AMS keeps a model. A model from a user's folder is copied here too, since AMS never writes to that folder. */
export function modelFolder(id: string, modelDir: string): string {
  return isAbsolute(id) ? join(modelDir, "local", fingerprint(id).slice(0, 16)) : join(modelDir, id);
}

/** Changes whenever a file changes at the top of the folder, or in its ONNX or pooling subfolder. */
export function folderRevision(folder: string): string {
  const stamps = ["", "onnx", "1_Pooling"].flatMap((subfolder) =>
    (existsSync(join(folder, subfolder)) ? readdirSync(join(folder, subfolder)).sort() : []).flatMap((name) => {
      const stats = statSync(join(folder, subfolder, name), { throwIfNoEntry: false });
      return stats?.isFile() && !name.startsWith(".") ? `${subfolder}/${name} ${stampFromStats(stats)}` : [];
    }),
  );
  return fingerprint(stamps.join("\n"));
}

/**
 * Returns the manifest for a canonical name, or undefined if the model has not been pulled or its folder has changed.
 */
export function findManifest(name: string, modelDir: string): EncoderManifest | undefined {
  const builtInManifest = builtInModel(name);
  if (builtInManifest?.role === "reranker")
    throw unusableModelError(name, "it is the reranker, which makes no vectors");
  if (builtInManifest) return builtInManifest as EncoderManifest;
  const saved = readManifest(modelFolder(name, modelDir));
  return saved && isAbsolute(name) && saved.revision !== folderRevision(name) ? undefined : saved;
}

/** The models that were pulled from the hub or a folder. */
export function listPulledManifests(modelDir: string): EncoderManifest[] {
  if (!existsSync(modelDir)) return [];
  return listSubfolders(modelDir)
    .flatMap(listSubfolders)
    .flatMap((folder) => readManifest(folder) ?? []);
}

function listSubfolders(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(folder, entry.name));
}

function readManifest(folder: string): EncoderManifest | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, manifestFile), "utf8"));
  } catch {
    // A missing or damaged manifest is created again by the next pull.
    return undefined;
  }
}
