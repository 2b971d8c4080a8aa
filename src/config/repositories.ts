import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { uniq } from "es-toolkit";
import { AmsError } from "../platform/errors.ts";
import { absolutePath, listFolder, realPath } from "../platform/fs/paths.ts";
import { checkRemote, normaliseRemote } from "../platform/git-url.ts";
import { fingerprint } from "../platform/hash.ts";
import { getState, setState } from "../platform/sqlite/state.ts";
import { type GlobalConfig, projectUserAt, type Registration, setProjectUser } from "./files/global-config.ts";
import { readRepoPolicy, repoFileName } from "./files/repo-file.ts";
import { localCheckoutId, readRemotes } from "./projects/aliases.ts";
import type { Checkout } from "./projects/checkout.ts";
import { checkoutsSeenAt, recordCheckout } from "./projects/identity.ts";
import { projectAliases, resolveCheckoutProject } from "./projects/projects.ts";

export interface Repository {
  readonly name: string;
  /** The folder that holds the Markdown. */
  readonly root: string;
  /** Its indexes, a folder for each user. */
  readonly indexDir: string;
  readonly server?: Registration["server"];
}

/** Exists on every machine, registered or not. */
export const defaultRepositoryName = "default_repo";

export function listRegistrations({ repositories, memoryDir, indexDir }: GlobalConfig): Map<string, Registration> {
  const builtIn = { memoryDir: memoryDir ?? join("repositories", "default"), ...(indexDir && { indexDir }) };
  return new Map(Object.entries({ [defaultRepositoryName]: builtIn, ...repositories }));
}

export function listRepositories(home: string, config: GlobalConfig): Repository[] {
  return Array.from(listRegistrations(config), ([name, { memoryDir, indexDir, server }]) => ({
    name,
    root: absolutePath(memoryDir, home),
    indexDir: absolutePath(indexDir || join("index", name), home),
    ...(server && { server }),
  }));
}

export function findRepository(home: string, config: GlobalConfig, name: string): Repository {
  const known = listRepositories(home, config);
  const repository = known.find((candidate) => candidate.name === name);
  if (repository) return repository;
  throw new AmsError(
    "UNKNOWN_REPOSITORY",
    `No repository is named ${JSON.stringify(name)}. Known: ${known.map((one) => one.name).join(", ")}.`,
    "Register it with `ams repo add NAME DIR`, or choose another with `ams repo use NAME`.",
  );
}

/** The folders of the projects that a person has set up on this machine. */
export function listProjectFolders(home: string, config: GlobalConfig): string[] {
  return [...listRegistrations(config).values()].flatMap(({ locations = [] }) =>
    locations.map((one) => absolutePath(one, home)),
  );
}

/** Less those that were moved or deleted, or whose disk is away. */
export function listExistingProjectFolders(home: string, config: GlobalConfig): string[] {
  return listProjectFolders(home, config).filter((folder) => existsSync(folder));
}

function isFolderOf({ folder, mainFolder }: Checkout, location: string): boolean {
  return [folder, mainFolder].includes(realPath(location));
}

export function isRegistered(home: string, config: GlobalConfig, checkout: Checkout): boolean {
  return listProjectFolders(home, config).some((location) => isFolderOf(checkout, location));
}

const boundAtKey = (home: string, checkout: Checkout) => `location of ${localCheckoutId(checkout, home)}`;

/** The folder that a checkout was in when it was last bound to a repository. */
export const lastBoundFolder = (home: string, checkout: Checkout) => getState<string>(home, boundAtKey(home, checkout));

/** Where a project was set up, if it has been moved since. */
function formerFolderOf(home: string, config: GlobalConfig, checkout: Checkout): string | undefined {
  if (isRegistered(home, config, checkout)) return undefined;
  const gone = listRepositories(home, config).flatMap(({ name, root }) =>
    (listRegistrations(config).get(name)?.locations ?? [])
      .map((location) => ({ root, folder: absolutePath(location, home) }))
      .filter(({ folder }) => !existsSync(folder)),
  );
  const bound = gone.length > 0 ? lastBoundFolder(home, checkout) : undefined;
  if (gone.some(({ folder }) => folder === bound)) return bound;
  // A move to another disk is a copy, which only its repository's record of the project can tell from a stranger.
  const aliasesIn = new Map(
    uniq(gone.map(({ root }) => root)).map((root) => [
      root,
      projectAliases(resolveCheckoutProject(checkout, root, home)),
    ]),
  );
  return gone.find(({ root, folder }) => {
    const aliases = aliasesIn.get(root) ?? [];
    return aliases.length > 0 && checkoutsSeenAt(home, folder).some((identity) => aliases.includes(identity));
  })?.folder;
}

