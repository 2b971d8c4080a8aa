import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { askGit } from "../platform/git.ts";
import { normaliseRemote } from "../platform/git-url.ts";
import { fingerprint } from "../platform/hash.ts";
import { absolutePath } from "../platform/paths.ts";
import { machineId, readFact, writeFact } from "../platform/state.ts";
import { type Checkout, commonFolderOf, type GitFolders } from "./checkout.ts";

// What a checkout is known by. Two that share any one alias are the same project.

/** The aliases that cost no process to learn. */
export function plainAliases(checkout: Checkout, home: string): string[] {
  const { config, git, folder } = checkout;
  const pinned = [config?.id && `id:${config.id}`, config?.name && `name:${config.name.toLowerCase()}`].flatMap(
    (alias) => alias || [],
  );
  if (config?.separate && pinned.length > 0) return pinned;
  if (!git) return [...pinned, ...folderAlias(folder, home)];
  const remotes = remotesOf(git).flatMap((url) => {
    const hosted = normaliseRemote(url);
    if (hosted) return `remote:${hosted}`;
    return folderAlias(commonFolderOf(pathOfRemote(url, git.root)), home);
  });
  return [...pinned, ...[...remotes, ...folderAlias(git.common, home)].map((alias) => alias + subfolderOf(checkout))];
}

function pathOfRemote(url: string, root: string): string {
  if (!url.startsWith("file:///")) return absolutePath(url, root);
  try {
    return fileURLToPath(url);
  } catch {
    return url.slice("file://".length); // git takes a % that escapes nothing as it stands
  }
}

/** The first commit, which every clone has. Walking to it is slow in a long history, so it is remembered. */
export function rootCommitAlias(checkout: Checkout, home: string): string[] {
  const { git, config } = checkout;
  // A shallow clone's first commit is only where it was cut.
  if (!git || config?.separate || existsSync(join(git.common, "shallow"))) return [];
  const key = `root commit of ${folderAlias(git.common, home)}`;
  let commit = readFact<string>(home, key);
  if (!commit) {
    commit = askGit("-C", git.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--");
    if (commit) writeFact(home, key, commit);
  }
  return commit ? [`root:${commit}${subfolderOf(checkout)}`] : [];
}

/** Only a label: two projects may have the same. */
export function defaultNameOf(checkout: Checkout): string {
  const remote =
    checkout.git && !subfolderOf(checkout) ? remotesOf(checkout.git).map(normaliseRemote).find(Boolean) : undefined;
  return checkout.config?.name ?? basename(remote ?? checkout.mainFolder);
}

/** Knows a folder on this machine through a move or a rename, and does not mistake a new one at its old path for it. */
function folderAlias(path: string, home: string): string[] {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? [`folder:${fingerprint(`${machineId(home)} ${stats.ino} ${stats.birthtimeNs}`).slice(0, 16)}`] : [];
}

/** What a checkout, or any worktree of it, is on this machine, wherever it is moved to. */
export function localIdentityOf(checkout: Checkout, home: string): string {
  return folderAlias(checkout.git?.common ?? checkout.folder, home) + subfolderOf(checkout);
}

/** A package of a monorepo with a configuration of its own is a project of its own. */
function subfolderOf({ folder, git }: Checkout): string {
  const inside = git ? relative(git.root, folder).replaceAll(sep, "/") : "";
  return inside && `#${inside}`;
}

/** Another remote is likelier a library that was merged in than this project. */
export function remotesOf({ common }: GitFolders): string[] {
  const path = join(common, "config");
  const config = existsSync(path) ? readFileSync(path, "utf8") : "";
  const all = [...config.matchAll(/^\s*\[remote "([^"]+)"\][^[]*?^\s*url\s*=\s*"?(.+?)"?\s*$/gm)];
  const main = all.filter(([, name]) => name === "origin" || name === "upstream");
  return (main.length > 0 ? main : all.slice(0, 1)).map(([, , url = ""]) => url.replaceAll("\\\\", "\\"));
}
