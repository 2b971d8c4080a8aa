import { readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../platform/fs/paths.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { fingerprint } from "../platform/hash.ts";

/** With LF, as it is stored whichever line ends a team mate checks out; and as it is, if that differs. */
type Hashes = readonly [string, ...string[]];

export interface SeenFile {
  readonly hashes: Hashes;
  readonly modified: number;
  readonly created: number;
}

/** A larger file is known by its size, since a search waits while it is read. */
export const maxHashedBytes = 2 * 1024 * 1024;

export const hashLength = 10;

const seen = new StampedCache<SeenFile | undefined>(4096);

/** Undefined unless it is a file that can be read, inside the folder. */
export function hashFile(folder: string, path: string): SeenFile | undefined {
  // A cited path is composed, and Linux keeps a name that came from a Mac decomposed.
  const decomposed = path.normalize("NFD");
  return lookAtName(folder, path) ?? (decomposed === path ? undefined : lookAtName(folder, decomposed));
}

function lookAtName(folder: string, path: string): SeenFile | undefined {
  const absolute = join(folder, path);
  return seen.get(
    absolute,
    () => read(folder, absolute),
    () => [absolute],
  );
}

function read(folder: string, absolute: string): SeenFile | undefined {
  try {
    const stats = statSync(absolute, { throwIfNoEntry: false });
    if (!stats?.isFile() || !isWithin(folder, realpathSync.native(absolute))) return undefined;
    const hashes: Hashes = stats.size > maxHashedBytes ? [hashOfSize(stats.size)] : hashesOf(readFileSync(absolute));
    return { hashes, modified: stats.mtimeMs, created: stats.birthtimeMs };
  } catch {
    return undefined;
  }
}

export const hashOfSize = (size: number) => fingerprint(String(size)).slice(0, hashLength);

function hashesOf(bytes: Buffer): Hashes {
  if (!bytes.includes("\r\n")) return [hashOfContent(bytes)];
  return [
    hashOfContent(Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")),
    hashOfContent(bytes),
  ];
}

/** The start of git's id for it, so that a file can be held against any commit without reading that. */
export function hashOfContent(bytes: Buffer): string {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha1");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex").slice(0, hashLength);
}
