import { execFile } from "node:child_process";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { AmsError, messageOf } from "../platform/errors.ts";
import { packageInfo, packagePath } from "../platform/fs/paths.ts";

// Finds, installs and loads Transformers.js, which runs the models. It is an optional dependency.

export type Transformers = typeof import("@huggingface/transformers");

// ONNX Runtime reports to Microsoft unless this is set on the main thread before any worker starts.
process.env.ORT_DISABLE_TELEMETRY = "1";

const packageName = "@huggingface/transformers";
const pinnedVersion = () => packageInfo().optionalDependencies[packageName];
const fallbackFolder = (modelDir: string) => join(modelDir, `transformers-${pinnedVersion()}`);

/** Returns the entry file of Transformers.js: AMS's own dependency, or else the copy beside the models. */
export function findRuntime(modelDir: string): string | undefined {
  for (const folder of [packagePath(), fallbackFolder(modelDir)]) {
    try {
      const entry = createRequire(join(folder, "package.json")).resolve(packageName);
      createRequire(entry).resolve("onnxruntime-node");
      return entry;
    } catch {
      // The package is not in this folder, so the next is tried.
    }
  }
  return undefined;
}

export function loadRuntime(entry: string): Transformers {
  return createRequire(entry)(entry);
}

/**
 * npm drops the optional dependency when ONNX Runtime's install script cannot fetch its CUDA libraries.
 * AMS does not use those, so it installs the same version again with scripts off.
 */
export async function installRuntime(modelDir: string, signal?: AbortSignal): Promise<void> {
  const destination = fallbackFolder(modelDir);
  const tempFolder = `${destination}.tmp`;
  rmSync(tempFolder, { recursive: true, force: true });
  mkdirSync(tempFolder, { recursive: true });
  writeFileSync(
    join(tempFolder, "package.json"),
    JSON.stringify({ private: true, dependencies: { [packageName]: pinnedVersion() } }),
  );
  try {
    const args = [
      "install",
      "--prefix=.",
      "--global=false",
      "--ignore-scripts",
      "--no-audit",
      "--no-fund",
      "--fetch-retries=0",
    ];
    // On Windows npm is a batch file, which only a shell runs. No argument comes from a user.
    await promisify(execFile)("npm", args, { cwd: tempFolder, signal, shell: process.platform === "win32" });
    rmSync(destination, { recursive: true, force: true });
    renameSync(tempFolder, destination);
  } catch (error) {
    signal?.throwIfAborted();
    const cause = /^npm (?:error|ERR!) (?!code|syscall|errno)(.+)/m.exec(messageOf(error))?.[1] ?? messageOf(error);
    const fix = "Check that npm works and can reach its registry, then run `ams index` again.";
    throw new AmsError("MODEL_UNAVAILABLE", `Could not install Transformers.js: ${cause}`, fix);
  } finally {
    rmSync(tempFolder, { recursive: true, force: true });
  }
}
