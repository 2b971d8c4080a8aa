import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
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
