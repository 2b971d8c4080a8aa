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
/** The receipt names the two commits. It exists once every file is in place and only the branch has yet to move. */
const receiptFileOf = (git: Git) => join(stagingFolderOf(git), "placed");

/**
 * Moves the files and the branch from one commit to another. The caller holds the `git` and `files` locks.
 *
 * git's own checkout empties a file before it fills it, and after a kill or a full disk the next commit would take the
 * remains for a hand edit. So git writes the files elsewhere, and each is renamed into place. Files under `keptPaths`
 * stay on disk even if they leave the branch.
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
  // Each pull gets its own folder, since the git of a killed process may still be writing in another.
  const stage = mkdtempSync(join(stagingFolderOf(git), "pull-"));
  const files = join(stage, "files");
  const receipt = join(stage, "receipt");
  const env = { GIT_INDEX_FILE: join(stage, "index") };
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
  // Folders are made first, because they need room on the disk and a rename does not.
  for (const { target } of moves) {
    if (lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) removeEmptyTree(target);
    mkdirSync(dirname(target), { recursive: true });
  }
  for (const { source, target } of moves) renameSync(source, target);
  renameSync(receipt, receiptFileOf(git));
  await flushFiles(git.root, uniq(differences.map(({ path }) => posix.dirname(path))));
  await finishFastForward(git);
}

/** Completes an interrupted fast-forward by moving the branch to match the files, and clears the staging folder. */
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

/** Leaves out submodules, for which a checkout has no files. */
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

/** Refuses to overwrite an ignored or newly saved file, which no commit could bring back. */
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
    for (const prefix of pathPrefixes(path)) {
      const stats = lstatSync(join(git.root, prefix), { throwIfNoEntry: false });
      if (!stats?.isDirectory()) return stats !== undefined && holdsFile(prefix);
    }
    return holdsFile(path);
  };
  // A withheld file may be overwritten by a version that another of its owner's machines has sent after all.
  const withheld = readWithheld(git.root);
  const obstacle = differences.find(
    ({ path, isNew }) => edited.has(path) || (isNew && !isUnderAny(withheld, path) && isTaken(path)),
  );
  if (!obstacle) return;
  const message = `The remote changed ${obstacle.path}, which would overwrite a file that is not committed here.`;
  throw new AmsError("SYNC_FAILED", message, "Run `ams sync` again. If git ignores that file, move it away first.");
}

/** The entry may itself be a symbolic link, but no folder on the way to it may be. */
function resolveEntry(store: MemoryStore, path: string): string {
  return join(path.includes("/") ? store.absolutePath(posix.dirname(path)) : store.root, posix.basename(path));
}

function removeWithEmptyFolders(store: MemoryStore, path: string): void {
  rmSync(resolveEntry(store, path), { force: true });
  for (const prefix of pathPrefixes(path).slice(0, -1).reverse()) {
    const folder = join(store.root, prefix);
    if (!existsSync(folder) || listFolder(folder).length > 0) return;
    rmdirSync(folder);
  }
}

/** Fails on any file, whereas a recursive `rm` would delete one that was saved a moment ago. */
function removeEmptyTree(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyTree(join(folder, entry.name));
  rmdirSync(folder);
}
