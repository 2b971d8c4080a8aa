import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { sum } from "../platform/collections.ts";
import { removeDrafts } from "../platform/durable.ts";
import { AmsError } from "../platform/errors.ts";
import { sha256 } from "../platform/hash.ts";
import { withLock } from "../platform/lock.ts";
import { type Monitor, startProgress } from "../platform/progress.ts";
import { download } from "./download.ts";
import type { Manifest, ModelFile } from "./manifest.ts";
import { findRuntime, installRuntime } from "./runtime.ts";

/** A verified model and the code that runs it. Plain data, so it can be sent to a worker. */
export interface LocalModel {
  readonly manifest: Manifest;
  readonly folder: string;
  readonly runtime: string;
}

type Location = Pick<Settings, "modelDir" | "hubUrl">;

/** The model as it is on this machine. Never uses the network. */
export function findModel(manifest: Manifest, { modelDir }: Location): LocalModel {
  const folder = join(modelDir, manifest.id);
  const runtime = findRuntime(modelDir);
  if (runtime && filesToFetch(manifest, folder).length === 0) return { manifest, folder, runtime };
  const problem = runtime
    ? `The model ${manifest.id} is not downloaded, or is damaged.`
    : "Transformers.js is not installed.";
  throw new AmsError("MODEL_UNAVAILABLE", problem, "Run `ams index` with a network connection.");
}

/** Fetches whatever is missing or damaged. Of several processes that ask at once, one downloads. */
export async function fetchModel(manifest: Manifest, location: Location, monitor: Monitor): Promise<LocalModel> {
  try {
    return findModel(manifest, location);
  } catch {
    const onWait = () => monitor.say?.("Waiting for another process to download the model.");
    return withLock(join(location.modelDir, "download.lock"), { signal: monitor.signal, onWait }, async () => {
      await downloadFiles(manifest, location, monitor);
      if (!findRuntime(location.modelDir)) {
        monitor.say?.(`Transformers.js did not install with AMS; fetching it once into ${location.modelDir}.`);
        await installRuntime(location.modelDir, monitor.signal);
      }
      return findModel(manifest, location);
    });
  }
}

async function downloadFiles(manifest: Manifest, { modelDir, hubUrl }: Location, monitor: Monitor): Promise<void> {
  const folder = join(modelDir, manifest.id);
  const files = filesToFetch(manifest, folder);
  if (files.length === 0) return;
  const total = sum(files.map(({ bytes }) => bytes));
  const onBytes = startProgress(monitor, { label: `Downloading ${manifest.id}`, unit: "bytes", total });
  for (const expected of files) {
    const destination = join(folder, expected.path);
    await removeDrafts(destination);
    const url = `${hubUrl}/${manifest.id}/resolve/${manifest.revision}/${expected.path}`;
    await download({ url, expected, destination, onBytes, signal: monitor.signal });
  }
}

function filesToFetch(manifest: Manifest, folder: string): ModelFile[] {
  return manifest.files.filter((file) => {
    try {
      return sha256(readFileSync(join(folder, file.path))) !== file.sha256;
    } catch {
      return true;
    }
  });
}
