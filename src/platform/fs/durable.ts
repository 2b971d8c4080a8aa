import {
  closeSync,
  existsSync,
  fstatSync,
  fsync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { chunk as toBatches } from "es-toolkit";
import { ownerOnly } from "./permissions.ts";

// File writes that are atomic and survive a crash: write a temporary file, flush it, rename it, flush the folder.

/** Ends the name of the temporary file for a file that has only one writer. */
export const tempFileSuffix = ".ams.tmp";

export interface ReplaceOptions {
  /** Defaults to the mode of the file being replaced. New folders for an owner-only file are made owner-only too. */
  readonly mode?: number;
  /** With only one writer, a fixed temporary name is safe, and a retry removes the file that a killed process left. */
  readonly isOnlyWriter?: boolean;
}

/** Writes a file atomically. Readers see the old content or the new, and the new survives a crash once this returns. */
export async function replaceFile(
  path: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
  { mode = statSync(path, { throwIfNoEntry: false })?.mode, isOnlyWriter }: ReplaceOptions = {},
): Promise<void> {
  // The asynchronous mkdir reports a full disk as a missing file.
  const firstNewFolder = mkdirSync(dirname(path), {
    recursive: true,
    mode: mode === ownerOnly.file ? ownerOnly.folder : undefined,
  });
  const tempFile = isOnlyWriter ? path + tempFileSuffix : `${path}.${crypto.randomUUID()}.tmp`;
  if (isOnlyWriter) rmSync(tempFile, { force: true });
  try {
    await writeFile(tempFile, content, { flag: "wx", flush: true, mode });
    await rename(tempFile, path);
  } catch (error) {
    await rm(tempFile, { force: true });
    throw error;
  }
  // Each new folder is an entry in its parent, so the parent must be flushed too.
  const folders = [dirname(path)];
  for (let folder = dirname(path); firstNewFolder && folder.length >= firstNewFolder.length; folder = dirname(folder)) {
    folders.push(dirname(folder));
  }
  await Promise.all(folders.map(syncFolder));
}

/**
 * Creates a file atomically, but it survives a power cut only after `flushFiles`. The caller must have made the folder,
 * and must be the file's only writer.
 */
export function createFileUnflushed(path: string, content: string, mode?: number): void {
  const tempFile = path + tempFileSuffix;
  if (lstatSync(tempFile, { throwIfNoEntry: false })) rmSync(tempFile);
  try {
    writeFileSync(tempFile, content, { flag: "wx", mode });
    renameSync(tempFile, path);
  } catch (error) {
    rmSync(tempFile, { force: true });
    throw error;
  }
}

/**
 * Flushes files under `root`, and their folders. Flushing many at once lets them share the file system's journal
 * writes.
 */
export async function flushFiles(root: string, paths: readonly string[]): Promise<void> {
  const folders = new Set(
    paths.flatMap((path) => path.split("/").map((_, depth, names) => join(root, ...names.slice(0, depth)))),
  );
  const entries = [...paths.map((path) => join(root, path)), ...(process.platform === "win32" ? [] : folders)];
  for (const batch of toBatches(entries, 64)) {
    await Promise.all(
      batch.filter(existsSync).map(async (entry) => {
        const descriptor = openSync(entry, process.platform === "win32" ? "r+" : "r");
        await promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
      }),
    );
  }
}

export function formatJsonFile(data: unknown): string {
  return `${JSON.stringify(data, null, 2)}\n`;
}

/**
 * Appends a line in a single write, so that lines from several processes never mix. If a full disk cuts the line short,
 * the partial line is removed. A new log is owner-only.
 */
export function appendLine(path: string, line: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: ownerOnly.folder });
  const bytes = Buffer.from(`${line}\n`);
  const descriptor = openSync(path, "a", ownerOnly.file);
  try {
    const { size } = fstatSync(descriptor);
    const written = writeSync(descriptor, bytes);
    if (written === bytes.length) return;
    if (fstatSync(descriptor).size === size + written) truncateSync(path, size);
    throw Object.assign(new Error(`ENOSPC: no space left on device, write '${path}'`), { code: "ENOSPC" });
  } finally {
    closeSync(descriptor);
  }
}

export async function syncFolder(folder: string): Promise<void> {
  // Windows cannot open a folder as a file.
  if (process.platform === "win32") return;
  const handle = await open(folder, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Removes the temporary files that a killed `replaceFile` left beside `path`. The caller must be the only writer. */
export async function removeTempFiles(path: string): Promise<void> {
  const names = await readdir(dirname(path)).catch(() => []);
  const tempFiles = names.filter((name) => name.startsWith(`${basename(path)}.`) && name.endsWith(".tmp"));
  await Promise.all(tempFiles.map((name) => rm(join(dirname(path), name), { force: true })));
}
