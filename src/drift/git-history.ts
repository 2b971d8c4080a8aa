// Asks the project's own git about cited files, and never writes to it. Paths are relative to the checkout's folder.

import { join, posix } from "node:path";
import { uniq } from "es-toolkit";
import { type Checkout, resolveGitDir } from "../config/projects/checkout.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { queryGit, queryGitWithInput } from "../platform/git.ts";
import { hashFile, hashLength, hashOfSize, maxHashedBytes } from "./file-hash.ts";

const maxRenames = 10;
const maxUntrackedFiles = 200;
const maxCommits = 20_000;

const gitOptions = (folder: string) => ["-C", folder, "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"];
const runGit = (folder: string, ...args: string[]) => queryGit(...gitOptions(folder), ...args) ?? "";
const splitFields = (output: string) => output.split("\0").filter(Boolean);

interface CommitLog {
  /** The newest commit is first. */
  readonly commits: readonly { second: number; rev: string }[];
  /** The hashes that have been looked up so far, by `rev:./path`. */
  readonly hashes: Map<string, string | undefined>;
}

const commitLogs = new StampedCache<CommitLog>(16);

function loadCommitLog({ folder, git }: Checkout): CommitLog {
  function read(): CommitLog {
    const output = runGit(
      folder,
      "rev-list",
      "--first-parent",
      "--timestamp",
      `--max-count=${maxCommits}`,
      "HEAD",
      "--",
    );
    const commits = Array.from(output.matchAll(/(\d+) (\w+)/g), ([, second, rev = ""]) => ({
      second: Number(second),
      rev,
    }));
    return { commits, hashes: new Map() };
  }
  const listWatchedFiles = () => git && ["index", "logs/HEAD"].map((name) => join(resolveGitDir(git.root), name));
  return commitLogs.get(folder, read, listWatchedFiles);
}

/**
 * Returns the hash that each file had in the last commit before `asOf`. It runs git twice at most, for any number of
 * files.
 */
export function readHashesAt(
  checkout: Checkout,
  files: readonly { path: string; asOf: number }[],
): (string | undefined)[] {
  const { commits, hashes } = loadCommitLog(checkout);
  // A commit's time is in whole seconds, so a commit of the same second may have come later. It is the second choice.
  const objectsOfFiles = files.map(({ path, asOf }) =>
    [1, 0].flatMap((secondsEarlier) => {
      const commit = commits.find(({ second }) => second <= asOf / 1000 - secondsEarlier);
      return commit ? `${commit.rev}:./${path}` : [];
    }),
  );

  const uncached = uniq(objectsOfFiles.flat()).filter((object) => !hashes.has(object));
  const output =
    uncached.length > 0 &&
    queryGitWithInput(`${uncached.join("\n")}\n`, ...gitOptions(checkout.folder), "cat-file", "--batch-check");
  for (const [index, line] of (output ? output.split("\n") : []).entries())
    hashes.set(uncached[index] ?? "", parseBlobHash(line));

  return objectsOfFiles.map((objects) => objects.map((object) => hashes.get(object)).find(Boolean));
}

function parseBlobHash(line: string): string | undefined {
  const [, id, size] = /^(\w{40}) blob (\d+)$/.exec(line) ?? [];
  return Number(size) > maxHashedBytes ? hashOfSize(Number(size)) : id?.slice(0, hashLength);
}

/**
 * Returns where a missing file is now. It follows committed and staged renames, and recognises a plain `mv` by the
 * hash.
 */
export function followRenames(folder: string, path: string, hash: string | undefined): string | undefined {
  const uncommitted = parseRenames(
    runGit(folder, "diff-index", "-M", "-z", "--name-status", "--relative", "HEAD", "--"),
  );
  let current = path;
  for (let step = 0; step < maxRenames; step++) {
    const next = uncommitted.get(current) ?? findCommittedRename(folder, current);
    if (next === undefined) break;
    if (hashFile(folder, next)) return next;
    current = next;
  }
  return splitFields(runGit(folder, "ls-files", "-z", "--others", "--exclude-standard"))
    .filter((untracked) => posix.extname(untracked) === posix.extname(current))
    .slice(0, maxUntrackedFiles)
    .find((untracked) => hash && hashFile(folder, untracked)?.hashes.includes(hash));
}

function findCommittedRename(folder: string, path: string): string | undefined {
  const rev = runGit(folder, "rev-list", "-1", "HEAD", "--", path);
  if (!rev) return undefined;
  const changes = runGit(folder, "diff-tree", "-r", "-M", "-z", "--name-status", "--no-commit-id", "--relative", rev);
  return parseRenames(changes).get(path);
}

/** Maps old paths to new ones. In `--name-status` output, a rename has three fields and any other change has two. */
function parseRenames(output: string): Map<string, string> {
  const fields = splitFields(output);
  const renames = new Map<string, string>();
  for (let index = 0; index < fields.length; ) {
    const isRename = fields[index]?.startsWith("R");
    if (isRename) renames.set(fields[index + 1] ?? "", fields[index + 2] ?? "");
    index += isRename ? 3 : 2;
  }
  return renames;
}
