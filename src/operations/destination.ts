import { statSync } from "node:fs";
import { join } from "node:path";
import { absolutePath } from "../platform/fs/paths.ts";

/** The file that was named, or `usualName` in it if it is a folder or ends as one. */
export function destinationOf(written: string, usualName: string): string {
  const path = absolutePath(written);
  const isFolder = /[/\\]$/.test(written) || statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? join(path, usualName) : path;
}
