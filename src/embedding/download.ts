import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { sum } from "es-toolkit";
import type { RequestInit, Response } from "undici";
import { AmsError, messageOf, systemCodeOf } from "../platform/errors.ts";
import { removeTempFiles, replaceFile } from "../platform/fs/durable.ts";
import { openDispatcher } from "../platform/http.ts";
import { type Monitor, startProgress } from "../platform/progress.ts";
import { folderRevision } from "./catalogue.ts";
import type { ModelFile } from "./manifest.ts";

// Copies a model's files from the Hugging Face hub or from a local folder.

/** Where a model's files come from: a repository on the hub, or a folder. */
export interface ModelOrigin {
  /** Returns undefined if the origin has no such file. */
  lookUp(path: string): Promise<(ExpectedFile & { readonly revision: string }) | undefined>;
  /** Copies these files of one revision into `folder`, each atomically. */
  fetch(files: readonly ExpectedFile[], revision: string, folder: string): Promise<ModelFile[]>;
}

export function openOrigin(id: string, hubUrl: string, monitor: Monitor): ModelOrigin {
  return isAbsolute(id) ? folderOrigin(id) : hubOrigin(id, hubUrl, monitor);
}

function hubOrigin(id: string, hubUrl: string, monitor: Monitor): ModelOrigin {
  const { signal } = monitor;
  const fileUrl = (revision: string, path: string) => `${hubUrl}/${id}/resolve/${revision}/${path}`;
  return {
    lookUp: (path) => lookUpOnHub(fileUrl("main", path), path, signal),
    fetch(files, revision, folder) {
      const total = sum(files.map(({ bytes = 0 }) => bytes));
      const onBytes = startProgress(monitor, { label: `Downloading ${id}`, unit: "bytes", total });
      return fetchEach(files, folder, (expected, destination) =>
        download({ url: fileUrl(revision, expected.path), expected, destination, onBytes, signal }),
      );
    },
  };
}

function folderOrigin(source: string): ModelOrigin {
  return {
    lookUp: async (path) =>
      statSync(join(source, path), { throwIfNoEntry: false })?.isFile()
        ? { path, revision: folderRevision(source) }
        : undefined,
    fetch: (files, _revision, folder) =>
      fetchEach(files, folder, ({ path }, destination) =>
        replaceFile(destination, createReadStream(join(source, path))),
      ),
  };
}

async function fetchEach(
  files: readonly ExpectedFile[],
  folder: string,
  fetchOne: (file: ExpectedFile, destination: string) => Promise<void>,
): Promise<ModelFile[]> {
  const fetched: ModelFile[] = [];
  for (const file of files) {
    await removeTempFiles(join(folder, file.path));
    await fetchOne(file, join(folder, file.path));
    fetched.push(await hashModelFile(folder, file.path));
  }
  return fetched;
}

export async function hashModelFile(folder: string, path: string): Promise<ModelFile> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const piece of createReadStream(join(folder, path), { highWaterMark: 1 << 20 })) {
    hash.update(piece);
    bytes += piece.length;
  }
  return { path, bytes, sha256: hash.digest("hex") };
}

/** A file to fetch, with its size and hash if they are known beforehand. */
export type ExpectedFile = Pick<ModelFile, "path"> & Partial<ModelFile>;

interface Download {
  readonly url: string;
  readonly expected: ExpectedFile;
  readonly destination: string;
  readonly onBytes: (count: number) => void;
  readonly signal?: AbortSignal;
}

const stallTimeoutMs = 60_000;
const maxAttempts = 3;

/** A failure that retrying will not fix. */
class PermanentError extends Error {}

/** The file appears at `destination` complete and verified, or not at all. */
async function download(job: Download): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    let received = 0;
    const onBytes = (count: number) => {
      received += count;
      job.onBytes(count);
    };
    try {
      return await downloadOnce({ ...job, onBytes });
    } catch (error) {
      job.signal?.throwIfAborted();
      job.onBytes(-received);
      if (systemCodeOf(error) === "ENOSPC") throw error;
      // If no byte arrived, the network is down rather than flaky, and the user should hear that at once.
      if (received > 0 && attempt < maxAttempts && !(error instanceof PermanentError)) continue;
      throw downloadError(job.url, job.expected.path, error);
    }
  }
}

/** Asks the hub about a file without downloading it. Returns undefined if the hub has no such file. */
async function lookUpOnHub(
  url: string,
  path: string,
  signal?: AbortSignal,
): Promise<(ExpectedFile & { revision: string }) | undefined> {
  // For a large file the hub answers with a redirect, whose headers carry the size and the hash.
  return request(url, { method: "HEAD", redirect: "manual", signal }, async ({ status, headers }) => {
    // The hub answers 401 for a model that does not exist, since it might be a private one.
    if (status === 404 || status === 401) return undefined;
    if (status >= 400) throw new PermanentError(`the server answered ${status}`);
    const size = headers.get("x-linked-size") ?? (status === 200 ? headers.get("content-length") : null);
    return {
      path,
      revision: /^[\da-f]{40}$/.exec(headers.get("x-repo-commit") ?? "")?.[0] ?? "main",
      bytes: (!headers.has("content-encoding") && Number(size)) || undefined,
      sha256: /[\da-f]{64}/.exec(headers.get("x-linked-etag") ?? "")?.[0],
    };
  }).catch((error) => {
    signal?.throwIfAborted();
    throw downloadError(url, path, error);
  });
}

function downloadError(url: string, path: string, error: unknown): AmsError {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return new AmsError(
    "MODEL_UNAVAILABLE",
    `Could not download ${path} from ${URL.parse(url)?.host ?? "HF_ENDPOINT"}: ${messageOf(cause) || "no connection"}.`,
    "Check the network and the model's name, or set HTTPS_PROXY or HF_ENDPOINT; then run the command again.",
  );
}

async function request<T>(url: string, init: RequestInit, read: (response: Response) => Promise<T>): Promise<T> {
  const { fetch } = await import("undici");
  const dispatcher = await openDispatcher({ headersTimeout: stallTimeoutMs, bodyTimeout: stallTimeoutMs });
  try {
    return await read(await fetch(url, { ...init, dispatcher }));
  } finally {
    await dispatcher.destroy();
  }
}

function downloadOnce({ url, expected, destination, onBytes, signal }: Download): Promise<void> {
  async function* verify(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    const hash = createHash("sha256");
    let size = 0;
    for await (const piece of body) {
      size += piece.length;
      if (size > (expected.bytes ?? size)) throw new PermanentError("it is larger than it should be");
      hash.update(piece);
      onBytes(piece.length);
      yield piece;
    }
    if (expected.sha256 && hash.digest("hex") !== expected.sha256) throw new Error("its checksum is wrong");
  }

  return request(url, { signal }, async ({ ok, body, status }) => {
    if (!ok || !body) throw new PermanentError(`the server answered ${status}`);
    await replaceFile(destination, verify(body));
  });
}
