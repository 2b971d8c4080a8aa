import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { absolutePath } from "../../platform/fs/paths.ts";
import { queryGit } from "../../platform/git.ts";
import { normaliseRemote } from "../../platform/git-url.ts";
import { fingerprint } from "../../platform/hash.ts";
import { getState, machineId, setState } from "../../platform/sqlite/state.ts";
import { readFileIfExists } from "../files/json-file.ts";
import { type Checkout, type GitFolders, resolveGitCommonDir } from "./checkout.ts";

// What a checkout is known by. project-matching.ts says when two sets of aliases are one project.

/** The aliases that cost no process to learn. */
export function cheapAliases(checkout: Checkout, home: string): string[] {
  const { config, git, folder } = checkout;
  const pinned = [config?.id && `id:${config.id}`, config?.name && `name:${config.name.toLowerCase()}`].flatMap(
    (alias) => alias || [],
  );
  if (config?.separate && pinned.length > 0) return pinned;
  if (!git) return [...pinned, ...folderAlias(folder, home)];
  return [...pinned, ...remoteAliases(checkout, home), localCheckoutId(checkout, home)].filter(isAlias);
}

/** A folder that is gone has no identity. */
const isAlias = (text: string) => /^\w+:/.test(text);

export function remoteAliases(checkout: Checkout, home: string): string[] {
  const { git } = checkout;
  const aliases = (git ? readRemotes(git) : []).flatMap((url) => {
    const hosted = normaliseRemote(url);
    return hosted ? `remote:${hosted}` : folderAlias(resolveGitCommonDir(pathOfRemote(url, git?.root ?? "")), home);
  });
  return aliases.map((alias) => alias + subfolderOf(checkout));
}

/** The aliases of the checkouts on this disk that this one names as its remote. */
export function cloneSourceAliases(checkout: Checkout, home: string): string[] {
  const { git, config } = checkout;
  if (!git || config?.separate) return [];
  return readRemotes(git).flatMap((url) => {
    const root = normaliseRemote(url) ? undefined : pathOfRemote(url, git.root);
    if (!root || !existsSync(join(root, ".git"))) return [];
    const folder = join(root, relative(git.root, checkout.folder));
    return sourceAliases(
      { folder, mainFolder: folder, config, git: { root, common: resolveGitCommonDir(root) } },
      home,
    );
  });
}

function pathOfRemote(url: string, root: string): string {
  if (!url.startsWith("file:///")) return absolutePath(url, root);
  try {
    return fileURLToPath(url);
  } catch {
    return url.slice("file://".length); // git takes a % that escapes nothing as it stands
  }
}

/**
 * The first commit, together with what tells this checkout from others that began with it, since every clone of
 * a starter has that commit: its remotes, or with no remote the first commit that was made in it.
 */
export function rootCommitAliases(checkout: Checkout, home: string): string[] {
  const { git, config } = checkout;
  const root = git && !config?.separate && rootCommitOf(git, home);
  if (!git || !root) return [];
  const made = listLocalCommits(git);
  const marks = readRemotes(git).map((url) => markOfRemote(url, git));
  if (made.includes(root)) marks.push(originalMark);
  else if (marks.length === 0) marks.push(`local-${made[0]?.slice(0, 12) ?? "unchanged"}`);
  return marks.map((mark) => `root:${root}@${mark}${subfolderOf(checkout)}`);
}

/** It leaves out the host, which differs for an ssh alias or a mirror. A path is hashed, since it may name a person. */
function markOfRemote(url: string, { root }: GitFolders): string {
  const hosted = normaliseRemote(url);
  if (hosted) return hosted.slice(hosted.indexOf("/"));
  const path = pathOfRemote(url, root);
  const isBare = existsSync(join(path, "HEAD"));
  return (isBare ? "/" : "copy-") + fingerprint(path).slice(0, 12);
}

