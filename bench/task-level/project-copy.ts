// Copies a project for one run, and disconnects the copy from AMS.
import { constants, rmSync } from "node:fs";
import { copyFile, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { uniq } from "es-toolkit";
import { clients } from "../../src/agents/clients/index.ts";
import type { AgentConnection } from "../../src/agents/config/client.ts";
import { isInstallTarget } from "../../src/agents/config/config-file.ts";
import { findDuplicateEntries } from "../../src/agents/install/inspect.ts";
import { removeFromFiles } from "../../src/agents/install/install.ts";
import { removeInstructions, standardInstructionFiles } from "../../src/agents/install/instructions.ts";
import { AmsError } from "../../src/platform/errors.ts";
import { isWithin, realPath, selfAndAncestors } from "../../src/platform/fs/paths.ts";
import { Git, queryGit } from "../../src/platform/git.ts";

/** A `.git` may point into the user's own repository, and `.ams` may hold a memory. */
const neverCopied = new Set([".git", ".ams"]);

/** Copies a folder, ignored files included, so that nothing done in the copy reaches the original. */
export async function copyProject(
  original: string,
  copy: string,
  { exclude, signal }: { exclude: readonly string[]; signal: AbortSignal },
): Promise<void> {
  const root = realPath(original);
  const skipped = new Set(exclude.map(realPath));
  const inCopy = (path: string) => join(copy, relative(root, path));

  async function copyFolder(folder: string): Promise<void> {
    await mkdir(inCopy(folder), { recursive: true });
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      signal.throwIfAborted();
      const path = join(folder, entry.name);
      if (neverCopied.has(entry.name) || skipped.has(path)) continue;
      if (entry.isDirectory()) await copyFolder(path);
      else if (entry.isFile()) await copyFile(path, inCopy(path), constants.COPYFILE_FICLONE);
      else if (entry.isSymbolicLink()) await symlink(await targetInCopy(path), inCopy(path));
    }
  }

  /** A link into the original is redirected into the copy, or a run could write through it. */
  async function targetInCopy(link: string): Promise<string> {
    const linkText = await readlink(link);
    const target = resolve(dirname(link), linkText);
    if (!isWithin(root, dirname(target)) && realPath(target) !== root) return target;
    return relative(dirname(link), join(realPath(dirname(target)), relative(dirname(target), target))) || ".";
  }

  await copyFolder(root);
  if (new Git(root).exists) await copyHistory(root, copy, signal);
}

/** The copy shares the original's git objects and has its branches, but has no remote to push to. */
async function copyHistory(original: string, copy: string, signal: AbortSignal): Promise<void> {
  const gitFolder = join(copy, ".git");
  const configure = ["config", "--file", join(gitFolder, "config")];
  const steps = [
    ["-c", "clone.defaultRemoteName=origin", "clone", "--quiet", "--mirror", "--shared", original, gitFolder],
    [...configure, "core.bare", "false"],
    [...configure, "--remove-section", "remote.origin"],
  ];
  if (!steps.every((step) => queryGit(...step) !== undefined))
    throw new AmsError("INVALID_INPUT", `git could not clone ${original}.`, "Check that `git status` works there.");
  const git = new Git(copy, signal);
  if (await git.hasCommit()) await git.run(["read-tree", "HEAD"]);
}

/** A file with an absolute path is the user's own, for all projects, and is never touched. */
const isInProject = ({ path }: { path: string }) => !isAbsolute(path);

/**
 * Removes AMS's servers, hooks, instructions and settings from a copy, from `connection.folder` up to `root`. A
 * server's entry names the original folder, so it would lead straight to the memory. Returns the changed paths,
 * relative to `root`.
 */
export async function disconnectAms(root: string, connection: AgentConnection): Promise<string[]> {
  const folders = selfAndAncestors(connection.folder);
  const changed: string[] = [];
  for (const folder of folders.slice(0, folders.indexOf(root) + 1)) {
    const paths = await disconnectFolder({ ...connection, folder });
    changed.push(...paths.map((path) => relative(root, join(folder, path))));
  }
  return changed;
}

async function disconnectFolder(connection: AgentConnection): Promise<string[]> {
  const { folder } = connection;
  const instructionFiles = [
    ...standardInstructionFiles,
    ...clients.flatMap((client) => client.instructionFiles(folder)),
  ];
  const changes = await removeInstructions(connection, uniq(instructionFiles), []);
  for (const client of clients) {
    const configs = [
      ...client.configFiles(connection).filter(isInstallTarget),
      ...(client.misplacedEntries?.(connection) ?? []),
      ...findDuplicateEntries(client, connection).map(({ path, ...server }) => ({
        path,
        server: { ...server, entry: {} },
      })),
    ];
    const hooks = client.hookFile?.(connection, "project");
    const projectHooks = hooks && isInProject(hooks) ? hooks : undefined;
    changes.push(...(await removeFromFiles(connection, configs.filter(isInProject), projectHooks)));
  }
  // A task's setup may have checked this folder out again.
  rmSync(join(folder, ".ams"), { recursive: true, force: true });
  return [".ams", ...changes.map(({ path }) => path)];
}
