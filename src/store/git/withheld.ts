import { join } from "node:path";
import { readFileIfExists } from "../../config/files/json-file.ts";
import { resolveGitCommonDir } from "../../config/projects/checkout.ts";
import { replaceFile } from "../../platform/fs/durable.ts";
import { userMemoryFolder } from "../layout.ts";

// A withheld file stays on disk and out of the branch. The list of them is a block in git's own `info/exclude`,
// so it is never synced, and a `git add` by hand respects it.

/**
 * These paths hold prompts, queries, local paths or unapproved text. Decisions hold only hashes and approved text.
 */
const recordPaths = [
  "sessions/",
  "proposals/candidates/",
  "proposals/candidates.json",
  "handoffs/",
  "usage/",
  "feedback/",
  "skill-profiles/",
  "history/",
];

export const recordPathsOf = (user: string) => recordPaths.map((path) => `${userMemoryFolder(user)}/${path}`);

export const userOfPath = (path: string) => /^users\/([^/]+)\/memory\//.exec(path)?.[1];

/** Each of `paths` is a file, or a folder that ends in `/`. */
export const isUnderAny = (paths: readonly string[], file: string) =>
  paths.some((path) => (path.endsWith("/") ? file.startsWith(path) : file === path));

export function isRecordFile(path: string): boolean {
  const owner = userOfPath(path);
  return owner !== undefined && isUnderAny(recordPathsOf(owner), path);
}

const blockStart = "# AMS: kept from the remote. Each sync rewrites these lines.\n";
const blockEnd = "# AMS: end\n";
const excludeBlock = new RegExp(`^${blockStart}(.*?)^${blockEnd}`, "ms");

const excludeFileOf = (root: string) => join(resolveGitCommonDir(root), "info", "exclude");
const readExcludes = (root: string) => String(readFileIfExists(excludeFileOf(root)) ?? "");

export const hasWithheldList = (root: string) => excludeBlock.test(readExcludes(root));

export function readWithheld(root: string): string[] {
  return excludeBlock.exec(readExcludes(root))?.[1]?.match(/(?<=^\/)[^*\n]+/gm) ?? [];
}

export const withholdsRecordsOf = (root: string, user: string) =>
  readWithheld(root).includes(`${userMemoryFolder(user)}/sessions/`);

/** Returns whether the list changed. */
export async function writeWithheld(root: string, paths: readonly string[]): Promise<boolean> {
  // `.gitignore` outranks this file and may re-include the History folder, but not its contents, so those are listed.
  const lines = paths.map((path) => `/${path}${path.endsWith("/history/") ? "*" : ""}\n`);
  const before = readExcludes(root);
  const after = `${before.replace(excludeBlock, "").replace(/(?<=[^\n])$/, "\n")}${blockStart}${lines.join("")}${blockEnd}`;
  if (after !== before) await replaceFile(excludeFileOf(root), after);
  return after !== before;
}
