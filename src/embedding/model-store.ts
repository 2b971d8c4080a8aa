import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { AmsError, messageOf, systemCodeOf, unusableModelError } from "../platform/errors.ts";
import { removeTempFiles, replaceFile } from "../platform/fs/durable.ts";
import { readStamp } from "../platform/fs/stamp.ts";
import type { Monitor } from "../platform/progress.ts";
import { withLock } from "../platform/sqlite/lock.ts";
import { modelFolder } from "./catalogue.ts";
import { hashModelFile, openOrigin } from "./download.ts";
import {
  compilerVersion,
  type EncoderManifest,
  type ModelFile,
  type ModelManifest,
  needsCompiling,
  safetensorsFile,
} from "./manifest.ts";
import { findRuntime, installRuntime } from "./runtime.ts";

// The folder of downloaded models: finds, verifies, downloads and compiles them.

/** A verified model and the runtime that runs it. It is plain data, so it can be sent to a worker. */
export interface LocalModel<Manifest extends ModelManifest = EncoderManifest> {
  readonly manifest: Manifest;
  readonly folder: string;
  /** The path of the ONNX file, relative to `folder`. */
  readonly graph: string;
  readonly runtime: string;
  /** Each file's stamp from just before its hash was checked, by full path. */
  readonly stamps?: Readonly<Record<string, string | undefined>>;
}

export type ModelLocations = Pick<Settings, "modelDir" | "hubUrl">;

const compiledFile = "ams-int8.onnx";
/** Records what the compiled file was made from, so that the much larger original weights can be deleted. */
const receiptFile = "ams-int8.json";

/** Returns the model if it is on this machine and undamaged, and throws otherwise. It never uses the network. */
export async function findModel<Manifest extends ModelManifest>(
  manifest: Manifest,
  { modelDir }: ModelLocations,
): Promise<LocalModel<Manifest>> {
  const folder = modelFolder(manifest.id, modelDir);
  const runtime = findRuntime(modelDir);
  const files = listFilesToRun(manifest, folder);
  const graph = files?.find(({ path }) => path.endsWith(".onnx"))?.path;
  const paths = (files ?? []).map(({ path }) => join(folder, path));
  const stamps = Object.fromEntries(paths.map((path) => [path, readStamp(path)]));
  if (runtime && graph && (await findDamagedFiles(files ?? [], folder)).length === 0)
    return { manifest, folder, graph, runtime, stamps };
  const problem = runtime
    ? `The model ${manifest.id} is not downloaded, or is damaged.`
    : "Transformers.js is not installed.";
  throw new AmsError("MODEL_UNAVAILABLE", problem, "Run `ams index` with a network connection.");
}

/** Checks only that the files exist, without hashing them. */
export function isModelInstalled(manifest: ModelManifest, modelDir: string): boolean {
  const folder = modelFolder(manifest.id, modelDir);
  return listFilesToRun(manifest, folder)?.every(({ path }) => existsSync(join(folder, path))) ?? false;
}

/** Like `findModel`, but downloads whatever is missing or damaged. */
export function fetchModel<Manifest extends ModelManifest>(
  manifest: Manifest,
  location: ModelLocations,
  monitor: Monitor,
): Promise<LocalModel<Manifest>> {
  return findModel(manifest, location).catch(() =>
    withDownloadLock(location, monitor, () => installModel(manifest, location, monitor)),
  );
}

/** Makes sure that only one of several processes downloads. */
export function withDownloadLock<T>(
  { modelDir }: ModelLocations,
  monitor: Monitor,
  work: () => Promise<T>,
): Promise<T> {
  const onWait = () => monitor.say?.("Waiting for another process to download a model.");
  return withLock(join(modelDir, "download.lock"), { signal: monitor.signal, onWait }, work);
}

/** The caller must hold the download lock. */
export async function installModel<Manifest extends ModelManifest>(
  manifest: Manifest,
  location: ModelLocations,
  monitor: Monitor,
): Promise<LocalModel<Manifest>> {
  const { modelDir, hubUrl } = location;
  const folder = modelFolder(manifest.id, modelDir);
  const compiled = readCompiledFile(manifest, folder);
  const isCompiled = compiled !== undefined && (await findDamagedFiles([compiled], folder)).length === 0;
  const required = manifest.files.filter(({ path }) => !(isCompiled && path === safetensorsFile));
  const missing = await findDamagedFiles(required, folder);
  if (missing.length > 0) await openOrigin(manifest.id, hubUrl, monitor).fetch(missing, manifest.revision, folder);
  if (needsCompiling(manifest) && !isCompiled) await compile(manifest, folder, monitor);
  rmSync(join(folder, safetensorsFile), { force: true });
  if (!findRuntime(modelDir)) {
    monitor.say?.(`Transformers.js did not install with AMS; fetching it once into ${modelDir}.`);
    await installRuntime(modelDir, monitor.signal);
  }
  return findModel(manifest, location);
}

async function compile(manifest: ModelManifest, folder: string, monitor: Monitor): Promise<void> {
  monitor.say?.(`Compiling ${manifest.id} to int8, once.`);
  const { compileFolder } = await import("./compile/bert.ts");
  try {
    await removeTempFiles(join(folder, compiledFile));
    await replaceFile(join(folder, compiledFile), compileFolder(folder, manifest.role));
  } catch (error) {
    throw systemCodeOf(error) ? error : unusableModelError(manifest.id, `${safetensorsFile}: ${messageOf(error)}`);
  }
  const receipt = { from: compilerInputs(manifest), file: await hashModelFile(folder, compiledFile) };
  await replaceFile(join(folder, receiptFile), JSON.stringify(receipt));
}

function compilerInputs({ files }: ModelManifest): string {
  return [compilerVersion, ...files.map(({ sha256 }) => sha256)].join(" ");
}

function readCompiledFile(manifest: ModelManifest, folder: string): ModelFile | undefined {
  try {
    const { from, file } = JSON.parse(readFileSync(join(folder, receiptFile), "utf8"));
    return from === compilerInputs(manifest) ? file : undefined;
  } catch {
    return undefined;
  }
}

/** Returns undefined if the model still has to be compiled. */
function listFilesToRun(manifest: ModelManifest, folder: string): readonly ModelFile[] | undefined {
  if (!needsCompiling(manifest)) return manifest.files;
  const compiled = readCompiledFile(manifest, folder);
  return compiled && [...manifest.files.filter(({ path }) => path !== safetensorsFile), compiled];
}

async function findDamagedFiles(files: readonly ModelFile[], folder: string): Promise<ModelFile[]> {
  const actual = await Promise.all(files.map(({ path }) => hashModelFile(folder, path).catch(() => undefined)));
  return files.filter(({ sha256 }, index) => actual[index]?.sha256 !== sha256);
}
