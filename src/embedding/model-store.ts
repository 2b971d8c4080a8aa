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

/** A verified model and the code that runs it. Plain data, so it can be sent to a worker. */
export interface LocalModel<Source extends ModelManifest = EncoderManifest> {
  readonly manifest: Source;
  readonly folder: string;
  /** The ONNX file, in the folder. */
  readonly graph: string;
  readonly runtime: string;
  /** Of each file by its full path, from before its hash was checked. */
  readonly stamps?: Readonly<Record<string, string | undefined>>;
}

export type ModelLocations = Pick<Settings, "modelDir" | "hubUrl">;

const compiledFile = "ams-int8.onnx";
/** Says what the compiled file was made from, so that the far larger weights need not be kept. */
const receiptFile = "ams-int8.json";

/** The model as it is on this machine. Never uses the network. */
export async function findModel<Source extends ModelManifest>(
  manifest: Source,
  { modelDir }: ModelLocations,
): Promise<LocalModel<Source>> {
  const folder = modelFolder(manifest.id, modelDir);
  const runtime = findRuntime(modelDir);
  const needed = filesToRun(manifest, folder);
  const graph = needed?.find(({ path }) => path.endsWith(".onnx"))?.path;
  const paths = (needed ?? []).map(({ path }) => join(folder, path));
  const stamps = Object.fromEntries(paths.map((path) => [path, readStamp(path)]));
  if (runtime && graph && (await damagedAmong(needed ?? [], folder)).length === 0)
    return { manifest, folder, graph, runtime, stamps };
  const problem = runtime
    ? `The model ${manifest.id} is not downloaded, or is damaged.`
    : "Transformers.js is not installed.";
  throw new AmsError("MODEL_UNAVAILABLE", problem, "Run `ams index` with a network connection.");
}

/** A quick look, which checks no hash. */
export function isModelInstalled(manifest: ModelManifest, modelDir: string): boolean {
  const folder = modelFolder(manifest.id, modelDir);
  return filesToRun(manifest, folder)?.every(({ path }) => existsSync(join(folder, path))) ?? false;
}

/** Fetches whatever is missing or damaged. */
export function fetchModel<Source extends ModelManifest>(
  manifest: Source,
  location: ModelLocations,
  monitor: Monitor,
): Promise<LocalModel<Source>> {
  return findModel(manifest, location).catch(() =>
    withDownloadLock(location, monitor, () => installModel(manifest, location, monitor)),
  );
}

/** Of several processes that ask at once, one downloads. */
export function withDownloadLock<T>(
  { modelDir }: ModelLocations,
  monitor: Monitor,
  work: () => Promise<T>,
): Promise<T> {
  const onWait = () => monitor.say?.("Waiting for another process to download a model.");
  return withLock(join(modelDir, "download.lock"), { signal: monitor.signal, onWait }, work);
}

/** The caller must be alone in the store. */
export async function installModel<Source extends ModelManifest>(
  manifest: Source,
  location: ModelLocations,
  monitor: Monitor,
): Promise<LocalModel<Source>> {
  const { modelDir, hubUrl } = location;
  const folder = modelFolder(manifest.id, modelDir);
  const compiled = compiledFileOf(manifest, folder);
  const isCompiled = compiled !== undefined && (await damagedAmong([compiled], folder)).length === 0;
  const wanted = manifest.files.filter(({ path }) => !(isCompiled && path === safetensorsFile));
  const missing = await damagedAmong(wanted, folder);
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
  const receipt = { from: recipeOf(manifest), file: await hashModelFile(folder, compiledFile) };
  await replaceFile(join(folder, receiptFile), JSON.stringify(receipt));
}

function recipeOf({ files }: ModelManifest): string {
  return [compilerVersion, ...files.map(({ sha256 }) => sha256)].join(" ");
}

function compiledFileOf(manifest: ModelManifest, folder: string): ModelFile | undefined {
  try {
    const { from, file } = JSON.parse(readFileSync(join(folder, receiptFile), "utf8"));
    return from === recipeOf(manifest) ? file : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if it has yet to be compiled. */
function filesToRun(manifest: ModelManifest, folder: string): readonly ModelFile[] | undefined {
  if (!needsCompiling(manifest)) return manifest.files;
  const compiled = compiledFileOf(manifest, folder);
  return compiled && [...manifest.files.filter(({ path }) => path !== safetensorsFile), compiled];
}

async function damagedAmong(files: readonly ModelFile[], folder: string): Promise<ModelFile[]> {
  const found = await Promise.all(files.map(({ path }) => hashModelFile(folder, path).catch(() => undefined)));
  return files.filter(({ sha256 }, index) => found[index]?.sha256 !== sha256);
}
