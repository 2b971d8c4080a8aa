import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { realPath, selfAndAncestors } from "../../platform/fs/paths.ts";
import { type ProjectConfig, projectConfigFile, readProjectConfig } from "../files/project-config.ts";

/** A project's folder on this machine. Finding it does not run git. */
export interface Checkout {
  readonly folder: string;
  /** The matching folder in the main working tree. It differs from `folder` only in a linked worktree. */
  readonly mainFolder: string;
  /** Undefined until `project init`. */
  readonly config: ProjectConfig | undefined;
  readonly git: GitFolders | undefined;
}

export interface GitFolders {
  /** The working tree's root. */
  readonly root: string;
  /** The git folder that all worktrees share: the main working tree's `.git`. */
  readonly common: string;
}

/** Finds the nearest folder at or above `from` that has `.ams/config.json`, or else the git root. */
export function findCheckout(from: string, home: string): Checkout | undefined {
  const start = realPath(from);
  // `~/.ams/config.json` is the global file, and a home folder under git is not a project.
  const excludedFolders = [homedir(), ...(basename(home) === ".ams" ? [dirname(home)] : [])].map(realPath);
  const git = findGit(start, excludedFolders);
  const hasConfig = (folder: string) => !excludedFolders.includes(folder) && existsSync(projectConfigFile(folder));
  // A linked worktree lacks a configuration file that was never committed, so the main tree is checked too.
  const folder =
    selfAndAncestors(start).find((candidate) => hasConfig(candidate) || hasConfig(toMainTreePath(candidate, git))) ??
    git?.root;
  return folder === undefined ? undefined : checkoutAt(folder, excludedFolders);
}

export function checkoutAt(folder: string, excludedFolders: readonly string[] = [realPath(homedir())]): Checkout {
  const git = findGit(folder, excludedFolders);
  const mainFolder = toMainTreePath(folder, git);
  return { folder, mainFolder, git, config: readProjectConfig(folder) ?? readProjectConfig(mainFolder) };
}

function findGit(start: string, ignored: readonly string[]): GitFolders | undefined {
  const root = selfAndAncestors(start).find((folder) => !ignored.includes(folder) && existsSync(join(folder, ".git")));
  return root === undefined ? undefined : { root, common: resolveGitCommonDir(root) };
}

/** Returns the git folder. `.git` may be a file that points to it, and a bare repository is its own git folder. */
export function resolveGitDir(root: string): string {
  const dotGit = join(root, ".git");
  if (!existsSync(dotGit)) return root;
  if (!statSync(dotGit).isFile()) return dotGit;
  const pointer = readFileSync(dotGit, "utf8").replace(/^gitdir:/, "");
  return realPath(resolve(root, pointer.trim()));
}

export function resolveGitCommonDir(root: string): string {
  const gitDir = resolveGitDir(root);
  const pointer = join(gitDir, "commondir");
  return existsSync(pointer) ? realPath(resolve(gitDir, readFileSync(pointer, "utf8").trim())) : gitDir;
}

function toMainTreePath(folder: string, git: GitFolders | undefined): string {
  const isInTree = git && folder.length >= git.root.length && basename(git.common) === ".git";
  return isInTree ? join(dirname(git.common), relative(git.root, folder)) : folder;
}