/** The user that `project start` was given for this project. */
export function findProjectUser(home: string, config: GlobalConfig, checkout: Checkout): string | undefined {
  return projectUserAt(config, formerFolderOf(home, config, checkout) ?? checkout.mainFolder);
}

/** The one that last bound this project, else one inside the project, else the active one. */
export function resolveRepository(home: string, config: GlobalConfig, checkout: Checkout | undefined): Repository {
  const own = checkout && findProjectRepository(home, config, checkout);
  return own ?? findRepository(home, config, config.activeRepository ?? defaultRepositoryName);
}

export function findProjectRepository(home: string, config: GlobalConfig, checkout: Checkout): Repository | undefined {
  const boundAt = (isIt: (folder: string) => boolean) => {
    const [name] =
      [...listRegistrations(config)].find(([, { locations }]) =>
        locations?.some((one) => isIt(absolutePath(one, home))),
      ) ?? [];
    return name === undefined ? undefined : findRepository(home, config, name);
  };
  const former = formerFolderOf(home, config, checkout);
  return (
    boundAt((folder) => isFolderOf(checkout, folder)) ??
    repositoryInside(checkout, listRepositories(home, config), home) ??
    boundAt((folder) => folder === former)
  );
}

function repositoryInside(
  { mainFolder }: Checkout,
  known: readonly Repository[],
  home: string,
): Repository | undefined {
  const folder = join(mainFolder, ".ams", "repositories");
  const root = listFolder(folder)
    .map((name) => join(folder, name))
    .find((one) => realPath(one) === one && [repoFileName, "users"].some((name) => existsSync(join(one, name))));
  if (root === undefined) return undefined;
  const name = `${basename(root)}-${fingerprint(root).slice(0, 6)}`;
  return known.find((one) => realPath(one.root) === root) ?? { name, root, indexDir: join(home, "index", name) };
}

/** The entry in `config` itself, to change. The default repository gets one when it first needs it. */
export function ensureRegistration(config: GlobalConfig, { name, root }: Repository): Registration {
  const registration = listRegistrations(config).get(name) ?? { memoryDir: root };
  config.repositories = { ...config.repositories, [name]: registration };
  return registration;
}

/** Has this machine's user `asked` go by the name `user` in one repository. */
export function setRepositoryUser(config: GlobalConfig, repository: Repository, asked: string, user: string): void {
  const registration = ensureRegistration(config, repository);
  registration.users = { ...registration.users, [asked]: user };
}

/** A project is in one repository's `locations` at a time. */
export function bindProject(home: string, config: GlobalConfig, repository: Repository, checkout: Checkout): void {
  const { mainFolder } = checkout;
  const former = formerFolderOf(home, config, checkout);
  setProjectUser(config, mainFolder, projectUserAt(config, former ?? mainFolder));
  if (former !== undefined) setProjectUser(config, former, undefined);
  const isAnothers = (location: string) => location !== former && !isFolderOf(checkout, location);
  for (const other of Object.values(config.repositories ?? {}))
    other.locations &&= other.locations.filter((location) => isAnothers(absolutePath(location, home)));
  const registration = ensureRegistration(config, repository);
  registration.locations = [...(registration.locations ?? []), mainFolder];
  // Chats may still name the folder that this replaces.
  recordCheckout(home, checkout, lastBoundFolder(home, checkout));
  setState(home, boundAtKey(home, checkout), mainFolder);
}

/** A remote for a memory, as it is stored. Besides what is unsafe, it refuses two slips that are easy to make. */
export function checkMemoryRemote(written: string, checkout: Checkout | undefined): string {
  const url = checkRemote(written);
  const fix = "Give the URL of a repository that is only for memory, such as git@github.com:you/memory.git.";
  // `origin`, or `owner/name`.
  if (isAbsolute(url) && !isAbsolute(written) && !existsSync(url))
    throw new AmsError("INVALID_INPUT", "The remote is neither a URL nor a folder that exists.", fix);
  const git = checkout?.git;
  if (!git || readRepoPolicy(git.root).file) return url;
  const identityOf = (remote: string) => normaliseRemote(remote) ?? realPath(absolutePath(remote, git.root));
  if (![git.root, ...readRemotes(git)].map(identityOf).includes(identityOf(url))) return url;
  throw new AmsError("INVALID_INPUT", "That is this project's own repository, where AMS never writes.", fix);
}
