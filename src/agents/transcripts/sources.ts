import { type Dirent, readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { sum } from "es-toolkit";
import { systemCodeOf } from "../../platform/errors.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import { describeReadError } from "../../store/walk.ts";
import type { TranscriptSource } from "./reader.ts";

export type OnSkippedPath = (path: string, reason: string) => void;

const isAbsent = (error: unknown) => /^(ENOENT|ENOTDIR)$/.test(systemCodeOf(error));

/** The files whose names match, in order, in `folder` and up to `depth` folders below it. A missing folder has none. */
export function findFiles(folder: string, name: RegExp, depth: number, skip: OnSkippedPath): string[] {
  let entries: Dirent[];
  try {
    entries = readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (!isAbsent(error)) skip(folder, describeReadError(error));
    return [];
  }
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory() && name.test(entry.name)) return path;
    // The depth also ends a circle of links.
    return depth > 0 && (entry.isDirectory() || entry.isSymbolicLink()) ? findFiles(path, name, depth - 1, skip) : [];
  });
}

/** A list of one, or of none if it is gone, empty or no regular file. `companions` are what else its stamp must follow. */
export function statSource(
  { agent, format, path }: Pick<TranscriptSource, "agent" | "format" | "path">,
  skip: OnSkippedPath,
  companions: readonly string[] = [],
): TranscriptSource[] {
  try {
    const own = statSync(path);
    if (!own.isFile()) throw new Error("not a regular file");
    // SQLite leaves an empty log beside a database that was only read.
    const others = companions
      .flatMap((one) => statSync(one, { throwIfNoEntry: false }) ?? [])
      .filter((stats) => stats.size > 0 || stats.isDirectory());
    if (own.size === 0 && others.length === 0) return [];
    const all: Stats[] = [own, ...others];
    const modifiedMs = Math.floor(Math.max(...all.map(({ mtimeMs }) => mtimeMs)));
    const stamp = [stampFromStats(own), ...others.map(({ size, mtimeMs }) => `${size} ${mtimeMs}`)].join();
    return [{ agent, format, path, stamp, bytes: sum(all.map(({ size }) => size)), modifiedMs }];
  } catch (error) {
    if (!isAbsent(error)) skip(path, describeReadError(error));
    return [];
  }
}
