import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, toAmsError, unusableModelError } from "../platform/errors.ts";
import { formatJsonFile, replaceFile } from "../platform/fs/durable.ts";
import type { Monitor } from "../platform/progress.ts";
import { findManifest, manifestFile, modelFolder } from "./catalogue.ts";
import { type ModelOrigin, openOrigin } from "./download.ts";
import { calibrate, Encoder, typicalNoise } from "./encoder.ts";
import { type EncoderManifest, safetensorsFile } from "./manifest.ts";
import { modelConfigFiles, readModelConfig } from "./model-config.ts";
import { fetchModel, installModel, type LocalModel, type ModelLocations, withDownloadLock } from "./model-store.ts";

/** The first that a model has is used: what is int8 already, what AMS can make int8, then anything that runs. */
const weightFiles = [
  "onnx/model_quantized.onnx",
  "model_quantized.onnx",
  safetensorsFile,
  "onnx/model.onnx",
  "model.onnx",
];

/** Makes the embedding model with this canonical name ready to run, whatever that takes. */
export async function pullModel(name: string, location: ModelLocations, monitor: Monitor): Promise<LocalModel> {
  const known = () => findManifest(name, location.modelDir);
  const manifest =
    known() ?? (await withDownloadLock(location, monitor, async () => known() ?? add(name, location, monitor)));
  return fetchModel(manifest, location, monitor);
}

/** Writes a manifest for a model that has none, from its own files and from how it scores the probes. */
async function add(id: string, location: ModelLocations, monitor: Monitor): Promise<EncoderManifest> {
  const folder = modelFolder(id, location.modelDir);
  const isNewFolder = !existsSync(folder);
  const origin = openOrigin(id, location.hubUrl, monitor);
  const config = await origin.lookUp("config.json");
  if (!config) throw unusableModelError(id, "the hub has no such model, or it is private");
  const { revision } = config;
  const tokenizer = [
    await firstOf(origin, ["tokenizer.json", "vocab.txt"]),
    await origin.lookUp("tokenizer_config.json"),
  ];
  const present = (files: typeof tokenizer) => files.filter((file) => file !== undefined);

  // The small files come first, so that a model that will not do is refused before its weights are fetched.
  const files = await origin.fetch(present([config, ...tokenizer]), revision, folder);
  const described = await origin.fetch(
    present(await Promise.all(modelConfigFiles.map(origin.lookUp))),
    revision,
    folder,
  );
  try {
    const usage = readModelConfig(
      folder,
      [...files, ...described].map(({ path }) => path),
    );
    if (!tokenizer[0]) throw new Error("it has no tokenizer.json or vocab.txt");
    const weights = await firstOf(origin, weightFiles);
    if (!weights) throw new Error(`it has none of ${weightFiles.join(", ")}`);
    files.push(...(await origin.fetch([weights], revision, folder)));

    const calibration = { unrelated: 0, related: 1, noise: typicalNoise };
    const draft: EncoderManifest = { name: id, id, revision, role: "encoder", files, ...usage, calibration };
    const encoder = await Encoder.load(await installModel(draft, location, monitor));
    const manifest = { ...draft, calibration: await calibrate(encoder) };
    await replaceFile(join(folder, manifestFile), formatJsonFile(manifest));
    return manifest;
  } catch (error) {
    if (isNewFolder) rmSync(folder, { recursive: true, force: true });
    if (/protobuf parsing failed/i.test(messageOf(error)))
      throw unusableModelError(id, "its ONNX file is damaged (a Git LFS pointer, perhaps)");
    // A full disk, say, is no fault of the model's.
    throw toAmsError(error).code === "INTERNAL" ? unusableModelError(id, messageOf(error)) : error;
  }
}

async function firstOf(origin: ModelOrigin, paths: readonly string[]): ReturnType<ModelOrigin["lookUp"]> {
  for (const path of paths) {
    const found = await origin.lookUp(path);
    if (found) return found;
  }
  return undefined;
}
