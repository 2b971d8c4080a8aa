import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { uniq } from "es-toolkit";
import { resolveGitCommonDir } from "../config/projects/checkout.ts";
import { listProjectFolders } from "../config/repositories.ts";
import type { Settings } from "../config/settings.ts";
import { listFolder } from "../platform/fs/paths.ts";

/** Returns the same folder in each linked worktree of its repository. */
function inWorktrees(folder: string, root = folder): string[] {
  if (!existsSync(join(root, ".git"))) return dirname(root) === root ? [] : inWorktrees(folder, dirname(root));
  const list = join(resolveGitCommonDir(root), "worktrees");
  return listFolder(list)
    .map((name) => join(list, name, "gitdir"))
    .filter((pointer) => existsSync(pointer))
    .map((pointer) => resolve(dirname(pointer), readFileSync(pointer, "utf8").trim(), "..", relative(root, folder)))
    .filter((path) => existsSync(path));
}

/** Lists the folders that `project start` may have changed. A deleted folder counts, since a per-user file may still name it. */
export function connectedFolders({ home, config }: Settings): string[] {
  return uniq(listProjectFolders(home, config).flatMap((folder) => [folder, ...inWorktrees(folder)]));
}
