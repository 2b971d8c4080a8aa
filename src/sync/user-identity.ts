import { readGlobalConfig } from "../config/files/global-config.ts";
import { repoFileName } from "../config/files/repo-file.ts";
import { namePattern } from "../config/names.ts";
import { listRegistrations } from "../config/repositories.ts";
import { loginName } from "../config/scope.ts";
import { AmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import { fingerprint } from "../platform/hash.ts";
import { machineId } from "../platform/sqlite/state.ts";
import { userMemoryFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { readRepoPolicyAt } from "./remote-contents.ts";

// Two people may have one user name. git's e-mail address tells them apart, and is in every commit already.

/** These logins are chosen by a system image, and so say nothing about the person. */
const defaultLogins = new Set(
  `root admin administrator user ubuntu debian centos fedora rocky almalinux alpine kali pi core ec2-user azureuser
   opc cloud-user cloudshell vagrant docker node vscode codespace coder gitpod runner jovyan dev developer`.split(
    /\s+/,
  ),
);

const isDefaultLogin = (user: string) => defaultLogins.has(user.toLowerCase());
const realAddress = (address = "") =>
  address && !address.endsWith("@ams.invalid") ? address.toLowerCase() : undefined;

async function ownAddress(git: Git): Promise<string | undefined> {
  return realAddress(process.env.GIT_AUTHOR_EMAIL || (await git.config()).get("user.email"));
}

export async function hasUser(git: Git, commit: string, user: string): Promise<boolean> {
  return Object.hasOwn((await readRepoPolicyAt(git, commit)).file?.users ?? {}, user);
}

/** Lists the authors of the commits in the user's folder, or else of the commit that added the user. */
async function authorAddressesOf(git: Git, commit: string, user: string): Promise<string[]> {
  const authors = (...filter: string[]) => git.list(["log", "-z", "--no-merges", "--format=%ae", commit, ...filter]);
  const folderAuthors = await authors("--", userMemoryFolder(user));
  const addresses =
    folderAuthors.length > 0 ? folderAuthors : await authors(`-S"${userMemoryFolder(user)}"`, "--", repoFileName);
  return addresses.flatMap((address) => realAddress(address) ?? []);
}

/** Whether the user created this memory, rather than joining it later. */
async function isFounder(git: Git, commit: string, user: string): Promise<boolean> {
  const first = (await git.list(["log", "-z", "--diff-filter=A", "--format=%H", commit, "--", repoFileName])).at(-1);
  return first !== undefined && hasUser(git, first, user);
}

/** Says whose the folder of `user` is at `commit`. A default login with no address to compare leaves that unsure. */
async function identifyFolderOwner(git: Git, commit: string, user: string): Promise<"self" | "other" | "unsure"> {
  if (!(await hasUser(git, commit, user))) return "self";
  const own = await ownAddress(git);
  const theirs = await authorAddressesOf(git, commit, user);
  if (own && theirs.length > 0) return theirs.includes(own) ? "self" : "other";
  if (!isDefaultLogin(user) || user !== loginName() || process.env.AMS_USER) return "self";
  // A person's second machine finds the login that created the memory, whereas team mates find one that joined it.
  return (await isFounder(git, commit, user)) ? "unsure" : "other";
}

/** Picks the user name for a repository that was just cloned, with a notice if the person should check it. */
export async function chooseUserName(
  { root, home, scope: { user, repository } }: MemoryStore,
  isExplicit: boolean,
): Promise<{ name: string; notice?: string }> {
  const git = new Git(root);
  const owner = (await git.hasCommit()) ? await identifyFolderOwner(git, "HEAD", user) : "self";
  const clash = `${repository.name} already has a user named ${user}`;
  if (owner === "unsure" && !isExplicit)
    return {
      name: user,
      notice: `${clash}, and with no user.email in git to compare, AMS takes that to be you. If it is someone else, run \`ams user use NAME\` before you go on.`,
    };
  if (owner !== "other") return { name: user };
  const address = await ownAddress(git);
  // One person may commit under two addresses, and says so by giving their name.
  if (isExplicit && !(isDefaultLogin(user) && address && (await authorAddressesOf(git, "HEAD", user)).length > 0))
    return { name: user };
  const name = await pickUnusedName(git, user, address, home);
  const notice = `${clash}, and git's user.email does not show that it is you, so there you are ${name}. If it is you, run \`ams user use ${user} --claim --repo ${repository.name}\`.`;
  return { name, notice };
}

/** The result is the same on every machine that has the person's address. */
async function pickUnusedName(git: Git, user: string, address: string | undefined, home: string): Promise<string> {
  const readable = `${user}-${address?.split("@")[0]}`;
  if (address && namePattern.test(readable) && (await identifyFolderOwner(git, "HEAD", readable)) === "self")
    return readable;
  return `${user.slice(0, 50)}-${fingerprint(address ?? machineId(home)).slice(0, 6)}`;
}

/** Whether the folder of `user` has been exchanged with the remote whose newest commit is `tip`. */
export async function isUserSynced(git: Git, tip: string, user: string): Promise<boolean> {
  const { ok, text: base } = await git.tryRun(["merge-base", "HEAD", tip]);
  return ok && hasUser(git, base, user);
}

/** Stops a sync that would merge this user's folder with that of another person who has the name. */
export async function requireOwnUser({ home, scope }: MemoryStore, git: Git, tip: string): Promise<void> {
  const { user, repository } = scope;
  const isClaimed = listRegistrations(readGlobalConfig(home)).get(repository.name)?.users?.[user] === user;
  if (isClaimed || (await isUserSynced(git, tip, user)) || (await identifyFolderOwner(git, tip, user)) !== "other")
    return;
  throw new AmsError(
    "SYNC_FAILED",
    `The remote already has a user named ${user}, and git's user.email does not show that it is you. Nothing was exchanged.`,
    `If that is someone else, run \`ams user rename NAME --repo ${repository.name}\`. If it is you, run \`ams user use ${user} --claim --repo ${repository.name}\`. Then sync again.`,
  );
}
