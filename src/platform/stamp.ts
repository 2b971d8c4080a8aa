import { existsSync, type Stats, statSync } from "node:fs";

/** Changes whenever the file does. It has ctime because a copy or an editor may keep mtime. */
export function stampOf({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

/** Undefined if there is no such file. */
export function stampAt(path: string): string | undefined {
  const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return stats && stampOf(stats);
}
