import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

// Searched for, because this file runs from src/ in tests and from a bundle in dist/.
function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, "package.json")) || dirname(folder) === folder;
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

const packageRoot = findPackageRoot(dirname(fileURLToPath(import.meta.url)));

/** A file that ships with AMS. */
export function packagePath(...segments: string[]): string {
  return join(packageRoot, ...segments);
}

export function packageInfo(): { version: string; optionalDependencies: Record<string, string> } {
  return JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
}

/** A path as a person writes it, `~` included, made absolute. */
export function absolutePath(path: string, base: string = process.cwd()): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}

/** With every link followed, as far as the path exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/** The names in a folder, sorted; none if it is missing or is a file. */
export function listFolder(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder).sort() : [];
}

/** The folder and those above it, nearest first. */
export function selfAndAncestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...selfAndAncestors(dirname(folder))];
}

/** `a`, `a/b` and `a/b/c.md`, for the last. */
export function pathPrefixes(path: string): string[] {
  return path.split("/").map((_, index, names) => names.slice(0, index + 1).join("/"));
}

/** A folder is within itself. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(realPath(folder), realPath(path));
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The fix for a file that a person has to correct. */
export function editCommand(path: string): string {
  return `$EDITOR ${quoteForShell(path)}`;
}

/** For a path or a URL in a command that the user will paste. */
export function quoteForShell(word: string): string {
  return /^[\p{L}\p{N}_@:/.-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
