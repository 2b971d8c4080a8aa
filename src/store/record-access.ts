import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../config/scope.ts";
import { restrictToOwner, restrictTreeToOwner } from "../platform/fs/permissions.ts";
import { userFolder } from "./layout.ts";

// History and Records hold a person's own words. A repository may lie outside $AMS_HOME, so they are closed by themselves.

const folders = ["history", "sessions", "proposals", "handoffs", "feedback", "usage"];
const inFolder = new RegExp(`^${userFolder("[^/]+")}/(?:${folders.join("|")})/`);
const setGroupId = 0o2000;

export const isOwnerOnly = (path: string) => inFolder.test(path);

/** Closes what an earlier release, git or a restored back-up left open. Notes keep their modes. */
export function restrictRecords({ repository: { root }, user, policy }: Scope): void {
  for (const folder of folders.map((name) => join(root, userFolder(user), name)))
    if (statsOf(folder)?.isDirectory()) restrictTreeToOwner(folder);
  // git has copies. A repository that was adopted, or that git shares with a group, is not AMS's to close.
  const git = policy.file && statsOf(join(root, ".git"));
  if (git?.isDirectory() && !(git.mode & setGroupId)) restrictToOwner(join(root, ".git"));
}

function statsOf(path: string) {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined; // a file stands where a folder should, which a write reports
  }
}
