import type { Stats } from "node:fs";

/** Changes whenever the file does. It has ctime because a copy or an editor may keep mtime. */
export function stampOf({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs}`;
}
