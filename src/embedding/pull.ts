import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { compact } from "es-toolkit";
import { messageOf, toAmsError, unusableModelError } from "../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import type { Monitor } from "../platform/progress.ts";
import { findManifest, manifestFile, modelFolder } from "./catalogue.ts";
import type { ExpectedFile } from "./download.ts";
import { type ModelOrigin, openOrigin } from "./download.ts";
import { calibrate, Encoder, typicalNoise } from "./encoder.ts";
import { type EncoderManifest, safetensorsFile } from "./manifest.ts";
import { modelConfigFiles, readModelConfig } from "./model-config.ts";
import { fetchModel, installModel, type LocalModel, type ModelLocations, withDownloadLock } from "./model-store.ts";

// Makes any supported model ready to run, including one that AMS has no manifest for.

/** In order of preference: weights that are already int8, weights that AMS can compile to int8, then any that run. */
const weightFiles = [
  "onnx/model_quantized.onnx",
  "model_quantized.onnx",
  safetensorsFile,
  "onnx/model.onnx",
  "model.onnx",
];

/** Downloads, compiles and calibrates the embedding model with this canonical name, as far as that is needed. */
export async function pullModel(name: string, location: ModelLocations, monitor: Monitor): Promise<LocalModel> {
  const findExisting = () => findManifest(name, location.modelDir);
  const manifest =
    findExisting() ??
    (await withDownloadLock(location, monitor, async () => findExisting() ?? addModel(name, location, monitor)));
  return fetchModel(manifest, location, monitor);
}

/** Writes the manifest for a new model, from the model's own files and from its scores on the probes. */
async function addModel(id: string, location: ModelLocations, monitor: Monitor): Promise<EncoderManifest> {
  const folder = modelFolder(id, location.modelDir);
  const isNewFolder = !existsSync(folder);
  const origin = openOrigin(id, location.hubUrl, monitor);
  const config = await origin.lookUp("config.json");
  if (!config) throw unusableModelError(id, "the hub has no such model, or it is private");
  const { revision } = config;
  const tokenizer = await lookUpFirst(origin, ["tokenizer.json", "vocab.txt"]);
  const tokenizerConfig = await origin.lookUp("tokenizer_config.json");
  const fetchExisting = (files: (ExpectedFile | undefined)[]) => origin.fetch(compact(files), revision, folder);

  // The small files come first, so that an unsupported model is rejected before its weights are downloaded.
  const files = await fetchExisting([config, tokenizer, tokenizerConfig]);
  const configFiles = await fetchExisting(await Promise.all(modelConfigFiles.map(origin.lookUp)));
  try {
    const fetchedPaths = [...files, ...configFiles].map(({ path }) => path);
    const modelConfig = readModelConfig(folder, fetchedPaths);
    if (!tokenizer) throw new Error("it has no tokenizer.json or vocab.txt");
    const weights = await lookUpFirst(origin, weightFiles);
    if (!weights) throw new Error(`it has none of ${weightFiles.join(", ")}`);
    files.push(...(await origin.fetch([weights], revision, folder)));

    const calibration = { unrelated: 0, related: 1, noise: typicalNoise };
    const uncalibrated: EncoderManifest = {
      name: id,
      id,
      revision,
      role: "encoder",
      files,
      ...modelConfig,
      calibration,
    };
    const encoder = await Encoder.load(await installModel(uncalibrated, location, monitor));
    const manifest = { ...uncalibrated, calibration: await calibrate(encoder) };
    await replaceFile(join(folder, manifestFile), formatJsonFile(manifest));
    return manifest;
  } catch (error) {
    if (isNewFolder) rmSync(folder, { recursive: true, force: true });
    if (/protobuf parsing failed/i.test(messageOf(error)))
      throw unusableModelError(id, "its ONNX file is damaged (a Git LFS pointer, perhaps)");
    // Errors with a known cause, such as a full disk, are not blamed on the model.
    throw toAmsError(error).code === "INTERNAL" ? unusableModelError(id, messageOf(error)) : error;
  }
}

async function lookUpFirst(origin: ModelOrigin, paths: readonly string[]): ReturnType<ModelOrigin["lookUp"]> {
  for (const path of paths) {
    const found = await origin.lookUp(path);
    if (found) return found;
  }
  return undefined;
}