/** Walking to it is slow in a long history, so it is remembered. */
function rootCommitOf(git: GitFolders, home: string): string | undefined {
  // A shallow clone's first commit is only where it was cut.
  if (existsSync(join(git.common, "shallow"))) return undefined;
  const key = `root commit of ${folderAlias(git.common, home)}`;
  const known = getState<string>(home, key);
  if (known) return known;
  const commit = queryGit("-C", git.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--");
  if (commit) setState(home, key, commit);
  return commit;
}

/** Those that were committed here and not fetched, oldest first, as far back as the reflog goes. */
export function listLocalCommits({ common }: GitFolders): string[] {
  const reflog = readFileIfExists(join(common, "logs", "HEAD"))?.toString() ?? "";
  return Array.from(reflog.matchAll(/^\w+ (\w+) [^\t\n]*\tcommit\b/gm), ([, commit = ""]) => commit);
}

/** The aliases that say where a checkout's code comes from, and so change when it is given another remote. */
export function sourceAliases(checkout: Checkout, home: string): string[] {
  if (checkout.config?.separate) return [];
  return [...remoteAliases(checkout, home), ...rootCommitAliases(checkout, home).filter(isIdentifyingAlias)];
}

/** Only a label: two projects may have the same. */
export function defaultProjectName(checkout: Checkout): string {
  const remote =
    checkout.git && !subfolderOf(checkout) ? readRemotes(checkout.git).map(normaliseRemote).find(Boolean) : undefined;
  return checkout.config?.name ?? basename(remote ?? checkout.mainFolder);
}

/** Knows a folder on this machine through a move or a rename, and does not mistake a new one at its old path for it. */
function folderAlias(path: string, home: string): string[] {
  // A remote's path may lead through a file, or into a folder that may not be read.
  if (!existsSync(path)) return [];
  const { ino, birthtimeNs } = statSync(path, { bigint: true });
  return [`folder:${fingerprint(`${machineId(home)} ${ino} ${birthtimeNs}`).slice(0, 16)}`];
}

/** What a checkout, or any worktree of it, is on this machine, wherever it is moved to. */
export function localCheckoutId(checkout: Checkout, home: string): string {
  return folderAlias(checkout.git?.common ?? checkout.folder, home) + subfolderOf(checkout);
}

/** A package of a monorepo with a configuration of its own is a project of its own. */
function subfolderOf({ folder, git }: Checkout): string {
  const inside = git ? relative(git.root, folder).replaceAll(sep, "/") : "";
  return inside && `#${inside}`;
}

/** Another remote is likelier a library that was merged in than this project. */
export function readRemotes({ common }: GitFolders): string[] {
  const path = join(common, "config");
  const config = existsSync(path) ? readFileSync(path, "utf8") : "";
  const all = [...config.matchAll(/^\s*\[remote "([^"]+)"\][^[]*?^\s*url\s*=\s*"?(.+?)"?\s*$/gm)];
  const main = all.filter(([, name]) => name === "origin" || name === "upstream");
  return (main.length > 0 ? main : all.slice(0, 1)).map(([, , url = ""]) => url.replaceAll("\\\\", "\\"));
}

// When two sets of aliases are one project. Usually they have an alias in common. A first commit alone is not enough,
// since every clone of a starter has it, so a `root:` alias ends in a mark: `root:<commit>@<mark>[#<subfolder>]`.

/** The mark of the checkout that made the first commit. */
export const originalMark = "original";

const rootAlias = /^root:(\w+)(?:@([^#]*))?(#.*)?$/;

/** Whether two projects that have this alias are one. Copies of a starter's folder all look like its original. */
export const isIdentifyingAlias = (alias: string) => rootAlias.exec(alias)?.[2] !== originalMark;

/** Whether they name a remote that is pushed to, and not just a bundle or another checkout. */
export const hasPushRemote = (aliases: readonly string[]) =>
  aliases.some((alias) => /^remote:|^root:\w+@\//.test(alias));

function rootsIn(aliases: readonly string[]): { root: string; isOriginal: boolean }[] {
  return aliases.flatMap((alias) => {
    // A record that has no mark was written when the commit alone counted, and still stands for all its clones.
    const [, commit, mark = originalMark, subfolder = ""] = rootAlias.exec(alias) ?? [];
    return commit ? { root: commit + subfolder, isOriginal: mark === originalMark } : [];
  });
}

export const hasOriginal = (aliases: readonly string[]) => rootsIn(aliases).some(({ isOriginal }) => isOriginal);

export function shareFirstCommit(one: readonly string[], other: readonly string[]): boolean {
  const theirs = rootsIn(other).map(({ root }) => root);
  return rootsIn(one).some(({ root }) => theirs.includes(root));
}

/** A clone belongs with its original, unless each has a remote of its own. */
export function isCloneOrOriginal(one: readonly string[], other: readonly string[]): boolean {
  return shareFirstCommit(one, other) && [one, other].some(hasOriginal) && ![one, other].every(hasPushRemote);
}
