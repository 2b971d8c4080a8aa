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

/** Of the draft of a file that has one writer. */
export const tempFileSuffix = ".ams.tmp";

export interface ReplaceOptions {
  /** By default, that of the file which is replaced. The folders that an owner-only file needs are made owner-only too. */
  readonly mode?: number;
  /** The caller is the file's only writer, so one draft name will do, and a retry clears what a kill left. */
  readonly isOnlyWriter?: boolean;
}

/** Readers see the old content or the new, and the new survives a crash once this returns. */
export async function replaceFile(
  path: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
  { mode = statSync(path, { throwIfNoEntry: false })?.mode, isOnlyWriter }: ReplaceOptions = {},
): Promise<void> {
  // The asynchronous mkdir reports a full disk as a missing file.
  const firstMade = mkdirSync(dirname(path), {
    recursive: true,
    mode: mode === ownerOnly.file ? ownerOnly.folder : undefined,
  });
  const draft = isOnlyWriter ? path + tempFileSuffix : `${path}.${crypto.randomUUID()}.tmp`;
  if (isOnlyWriter) rmSync(draft, { force: true });
  try {
    await writeFile(draft, content, { flag: "wx", flush: true, mode });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  // A new folder is itself an entry in its parent.
  const folders = [dirname(path)];
  for (let folder = dirname(path); firstMade && folder.length >= firstMade.length; folder = dirname(folder)) {
    folders.push(dirname(folder));
  }
  await Promise.all(folders.map(syncFolder));
}

/** A new file, whole or absent, which survives a power cut only after `flushFiles`. The caller has made its folder, and is its only writer. */
export function createFileUnflushed(path: string, content: string, mode?: number): void {
  const draft = path + tempFileSuffix;
  if (lstatSync(draft, { throwIfNoEntry: false })) rmSync(draft);
  try {
    writeFileSync(draft, content, { flag: "wx", mode });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Flushes files under `root` and their folders. Together they share the journal's writes, which each would wait for alone. */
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

/** One write, so that lines from several processes never mix. What a full disk cuts short is taken back. A new log is owner-only. */
export function appendLine(path: string, line: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: ownerOnly.folder });
  const [bytes, descriptor] = [Buffer.from(`${line}\n`), openSync(path, "a", ownerOnly.file)];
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
  if (process.platform === "win32") return; // Windows cannot open a folder as a file
  const handle = await open(folder, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Clears what a killed `replaceFile` left beside `path`. The caller must be its only writer. */
export async function removeTempFiles(path: string): Promise<void> {
  const names = await readdir(dirname(path)).catch(() => []);
  const drafts = names.filter((name) => name.startsWith(`${basename(path)}.`) && name.endsWith(".tmp"));
  await Promise.all(drafts.map((name) => rm(join(dirname(path), name), { force: true })));
}
