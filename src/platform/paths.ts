import { statSync } from "node:fs";
import { join } from "node:path";
import { absolutePath } from "./fs/paths.ts";

/** The file that was named, or `defaultName` in it if it is a folder or ends as one. */
export function resolveOutputFile(input: string, defaultName: string): string {
  const path = absolutePath(input);
  const isFolder = /[/\\]$/.test(input) || statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? join(path, defaultName) : path;
}
