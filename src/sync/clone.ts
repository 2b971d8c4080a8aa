import { existsSync, mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readRepoPolicy } from "../config/files/repo-file.ts";
import { AmsError } from "../platform/errors.ts";
import { listFolder } from "../platform/fs/paths.ts";
import { Git } from "../platform/git.ts";
import { markSeen } from "./forced-push.ts";
import { Remote } from "./remote.ts";
import { requireMemoryRepository } from "./remote-contents.ts";

/**
 * Fetches beside `root` and then moves the result there, so that a failure leaves nothing. `git clone` is not used,
 * because it checks out no files if a bare remote's HEAD names a branch that nobody pushed.
 */
export async function cloneInto(root: string, url: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(dirname(root), { recursive: true });
  const git = new Git(mkdtempSync(join(dirname(root), `.${basename(root)}-`)), signal);
  try {
    await git.init();
    const remote = await Remote.set(git, url);
    await remote.fetch();
    const { name, tip, allTips } = await remote.branchFor("main");
    await requireMemoryRepository(git, tip ? [tip] : allTips);
    if (tip) await git.run(["checkout", "-B", name, "--track", `refs/remotes/origin/${name}`]);
    if (tip) await markSeen(git, name, tip);
    if (existsSync(root)) rmdirSync(root);
    renameSync(git.root, root);
  } finally {
    rmSync(git.root, { recursive: true, force: true });
  }
}

/** Says what importing `url` into `root` requires. A folder with anything else in it is never replaced. */
export async function planClone(root: string, url: string, force: boolean): Promise<"clone" | "reuse" | "set_remote"> {
  if (!existsSync(root) || (statSync(root).isDirectory() && listFolder(root).length === 0)) return "clone";
  const git = new Git(root);
  const isMemory = git.exists && readRepoPolicy(root).file !== undefined;
  if (isMemory && (await Remote.of(git))?.url === url) return "reuse";
  if (isMemory && force) return "set_remote";
  throw new AmsError(
    "INVALID_INPUT",
    `${root} is not empty, and is not a memory cloned from that remote.`,
    "Choose another folder with --dir.",
  );
}
