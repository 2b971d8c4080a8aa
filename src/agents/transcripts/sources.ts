// Helpers for `TranscriptReader.listSources`.
import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { sum } from "es-toolkit";
import { systemCodeOf } from "../../platform/errors.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import { describeReadError } from "../../store/walk.ts";
import type { OnSkippedPath, TranscriptSource } from "./reader.ts";

type SourceIdentity = Pick<TranscriptSource, "agent" | "format" | "path">;

const isMissing = (error: unknown) => /^(ENOENT|ENOTDIR)$/.test(systemCodeOf(error));

/** Lists the files whose names match, in `folder` and up to `maxDepth` folders below it. A missing folder has none. */
export function findFiles(folder: string, name: RegExp, maxDepth: number, onSkip?: OnSkippedPath): string[] {
  let entries: Dirent[];
  try {
    entries = readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (!isMissing(error)) onSkip?.(folder, describeReadError(error));
    return [];
  }
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory() && name.test(entry.name)) return path;
    // The limit on depth also ends a loop of links.
    const mayBeFolder = entry.isDirectory() || entry.isSymbolicLink();
    return maxDepth > 0 && mayBeFolder ? findFiles(path, name, maxDepth - 1, onSkip) : [];
  });
}

/**
 * Returns a list with the one source, or an empty list if the file is missing, empty or not a regular file.
 * The stamp also changes with `companionPaths`.
 */
export function statSource(
  { agent, format, path }: SourceIdentity,
  onSkip: OnSkippedPath,
  companionPaths: readonly string[] = [],
): TranscriptSource[] {
  try {
    const main = statSync(path);
    if (!main.isFile()) throw new Error("not a regular file");
    // An empty companion is ignored, since SQLite leaves an empty log beside a database that was only read.
    const companions = companionPaths
      .flatMap((companion) => statSync(companion, { throwIfNoEntry: false }) ?? [])
      .filter((stats) => stats.size > 0 || stats.isDirectory());
    if (main.size === 0 && companions.length === 0) return [];
    const allStats = [main, ...companions];
    const stamp = [stampFromStats(main), ...companions.map(({ size, mtimeMs }) => `${size} ${mtimeMs}`)].join();
    const bytes = sum(allStats.map(({ size }) => size));
    const modifiedMs = Math.floor(Math.max(...allStats.map(({ mtimeMs }) => mtimeMs)));
    return [{ agent, format, path, stamp, bytes, modifiedMs }];
  } catch (error) {
    if (!isMissing(error)) onSkip(path, describeReadError(error));
    return [];
  }
}

/** Like `statSource`, for an SQLite database, whose newest rows may be only in its write-ahead log. */
export function statDatabase(identity: SourceIdentity, onSkip: OnSkippedPath): TranscriptSource[] {
  return statSource(identity, onSkip, [`${identity.path}-wal`]);
}
