import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { absolutePath } from "../../platform/fs/paths.ts";
import { queryGit } from "../../platform/git.ts";
import { normaliseRemote } from "../../platform/git-url.ts";
import { fingerprint } from "../../platform/hash.ts";
import { getState, machineId, setState } from "../../platform/sqlite/state.ts";
import { readFileIfExists } from "../files/json-file.ts";
import { isIdentifyingAlias, originalMark } from "./alias-matching.ts";
import { type Checkout, type GitFolders, resolveGitCommonDir } from "./checkout.ts";

// An alias is a string that identifies a checkout: `id:` and `name:` from its configuration, `remote:` for a hosted
// remote, `folder:` for a folder on this machine, and `root:` for its first commit.

/** The aliases that can be found without running git. */
export function cheapAliases(checkout: Checkout, home: string): string[] {
  const { config, git, folder } = checkout;
  const pinned: string[] = [];
  if (config?.id) pinned.push(`id:${config.id}`);
  if (config?.name) pinned.push(`name:${config.name.toLowerCase()}`);
  if (config?.separate && pinned.length > 0) return pinned;
  if (!git) return [...pinned, ...folderAlias(folder, home)];
  return [...pinned, ...remoteAliases(checkout, home), localCheckoutId(checkout, home)].filter(isAlias);
}

/** Filters out the empty id of a folder that no longer exists. */
const isAlias = (text: string) => /^\w+:/.test(text);

function remoteAliases(checkout: Checkout, home: string): string[] {
  const { git } = checkout;
  const aliases = (git ? readRemotes(git) : []).flatMap((url) => {
    const hosted = normaliseRemote(url);
    return hosted ? `remote:${hosted}` : folderAlias(resolveGitCommonDir(remoteToPath(url, git?.root ?? "")), home);
  });
  return aliases.map((alias) => alias + subfolderSuffix(checkout));
}

/** The aliases of the local checkouts that this checkout has as remotes. */
export function cloneSourceAliases(checkout: Checkout, home: string): string[] {
  const { git, config } = checkout;
  if (!git || config?.separate) return [];
  return readRemotes(git).flatMap((url) => {
    const root = normaliseRemote(url) ? undefined : remoteToPath(url, git.root);
    if (!root || !existsSync(join(root, ".git"))) return [];
    const folder = join(root, relative(git.root, checkout.folder));
    return sourceAliases(
      { folder, mainFolder: folder, config, git: { root, common: resolveGitCommonDir(root) } },
      home,
    );
  });
}

function remoteToPath(url: string, root: string): string {
  if (!url.startsWith("file:///")) return absolutePath(url, root);
  try {
    return fileURLToPath(url);
  } catch {
    // git reads a % that escapes nothing literally.
    return url.slice("file://".length);
  }
}

/**
 * Every clone of a starter template has the same first commit. So the alias adds a mark that tells such clones apart: a
 * remote, or if there is none, the first commit that was made in this checkout.
 */
export function rootCommitAliases(checkout: Checkout, home: string): string[] {
  const { git, config } = checkout;
  const root = git && !config?.separate && findRootCommit(git, home);
  if (!git || !root) return [];
  const localCommits = listLocalCommits(git);
  const marks = readRemotes(git).map((url) => remoteMark(url, git));
  if (localCommits.includes(root)) marks.push(originalMark);
  else if (marks.length === 0) marks.push(`local-${localCommits[0]?.slice(0, 12) ?? "unchanged"}`);
  return marks.map((mark) => `root:${root}@${mark}${subfolderSuffix(checkout)}`);
}

/**
 * The mark omits the host, which differs for an ssh alias or a mirror. A path is hashed, since it may name a person.
 */
function remoteMark(url: string, { root }: GitFolders): string {
  const hosted = normaliseRemote(url);
  if (hosted) return hosted.slice(hosted.indexOf("/"));
  const path = remoteToPath(url, root);
  const isBare = existsSync(join(path, "HEAD"));
  return (isBare ? "/" : "copy-") + fingerprint(path).slice(0, 12);
}

/** The result is saved in the state database, because finding it is slow in a long history. */
function findRootCommit(git: GitFolders, home: string): string | undefined {
  // A shallow clone's oldest commit is only the point where its history was cut.
  if (existsSync(join(git.common, "shallow"))) return undefined;
  const key = `root commit of ${folderAlias(git.common, home)}`;
  const saved = getState<string>(home, key);
  if (saved) return saved;
  const commit = queryGit("-C", git.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--");
  if (commit) setState(home, key, commit);
  return commit;
}

/** Lists the commits that were made here rather than fetched, oldest first, as far back as the reflog goes. */
export function listLocalCommits({ common }: GitFolders): string[] {
  const reflog = readFileIfExists(join(common, "logs", "HEAD"))?.toString() ?? "";
  return Array.from(reflog.matchAll(/^\w+ (\w+) [^\t\n]*\tcommit\b/gm), ([, commit = ""]) => commit);
}

/** The aliases that say where a checkout's code comes from, and so change when it is given another remote. */
export function sourceAliases(checkout: Checkout, home: string): string[] {
  if (checkout.config?.separate) return [];
  return [...remoteAliases(checkout, home), ...rootCommitAliases(checkout, home).filter(isIdentifyingAlias)];
}

/** The name is only a label. Two projects may share it. */
export function defaultProjectName(checkout: Checkout): string {
  const remote =
    checkout.git && !subfolderSuffix(checkout)
      ? readRemotes(checkout.git).map(normaliseRemote).find(Boolean)
      : undefined;
  return checkout.config?.name ?? basename(remote ?? checkout.mainFolder);
}

/**
 * Identifies a folder by its inode and birth time. The alias survives a move or a rename, and a new folder at the old
 * path gets a different one.
 */
function folderAlias(path: string, home: string): string[] {
  // A remote's path may be invalid or unreadable.
  if (!existsSync(path)) return [];
  const { ino, birthtimeNs } = statSync(path, { bigint: true });
  return [`folder:${fingerprint(`${machineId(home)} ${ino} ${birthtimeNs}`).slice(0, 16)}`];
}

/** Identifies a checkout and all its worktrees on this machine, wherever it is moved. */
export function localCheckoutId(checkout: Checkout, home: string): string {
  return folderAlias(checkout.git?.common ?? checkout.folder, home) + subfolderSuffix(checkout);
}

/** A monorepo package with its own configuration is a separate project, so its aliases end in `#<subfolder>`. */
function subfolderSuffix({ folder, git }: Checkout): string {
  const inside = git ? relative(git.root, folder).replaceAll(sep, "/") : "";
  return inside && `#${inside}`;
}

/**
 * Returns the URLs of `origin` and `upstream`, or else of the first remote. Other remotes are more likely to be
 * libraries that were merged in.
 */
export function readRemotes({ common }: GitFolders): string[] {
  const path = join(common, "config");
  const config = existsSync(path) ? readFileSync(path, "utf8") : "";
  const all = [...config.matchAll(/^\s*\[remote "([^"]+)"\][^[]*?^\s*url\s*=\s*"?(.+?)"?\s*$/gm)];
  const main = all.filter(([, name]) => name === "origin" || name === "upstream");
  return (main.length > 0 ? main : all.slice(0, 1)).map(([, , url = ""]) => url.replaceAll("\\\\", "\\"));
}
