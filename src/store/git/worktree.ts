import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { systemCodeOf } from "../../platform/errors.ts";
import { replaceFile, tempFileSuffix } from "../../platform/fs/durable.ts";
import { Git } from "../../platform/git.ts";
import { randomId } from "../../platform/hash.ts";
import { decodeForScanning, decodeText } from "../../text/encoding.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import { toPlainText } from "../../text/plain-text.ts";
import { type AllowList, describeSecrets, redact } from "../../text/secrets/scan.ts";
import { screen, screenFile } from "../../text/secrets/screen.ts";
import { maxFileMegabytes, reservedFolders } from "../layout.ts";
import type { MemoryStore } from "../memory-store.ts";
import type { FileProblem } from "../walk.ts";
import { isUnderAny, readWithheld } from "./withheld.ts";

/** A changed file that must not be committed, such as one with a secret. */
export interface BlockedFile extends FileProblem {
  readonly isStaged: boolean;
}

export const unreadableReason = "cannot be read";

/** How the files differ from the last commit. */
export interface Worktree {
  /** Undefined on a detached HEAD. */
  readonly branch: string | undefined;
  readonly hasCommit: boolean;
  /** The paths that a commit would include. */
  readonly committable: readonly string[];
  /** The paths that were deleted, whatever has taken their place. */
  readonly deleted: ReadonlySet<string>;
  /** The files that a commit must leave out. */
  readonly blocked: readonly BlockedFile[];
  /** The temporary files that a write has not yet renamed into place. */
  readonly tempFiles: readonly string[];
  /** A git command that was run by hand has left conflict markers. */
  readonly hasUnmerged: boolean;
}

export async function readWorktree(git: Git, allowed: AllowList): Promise<Worktree> {
  const [heading = "", ...listed] = await git.list([
    "status",
    "--porcelain",
    "-z",
    "--branch",
    "--untracked-files=all",
    "--no-renames",
    "--ignored=matching",
  ]);
  const withheld = readWithheld(git.root);
  const entries = listed.filter((entry) => !(/^(\?\?|!!)/.test(entry) && isUnderAny(withheld, entry.slice(3))));
  const [, unborn, branch] = /^## (No commits yet on )?(?!HEAD \()(.+?)(?:\.{3}|$)/.exec(heading) ?? [];
  const changes = entries.flatMap((entry) => {
    const path = entry.slice(3);
    if (entry.startsWith("!!"))
      return isNoteOrNoteFolder(path) ? { path, isStaged: false, reason: "is ignored by git" } : [];
    const redactedPath = redact(path, allowed).text;
    const reason =
      redactedPath === path ? whyBlocked(join(git.root, path), allowed) : "has what looks like a secret in its name";
    return { path, isStaged: /^[AM]/.test(entry), reason };
  });
  // A file that `git rm --cached` left on disk is listed twice.
  const untracked = new Set(entries.flatMap((entry) => (/^(\?\?|!!)/.test(entry) ? entry.slice(3) : [])));
  return {
    branch,
    hasCommit: !unborn,
    committable: changes.flatMap(({ path, reason }) => (reason ? [] : path)),
    deleted: new Set(
      entries.flatMap((entry) => (/^(D |.D)/.test(entry) ? entry.slice(3) : [])).filter((path) => !untracked.has(path)),
    ),
    blocked: changes.flatMap(({ reason, ...change }) => (reason ? { ...change, reason } : [])),
    tempFiles: entries.flatMap((entry) =>
      entry.startsWith("!!") && entry.endsWith(tempFileSuffix) ? entry.slice(3) : [],
    ),
    hasUnmerged: entries.some((entry) => /^(U.|.U|AA|DD)/.test(entry)),
  };
}

/** Whether the path is a note or a folder inside a memory folder, which a person would expect to be synced. */
function isNoteOrNoteFolder(path: string): boolean {
  const [, inner] = /^(?:users\/[^/]+|shared)\/memory\/(.*)$/s.exec(path) ?? [];
  if (inner === undefined || /(^|\/)(\.|node_modules\/)/.test(inner) || reservedFolders.has(inner.split("/")[0] ?? ""))
    return false;
  return path.endsWith("/") || markdownExtension.test(path);
}

/** Says why the file at this absolute path must not be committed, or returns undefined if it may be. */
export function whyBlocked(path: string, allowed: AllowList): string | undefined {
  // `lstat` alone would throw where a file has taken the place of a folder above it.
  const stats = existsSync(path) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  if (stats?.isDirectory() && existsSync(join(path, ".git"))) return "is a git repository of its own";
  if (!stats?.isFile()) return undefined;
  if (stats.size > maxFileMegabytes * 1024 * 1024) return `is larger than the limit of ${maxFileMegabytes} MB`;
  try {
    const found = findSecretsInFile(readFileSync(path), allowed, /\.jsonl?$/.test(path));
    return found.length > 0 ? describeSecrets(found) : undefined;
  } catch (error) {
    return `${unreadableReason} (${systemCodeOf(error)})`;
  }
}

export function findSecretsInFile(bytes: Buffer, allowed: AllowList, isJson = false): string[] {
  const findings = decodeForScanning(bytes).map((text) => {
    if (!isJson) return screenFile(toPlainText(text), allowed).found;
    // JSON strings were checked before they were escaped, and the escapes must not change the result.
    const unescaped = text.replaceAll("\\n", "\n").replaceAll("\\t", " ");
    return redact(toPlainText(unescaped), allowed).found;
  });
  return findings.find((found) => found.length > 0) ?? [];
}

/** Returns the files whose present bytes are in no commit. */
export async function filterUncommitted(store: MemoryStore, files: readonly string[]): Promise<string[]> {
  const git = new Git(store.root);
  if (!git.exists) return [...files];
  const status = [
    "status",
    "--porcelain",
    "-z",
    "--branch",
    "--ignored",
    "--untracked-files=all",
    "--no-renames",
    "--",
  ];
  const { ok, text } = await git.tryRun([...status, ...(files.length < 50 ? files : [])]);
  const differing = new Set(text.split("\0").map((entry) => entry.slice(3)));
  return files.filter((file) => !ok || differing.has(file));
}

/**
 * Before text is replaced, saves under AMS_HOME a redacted copy of each file that git does not have. The caller
 * holds the `files` lock.
 */
export async function backUpUncommitted(store: MemoryStore, files: readonly string[]): Promise<void> {
  const existing = files.filter((file) => store.has(file));
  const backupName = `${new Date().toISOString().replaceAll(":", "")}-${randomId(4)}`;
  for (const file of existing.length > 0 ? await filterUncommitted(store, existing) : []) {
    const copy = join(store.home, "backups", "replaced", store.scope.repository.name, backupName, file);
    await replaceFile(copy, toSafeCopy(store.read(file) ?? Buffer.alloc(0), store.scope.allowedSecrets));
  }
}

function toSafeCopy(bytes: Buffer, allowed: AllowList): Buffer | string {
  const { text, warning } = decodeText(bytes);
  // The encoding of a file that is not UTF-8 is a guess, so its bytes are kept unless something must be redacted.
  if (warning && findSecretsInFile(bytes, allowed).length === 0) return bytes;
  return screen(text, allowed).text;
}
