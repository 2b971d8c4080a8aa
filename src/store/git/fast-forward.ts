import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
} from "node:fs";
import { dirname, join, posix } from "node:path";
import { chunk as toBatches, uniq } from "es-toolkit";
import { resolveGitDir } from "../../config/projects/checkout.ts";
import { AmsError } from "../../platform/errors.ts";
import { flushFiles, replaceFile } from "../../platform/fs/durable.ts";
import { listFolder, pathPrefixes } from "../../platform/fs/paths.ts";
import type { Git } from "../../platform/git.ts";
import type { MemoryStore } from "../memory-store.ts";
import { isUnderAny, readWithheld } from "./withheld.ts";

interface Difference {
  readonly path: string;
  readonly isNew: boolean;
  readonly isRemoved: boolean;
}

const stagingFolderOf = (git: Git) => join(resolveGitDir(git.root), "ams-incoming");
/** Names the two commits, once every file is in place and only the branch has yet to move. */
const receiptFileOf = (git: Git) => join(stagingFolderOf(git), "placed");

/**
 * Moves the files and the branch from one commit to another. The caller holds both locks.
 * git's own checkout empties a file before it fills it, and after a kill or a full disk the next commit would take the
 * remains for a hand edit. So git writes the files elsewhere, and each is renamed into place.
 * Files under `kept` stay on disk though they leave the branch.
 */
export async function fastForward(
  store: MemoryStore,
  git: Git,
  from: string,
  to: string,
  keptPaths: readonly string[] = [],
): Promise<void> {
  const differences = (await diffCommits(git, from, to)).filter(
    ({ path, isRemoved }) => !(isRemoved && isUnderAny(keptPaths, path)),
  );
  const incoming = differences.flatMap(({ path, isRemoved }) => (isRemoved ? [] : path));
  mkdirSync(stagingFolderOf(git), { recursive: true });
  // A folder of its own, since the git of a process that was killed may still be writing in another.
  const stage = mkdtempSync(join(stagingFolderOf(git), "pull-"));
  const [files, receipt, env] = [
    join(stage, "files"),
    join(stage, "receipt"),
    { GIT_INDEX_FILE: join(stage, "index") },
  ];
  await git.run(["read-tree", to], { env });
  const input = incoming.map((path) => `${path}\0`).join("");
  if (input) await git.run(["checkout-index", `--prefix=${files}/`, "-z", "--stdin"], { env, input });
  await flushFiles(
    files,
    incoming.filter((path) => lstatSync(join(files, path)).isFile()),
  );
  await replaceFile(receipt, `${to} ${from}`);
  await requireNothingInTheWay(git, differences);

  for (const { path } of differences.filter(({ isRemoved }) => isRemoved)) removeWithEmptyFolders(store, path);
  const moves = incoming.map((path) => ({ source: join(files, path), target: resolveEntry(store, path) }));
  // Folders first: they need room on the disk, which a rename does not.
  for (const { target } of moves) {
    if (lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) removeEmptyTree(target);
    mkdirSync(dirname(target), { recursive: true });
  }
  for (const { source, target } of moves) renameSync(source, target);
  renameSync(receipt, receiptFileOf(git));
  await flushFiles(git.root, uniq(differences.map(({ path }) => posix.dirname(path))));
  await finishFastForward(git);
}

/** Moves the branch to where the files are, if a fast-forward has not got that far, and clears what it staged. */
export async function finishFastForward(git: Git): Promise<void> {
  if (!existsSync(stagingFolderOf(git))) return;
  if (existsSync(receiptFileOf(git))) {
    const [to = "", from = ""] = readFileSync(receiptFileOf(git), "utf8").split(" ");
    if ((await git.run(["rev-parse", "HEAD"])) === from) await git.run(["update-ref", "-m", "pull", "HEAD", to, from]);
    await git.run(["read-tree", "--reset", "HEAD"]);
    await git.run(["update-index", "-q", "--refresh"]);
  }
  rmSync(stagingFolderOf(git), { recursive: true, force: true, maxRetries: 3 });
}

/** Less submodules, of which a checkout has no files. */
async function diffCommits(git: Git, from: string, to: string): Promise<Difference[]> {
  const fields = await git.list(["diff-tree", "-r", "--no-renames", "-z", from, to]);
  return toBatches(fields, 2).flatMap(([modes = "", path = ""]) => {
    const [wasFile, isFile] = modes
      .slice(1)
      .split(" ", 2)
      .map((mode) => /^1[02]0/.test(mode));
    return wasFile || isFile ? { path, isNew: !wasFile, isRemoved: !isFile } : [];
  });
}

/** A file that git ignores, or one that was saved since the last commit, is in no version that could bring it back. */
async function requireNothingInTheWay(git: Git, differences: readonly Difference[]): Promise<void> {
  const edited = new Set(await git.list(["diff", "--name-only", "--no-renames", "-z", "HEAD", "--"]));
  const ignoresCase = (await git.config()).get("core.ignorecase") === "true";
  const fold = (path: string) => (ignoresCase ? path.toLowerCase() : path);
  const removed = new Set(differences.flatMap(({ path, isRemoved }) => (isRemoved ? fold(path) : [])));
  const holdsFile = (path: string): boolean =>
    lstatSync(join(git.root, path)).isDirectory()
      ? listFolder(join(git.root, path)).some((name) => holdsFile(`${path}/${name}`))
      : !removed.has(fold(path));
  const isTaken = (path: string): boolean => {
    for (const step of pathPrefixes(path)) {
      const stats = lstatSync(join(git.root, step), { throwIfNoEntry: false });
      if (!stats?.isDirectory()) return stats !== undefined && holdsFile(step);
    }
    return holdsFile(path);
  };
  // A withheld file gives way to a version that another of its owner's machines has sent after all.
  const withheld = readWithheld(git.root);
  const obstacle = differences.find(
    ({ path, isNew }) => edited.has(path) || (isNew && !isUnderAny(withheld, path) && isTaken(path)),
  );
  if (!obstacle) return;
  const message = `The remote changed ${obstacle.path}, which would overwrite a file that is not committed here.`;
  throw new AmsError("SYNC_FAILED", message, "Run `ams sync` again. If git ignores that file, move it away first.");
}

/** It may be a link itself, but is reached through none. */
function resolveEntry(store: MemoryStore, path: string): string {
  return join(path.includes("/") ? store.absolutePath(posix.dirname(path)) : store.root, posix.basename(path));
}

function removeWithEmptyFolders(store: MemoryStore, path: string): void {
  rmSync(resolveEntry(store, path), { force: true });
  for (const step of pathPrefixes(path).slice(0, -1).reverse()) {
    const folder = join(store.root, step);
    if (!existsSync(folder) || listFolder(folder).length > 0) return;
    rmdirSync(folder);
  }
}

/** Fails on any file, where a recursive `rm` would take one that was saved a moment ago. */
function removeEmptyTree(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyTree(join(folder, entry.name));
  rmdirSync(folder);
}
