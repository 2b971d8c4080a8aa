import { appendFileSync, mkdirSync, rmSync, statSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

export interface ReplaceOptions {
  /** By default, that of the file which is replaced. */
  readonly mode?: number;
  /** The caller is the file's only writer, so one draft name will do, and a retry clears what a kill left. */
  readonly alone?: boolean;
}

/** Readers see the old content or the new, and the new survives a crash once this returns. */
export async function replaceFile(
  path: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
  { mode = statSync(path, { throwIfNoEntry: false })?.mode, alone }: ReplaceOptions = {},
): Promise<void> {
  const firstMade = await mkdir(dirname(path), { recursive: true });
  const draft = `${path}.${alone ? "ams" : crypto.randomUUID()}.tmp`;
  if (alone) rmSync(draft, { force: true });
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

export function toJsonFile(data: unknown): string {
  return `${JSON.stringify(data, null, 2)}\n`;
}

/** One write, so that lines from several processes never mix. */
export function appendLine(path: string, line: string): void {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${line}\n`);
}

async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return; // Windows cannot open a folder as a file
  const handle = await open(folder, "r");
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Clears what a killed `replaceFile` left beside `path`. The caller must be its only writer. */
export async function removeDrafts(path: string): Promise<void> {
  const names = await readdir(dirname(path)).catch(() => []);
  const drafts = names.filter((name) => name.startsWith(`${basename(path)}.`) && name.endsWith(".tmp"));
  await Promise.all(drafts.map((name) => rm(join(dirname(path), name), { force: true })));
}
