import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import type { Scope } from "../config/scope.ts";
import { messageOf, systemCodeOf } from "../platform/errors.ts";
import { listFolder, pathPrefixes } from "../platform/fs/paths.ts";
import { stampFromStats } from "../platform/fs/stamp.ts";
import { markdownExtension } from "../text/markdown/links.ts";
import { attachedPrefix, diskPathOf, locateFile, sharedFolder, type Tier, userMemoryFolder } from "./layout.ts";

export interface FoundFile {
  /** The path relative to the repository, with `/` as its separator. */
  readonly path: string;
  readonly bytes: number;
  readonly stamp: string;
}

export interface FileProblem {
  readonly path: string;
  readonly reason: string;
}

/** The filter accepts a path that is one of `paths`, lies inside one, or is a folder above one. */
function createPathFilter(paths: readonly string[]): (path: string) => boolean {
  const roots = new Set(paths);
  const ancestors = new Set(paths.flatMap(pathPrefixes));
  return (path) => ancestors.has(path) || pathPrefixes(path).some((prefix) => roots.has(prefix));
}

/**
 * Lists the Markdown files of these tiers that the user searches, optionally only `within` some files and folders.
 * No file is read.
 */
export function walkMemory(
  scope: Scope,
  tiers: readonly Tier[],
  within?: readonly string[],
): { files: FoundFile[]; skipped: FileProblem[] } {
  const isWanted = within && createPathFilter(within);
  const files: FoundFile[] = [];
  const skipped: FileProblem[] = [];
  const { user, policy, attached } = scope;
  const absolute = (path: string) => diskPathOf(scope, path);
  const disabledFolder = policy.file?.shared?.enabled === false ? sharedFolder : undefined;

  function visit(entry: Dirent, path: string): void {
    if (isMisplacedInUsers(entry, path)) {
      skipped.push({ path, reason: "users/ is kept for each user's memory folder; move it to be searched" });
    } else if (entry.isDirectory()) {
      const location = locateFile(`${path}/`, user);
      if (location && tiers.includes(location.tier) && path !== disabledFolder) walkFolder(`${path}/`);
    } else if (entry.isSymbolicLink()) {
      // A link in a synced repository could lead anywhere on this machine, or in a circle.
      const mayHideNotes =
        markdownExtension.test(path) || statSync(absolute(path), { throwIfNoEntry: false })?.isDirectory();
      if (mayHideNotes && locateFile(path, user)) skipped.push({ path, reason: "symbolic links are not followed" });
    } else if (markdownExtension.test(path) && locateFile(path, user)) {
      const stats = statSync(absolute(path));
      if (stats.isFile()) files.push({ path, bytes: stats.size, stamp: stampFromStats(stats) });
      else skipped.push({ path, reason: "not a regular file" });
    }
  }

  function isMisplacedInUsers(entry: Dirent, path: string): boolean {
    if (path !== `users/${entry.name}` || entry.name === user) return false;
    return entry.isDirectory() ? !existsSync(absolute(userMemoryFolder(entry.name))) : markdownExtension.test(path);
  }

  function walkFolder(folder: string): void {
    for (const entry of readdirSync(absolute(folder), { withFileTypes: true })) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      const path = folder + entry.name;
      if (isWanted && !isWanted(path)) continue;
      try {
        visit(entry, path);
      } catch (error) {
        if (path.includes("\uFFFD")) skipped.push({ path, reason: "its name is not UTF-8; rename it" });
        else if (systemCodeOf(error) !== "ENOENT") skipped.push({ path, reason: describeReadError(error) });
      }
    }
  }

  walkFolder("");
  for (const { name, root } of attached) {
    if (existsSync(root)) walkFolder(attachedPrefix(name));
    else skipped.push({ path: root, reason: `the attached repository ${name} is missing` });
  }
  return { files, skipped };
}

/** Lists up to ten other users who have something in their folder. */
export function listOtherUsers({ repository: { root }, user }: Scope): string[] {
  return listFolder(`${root}/users`)
    .filter((name) => name !== user && listFolder(`${root}/${userMemoryFolder(name)}`).length > 0)
    .slice(0, 10);
}

export function describeReadError(error: unknown): string {
  const code = systemCodeOf(error);
  if (code === "ELOOP") return "a symbolic link that leads in a circle";
  return code === "EACCES" || code === "EPERM" ? "permission denied" : messageOf(error);
}
