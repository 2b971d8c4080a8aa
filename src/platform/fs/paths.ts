import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

// The root is searched for, because this file runs from src/ in tests and from a bundle in dist/.
function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, "package.json")) || dirname(folder) === folder;
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

const packageRoot = findPackageRoot(dirname(fileURLToPath(import.meta.url)));

/** The path of a file that ships with AMS. */
export function packagePath(...segments: string[]): string {
  return join(packageRoot, ...segments);
}

export function packageInfo(): { version: string; optionalDependencies: Record<string, string> } {
  return JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
}

/** Makes a path absolute, expanding a leading `~`. */
export function absolutePath(path: string, base: string = process.cwd()): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}

/** Resolves every symbolic link in the part of the path that exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/** Lists the names in a folder, sorted. The list is empty if the folder is missing or is a file. */
export function listFolder(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder).sort() : [];
}

/** The folder and every folder above it, nearest first. */
export function selfAndAncestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...selfAndAncestors(dirname(folder))];
}

/** For `a/b/c.md`, returns `a`, `a/b` and `a/b/c.md`. */
export function pathPrefixes(path: string): string[] {
  return path.split("/").map((_, index, names) => names.slice(0, index + 1).join("/"));
}

/** Whether `path` is `folder` itself or lies inside it, after resolving links. */
export function isWithin(folder: string, path: string): boolean {
  const relativePath = relative(realPath(folder), realPath(path));
  return relativePath.split(sep)[0] !== ".." && !isAbsolute(relativePath);
}

/** The command to suggest when a person has to correct a file by hand. */
export function editCommand(path: string): string {
  return `$EDITOR ${quoteForShell(path)}`;
}

/** Quotes a path or a URL for a command that the user will paste into a shell. */
export function quoteForShell(word: string): string {
  return /^[\p{L}\p{N}_@:/.-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The file that was named, or `defaultName` in it if it is a folder or ends as one. */
export function resolveOutputFile(input: string, defaultName: string): string {
  const path = absolutePath(input);
  const isFolder = /[/\\]$/.test(input) || statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? join(path, defaultName) : path;
}
