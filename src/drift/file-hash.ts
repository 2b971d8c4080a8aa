import { readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../platform/fs/paths.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { fingerprint } from "../platform/hash.ts";

/**
 * The first hash is of the content with LF line ends. That is the one to store, so that it holds whichever line ends a
 * teammate checks out. A file with CRLF also has the hash of its bytes as they are.
 */
type Hashes = readonly [string, ...string[]];

export interface HashedFile {
  readonly hashes: Hashes;
  readonly modifiedAt: number;
  readonly createdAt: number;
}

/** A larger file is identified by its size alone, because a search waits while a file is read. */
export const maxHashedBytes = 2 * 1024 * 1024;

export const hashLength = 10;

const cache = new StampedCache<HashedFile | undefined>(4096);

/** Returns undefined unless `path` is a readable file inside `folder`. */
export function hashFile(folder: string, path: string): HashedFile | undefined {
  // A cited path is in composed Unicode, but on Linux a name that came from a Mac stays decomposed.
  const decomposed = path.normalize("NFD");
  return hashCached(folder, path) ?? (decomposed === path ? undefined : hashCached(folder, decomposed));
}

function hashCached(folder: string, path: string): HashedFile | undefined {
  const absolutePath = join(folder, path);
  return cache.get(
    absolutePath,
    () => readAndHash(folder, absolutePath),
    () => [absolutePath],
  );
}

function readAndHash(folder: string, absolutePath: string): HashedFile | undefined {
  try {
    const stats = statSync(absolutePath, { throwIfNoEntry: false });
    if (!stats?.isFile() || !isWithin(folder, realpathSync.native(absolutePath))) return undefined;
    const hashes: Hashes =
      stats.size > maxHashedBytes ? [hashOfSize(stats.size)] : hashesOf(readFileSync(absolutePath));
    return { hashes, modifiedAt: stats.mtimeMs, createdAt: stats.birthtimeMs };
  } catch {
    return undefined;
  }
}

function hashesOf(bytes: Buffer): Hashes {
  if (!bytes.includes("\r\n")) return [hashOfContent(bytes)];
  const withLf = Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  return [hashOfContent(withLf), hashOfContent(bytes)];
}

export function hashOfSize(size: number): string {
  return fingerprint(String(size)).slice(0, hashLength);
}

/**
 * The hash is the start of git's blob id, so a file can be compared with any commit without reading the old content.
 */
export function hashOfContent(bytes: Buffer): string {
  const sha1 = process.getBuiltinModule("node:crypto").createHash("sha1");
  return sha1.update(`blob ${bytes.length}\0`).update(bytes).digest("hex").slice(0, hashLength);
}
