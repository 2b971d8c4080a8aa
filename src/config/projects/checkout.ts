import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { realPath, selfAndAncestors } from "../../platform/fs/paths.ts";
import { type ProjectConfig, projectConfigFile, readProjectConfig } from "../files/project-config.ts";

/** A project's folder on this machine. Finding one starts no process. */
export interface Checkout {
  readonly folder: string;
  /** The same folder in the main working tree, where `folder` is in a linked one. */
  readonly mainFolder: string;
  /** Undefined until `project init`. */
  readonly config: ProjectConfig | undefined;
  readonly git: GitFolders | undefined;
}

export interface GitFolders {
  /** The working tree's root. */
  readonly root: string;
  /** What its worktrees share: `.git` of the main one. */
  readonly common: string;
}

/** The nearest folder with `.ams/config.json`, else the git root. */
export function findCheckout(from: string, home: string): Checkout | undefined {
  const start = realPath(from);
  // `~/.ams/config.json` is the global file, and a home folder under git is no project.
  const notProjects = [homedir(), ...(basename(home) === ".ams" ? [dirname(home)] : [])].map(realPath);
  const git = findGit(start, notProjects);
  const hasConfig = (folder: string) => !notProjects.includes(folder) && existsSync(projectConfigFile(folder));
  // A worktree has no copy of a configuration that was never committed.
  const folder = selfAndAncestors(start).find((one) => hasConfig(one) || hasConfig(inMainTree(one, git))) ?? git?.root;
  return folder === undefined ? undefined : checkoutAt(folder, notProjects);
}

export function checkoutAt(folder: string, notProjects: readonly string[] = [realPath(homedir())]): Checkout {
  const git = findGit(folder, notProjects);
  const mainFolder = inMainTree(folder, git);
  return { folder, mainFolder, git, config: readProjectConfig(folder) ?? readProjectConfig(mainFolder) };
}

function findGit(start: string, ignored: readonly string[]): GitFolders | undefined {
  const root = selfAndAncestors(start).find((folder) => !ignored.includes(folder) && existsSync(join(folder, ".git")));
  return root === undefined ? undefined : { root, common: resolveGitCommonDir(root) };
}

/** `.git` may be a file that points at a worktree's or a submodule's folder; a bare repository is its own. */
export function resolveGitDir(root: string): string {
  const dotGit = join(root, ".git");
  if (!existsSync(dotGit)) return root;
  if (!statSync(dotGit).isFile()) return dotGit;
  const pointer = readFileSync(dotGit, "utf8").replace(/^gitdir:/, "");
  return realPath(resolve(root, pointer.trim()));
}

export function resolveGitCommonDir(root: string): string {
  const own = resolveGitDir(root);
  const pointer = join(own, "commondir");
  return existsSync(pointer) ? realPath(resolve(own, readFileSync(pointer, "utf8").trim())) : own;
}

function inMainTree(folder: string, git: GitFolders | undefined): string {
  const isInTree = git && folder.length >= git.root.length && basename(git.common) === ".git";
  return isInTree ? join(dirname(git.common), relative(git.root, folder)) : folder;
}
