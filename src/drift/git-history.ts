import { join, posix } from "node:path";
import { uniq } from "es-toolkit";
import { type Checkout, resolveGitDir } from "../config/projects/checkout.ts";
import { StampedCache } from "../platform/fs/stamp.ts";
import { queryGit, queryGitWithInput } from "../platform/git.ts";
import { hashFile, hashLength, hashOfSize, maxHashedBytes } from "./file-hash.ts";

// Questions for the project's own git, which is only read. Paths are from `folder`.

const [maxRenames, maxUntracked, maxCommits] = [10, 200, 20_000];

const gitIn = (folder: string) => ["-C", folder, "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"];
const ask = (folder: string, ...args: string[]) => queryGit(...gitIn(folder), ...args) ?? "";
const fieldsOf = (listing: string) => listing.split("\0").filter(Boolean);

interface Timeline {
  /** The newest first. */
  readonly commits: readonly { second: number; rev: string }[];
  /** By `rev:./path`, for those that have been asked for. */
  readonly hashes: Map<string, string | undefined>;
}

const timelines = new StampedCache<Timeline>(16);

function timelineOf({ folder, git }: Checkout): Timeline {
  const read = () => ({
    commits: Array.from(
      ask(folder, "rev-list", "--first-parent", "--timestamp", `--max-count=${maxCommits}`, "HEAD", "--").matchAll(
        /(\d+) (\w+)/g,
      ),
      ([, second, rev = ""]) => ({ second: Number(second), rev }),
    ),
    hashes: new Map(),
  });
  return timelines.get(
    folder,
    read,
    () => git && ["index", "logs/HEAD"].map((name) => join(resolveGitDir(git.root), name)),
  );
}

/** The hash that each file had in the last commit before its time. However many there are, git is run twice at most. */
export function hashesAt(checkout: Checkout, files: readonly { path: string; asOf: number }[]): (string | undefined)[] {
  const { commits, hashes } = timelineOf(checkout);
  // A commit's time is in whole seconds, so one of the same second may well have come after.
  const versions = files.map(({ path, asOf }) =>
    [1, 0].flatMap((back) => {
      const commit = commits.find(({ second }) => second <= asOf / 1000 - back);
      return commit ? `${commit.rev}:./${path}` : [];
    }),
  );
  const open = uniq(versions.flat()).filter((name) => !hashes.has(name));
  const listing =
    open.length > 0 &&
    queryGitWithInput(`${open.join("\n")}\n`, ...gitIn(checkout.folder), "cat-file", "--batch-check");
  for (const [index, line] of (listing ? listing.split("\n") : []).entries()) {
    const [, id, size] = /^(\w{40}) blob (\d+)$/.exec(line) ?? [];
    hashes.set(open[index] ?? "", Number(size) > maxHashedBytes ? hashOfSize(Number(size)) : id?.slice(0, hashLength));
  }
  return versions.map((names) => names.map((name) => hashes.get(name)).find(Boolean));
}

/** Where a missing file is now, through any renames: committed, staged, or made with a plain `mv`. */
export function whereItWent(folder: string, path: string, hash: string | undefined): string | undefined {
  const uncommitted = renamesIn(ask(folder, "diff-index", "-M", "-z", "--name-status", "--relative", "HEAD", "--"));
  let current = path;
  for (let step = 0; step < maxRenames; step++) {
    const next = uncommitted.get(current) ?? committedRename(folder, current);
    if (next === undefined) break;
    if (hashFile(folder, next)) return next;
    current = next;
  }
  const untracked = fieldsOf(ask(folder, "ls-files", "-z", "--others", "--exclude-standard"))
    .filter((other) => posix.extname(other) === posix.extname(current))
    .slice(0, maxUntracked);
  return untracked.find((other) => hash && hashFile(folder, other)?.hashes.includes(hash));
}

function committedRename(folder: string, path: string): string | undefined {
  const rev = ask(folder, "rev-list", "-1", "HEAD", "--", path);
  const listing =
    rev && ask(folder, "diff-tree", "-r", "-M", "-z", "--name-status", "--no-commit-id", "--relative", rev);
  return renamesIn(listing).get(path);
}

function renamesIn(listing: string): Map<string, string> {
  const [fields, renames] = [fieldsOf(listing), new Map<string, string>()];
  for (let at = 0; at < fields.length; at += fields[at]?.startsWith("R") ? 3 : 2)
    if (fields[at]?.startsWith("R")) renames.set(fields[at + 1] ?? "", fields[at + 2] ?? "");
  return renames;
}
