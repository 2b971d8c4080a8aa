import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { sum } from "es-toolkit";
import { removeDrafts, replaceFile } from "../platform/durable.ts";
import { type Monitor, startProgress } from "../platform/progress.ts";
import { revisionOfFolder } from "./catalogue.ts";
import { download, type Expected, lookUpOnHub } from "./download.ts";
import type { ModelFile } from "./manifest.ts";

/** Where a model's files come from: a repository on the hub, or a folder. */
export interface Origin {
  /** Undefined if it has no such file. */
  lookUp(path: string): Promise<(Expected & { readonly revision: string }) | undefined>;
  /** Copies these files of one revision into `folder`, each whole or not at all. */
  fetch(files: readonly Expected[], revision: string, folder: string): Promise<ModelFile[]>;
}

export function originOf(id: string, hubUrl: string, monitor: Monitor): Origin {
  return isAbsolute(id) ? folderOrigin(id) : hubOrigin(id, hubUrl, monitor);
}

function hubOrigin(id: string, hubUrl: string, monitor: Monitor): Origin {
  const { signal } = monitor;
  const urlOf = (revision: string, path: string) => `${hubUrl}/${id}/resolve/${revision}/${path}`;
  return {
    lookUp: (path) => lookUpOnHub(urlOf("main", path), path, signal),
    fetch(files, revision, folder) {
      const total = sum(files.map(({ bytes = 0 }) => bytes));
      const onBytes = startProgress(monitor, { label: `Downloading ${id}`, unit: "bytes", total });
      return fetchEach(files, folder, (expected, destination) =>
        download({ url: urlOf(revision, expected.path), expected, destination, onBytes, signal }),
      );
    },
  };
}

function folderOrigin(source: string): Origin {
  return {
    lookUp: async (path) =>
      statSync(join(source, path), { throwIfNoEntry: false })?.isFile()
        ? { path, revision: revisionOfFolder(source) }
        : undefined,
    fetch: (files, _revision, folder) =>
      fetchEach(files, folder, ({ path }, destination) =>
        replaceFile(destination, createReadStream(join(source, path))),
      ),
  };
}

async function fetchEach(
  files: readonly Expected[],
  folder: string,
  fetchOne: (file: Expected, destination: string) => Promise<void>,
): Promise<ModelFile[]> {
  const fetched: ModelFile[] = [];
  for (const file of files) {
    await removeDrafts(join(folder, file.path));
    await fetchOne(file, join(folder, file.path));
    fetched.push(await describeFile(folder, file.path));
  }
  return fetched;
}

export async function describeFile(folder: string, path: string): Promise<ModelFile> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const piece of createReadStream(join(folder, path), { highWaterMark: 1 << 20 })) {
    hash.update(piece);
    bytes += piece.length;
  }
  return { path, bytes, sha256: hash.digest("hex") };
}
