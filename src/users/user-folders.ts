import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import { checkName } from "../config/names.ts";
import { setRepositoryUser } from "../config/repositories.ts";
import { requestedUser, resolveScope } from "../config/scope.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import { userMemoryFolder } from "../store/layout.ts";
import { MemoryStore } from "../store/memory-store.ts";
import { editRepoFile, isManaged } from "../store/repository.ts";
import { forgetAudience } from "../sync/audience.ts";
import { hasUser, isUserSynced } from "../sync/user-identity.ts";
import { openStore, queueCommit } from "../transactions/write-context.ts";

// Claiming and renaming a user's folder in a repository, for when two people have the same user name.

/**
 * Declares that the repository's folder `name` is this person's, and removes the stand-in user that AMS had made
 * for them.
 */
export async function claimUser({ settings, caller, monitor }: Context, name: string): Promise<void> {
  const scope = resolveScope(settings, { repository: caller.repository, user: name });
  const { repository, user: former } = scope;
  await updateGlobalConfig(settings.home, (config) => setRepositoryUser(config, repository, name, name));
  if (former === name || repository.server) return;
  const store = new MemoryStore({ ...scope, user: name }, settings.home);
  if (await store.withLock("files", () => removeUnusedUser(store, former))) return;
  monitor.say?.(
    `The folder users/${former} is in use and stays, so the remote counts as shared. If only you read it, run \`ams sync --records share --repo ${repository.name}\`.`,
  );
}

/** Renames the user's folder, which is possible only before it is first synced. */
export async function renameUser(context: Context, name: string): Promise<void> {
  const { settings, caller, scope } = context;
  const store = await openStore(context, scope);
  await store.withLock("files", async () => {
    await moveUserFolder(store, checkName("user", name));
    await updateGlobalConfig(settings.home, (config) =>
      setRepositoryUser(config, scope.repository, requestedUser(settings, caller), name),
    );
  });
  const renamedStore = new MemoryStore({ ...scope, user: name }, settings.home);
  queueCommit(context, renamedStore, `Rename ${scope.user} to ${name}`, store.changed);
}

const remoteTips = async (git: Git) =>
  git.exists ? (await git.run(["rev-parse", "--remotes=origin"])).split("\n").filter(Boolean) : [];

/**
 * Removes a user who would otherwise count as a second reader of the remote. Returns false if the user has files or
 * has been synced. The caller holds the `files` lock.
 */
async function removeUnusedUser(store: MemoryStore, user: string): Promise<boolean> {
  const git = new Git(store.root);
  const folder = store.absolutePath(`users/${user}`);
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  if (entries.some((entry) => !entry.isDirectory())) return false;
  for (const tip of await remoteTips(git)) if (await hasUser(git, tip, user)) return false;
  await editRepoFile(store, (file) => {
    const { [user]: _, ...users } = file.users;
    return { ...file, users };
  });
  rmSync(folder, { recursive: true, force: true });
  forgetAudience(git);
  return true;
}

/** The caller holds the `files` lock. */
async function moveUserFolder(store: MemoryStore, name: string): Promise<void> {
  const { user } = store.scope;
  const git = new Git(store.root);
  const folderOf = (userName: string) => store.absolutePath(`users/${userName}`);
  store.requireWritable();
  for (const tip of await remoteTips(git)) {
    if (await isUserSynced(git, tip, user))
      throw new AmsError(
        "INVALID_INPUT",
        `The folder of ${user} has been synced, so other machines may be using it.`,
        `Start a folder of your own with \`ams user use ${name}\`.`,
      );
    if (await hasUser(git, tip, name)) throw nameTakenError(name);
  }
  if (existsSync(folderOf(name))) throw nameTakenError(name);
  if (existsSync(folderOf(user))) renameSync(folderOf(user), folderOf(name));
  if (!isManaged(store.scope)) return;
  await editRepoFile(store, ({ users: { [user]: entry, ...others }, ...file }) => ({
    ...file,
    users: { ...others, [name]: { role: "member", ...entry, memoryDir: userMemoryFolder(name) } },
  }));
}

const nameTakenError = (name: string) =>
  new AmsError("INVALID_INPUT", `The repository already has a user named ${name}.`, "Choose another name.");
