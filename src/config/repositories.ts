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
import { checkoutsSeenAt, recordCheckout } from "./projects/checkout-history.ts";
import { projectAliases, resolveCheckoutProject } from "./projects/projects.ts";

// The memory repositories that are registered on this machine, and which repository each project uses.

export interface Repository {
  readonly name: string;
  /** The folder that holds the Markdown. */
  readonly root: string;
  /** The folder of the repository's indexes, with a subfolder for each user. */
  readonly indexDir: string;
  readonly server?: Registration["server"];
}

/** This repository exists on every machine, whether or not it is registered. */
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
    `No repository is named ${JSON.stringify(name)}. Known: ${known.map((candidate) => candidate.name).join(", ")}.`,
    "Register it with `ams repo add NAME DIR`, or choose another with `ams repo use NAME`.",
  );
}

/** The folders of the projects that a person has set up on this machine. */
export function listProjectFolders(home: string, config: GlobalConfig): string[] {
  return [...listRegistrations(config).values()].flatMap(({ locations = [] }) =>
    locations.map((location) => absolutePath(location, home)),
  );
}

/** Leaves out the folders that were moved or deleted, or whose disk is not mounted. */
export function listExistingProjectFolders(home: string, config: GlobalConfig): string[] {
  return listProjectFolders(home, config).filter((folder) => existsSync(folder));
}

function isCheckoutFolder({ folder, mainFolder }: Checkout, location: string): boolean {
  return [folder, mainFolder].includes(realPath(location));
}

export function isRegistered(home: string, config: GlobalConfig, checkout: Checkout): boolean {
  return listProjectFolders(home, config).some((location) => isCheckoutFolder(checkout, location));
}

const boundAtKey = (home: string, checkout: Checkout) => `location of ${localCheckoutId(checkout, home)}`;

/** The folder that a checkout was in when it was last bound to a repository. */
export const lastBoundFolder = (home: string, checkout: Checkout) => getState<string>(home, boundAtKey(home, checkout));

/** Returns the folder in which a project was set up, if the project has moved since. */
function findFormerFolder(home: string, config: GlobalConfig, checkout: Checkout): string | undefined {
  if (isRegistered(home, config, checkout)) return undefined;
  const missingFolders = listRepositories(home, config).flatMap(({ name, root }) =>
    (listRegistrations(config).get(name)?.locations ?? [])
      .map((location) => ({ root, folder: absolutePath(location, home) }))
      .filter(({ folder }) => !existsSync(folder)),
  );
  const boundFolder = missingFolders.length > 0 ? lastBoundFolder(home, checkout) : undefined;
  if (missingFolders.some(({ folder }) => folder === boundFolder)) return boundFolder;
  // A move to another disk is a copy, with a new local id. Only the repository's project record can recognise it.
  const aliasesByRoot = new Map(
    uniq(missingFolders.map(({ root }) => root)).map((root) => [
      root,
      projectAliases(resolveCheckoutProject(checkout, root, home)),
    ]),
  );
  return missingFolders.find(({ root, folder }) => {
    const aliases = aliasesByRoot.get(root) ?? [];
    return aliases.length > 0 && checkoutsSeenAt(home, folder).some((identity) => aliases.includes(identity));
  })?.folder;
}

/** Returns the user that `project start` was given for this project. */
export function findProjectUser(home: string, config: GlobalConfig, checkout: Checkout): string | undefined {
  return projectUserAt(config, findFormerFolder(home, config, checkout) ?? checkout.mainFolder);
}

/** Returns the project's own repository, or else the active one. */
export function resolveRepository(home: string, config: GlobalConfig, checkout: Checkout | undefined): Repository {
  const projectRepository = checkout && findProjectRepository(home, config, checkout);
  return projectRepository ?? findRepository(home, config, config.activeRepository ?? defaultRepositoryName);
}

/** Tries the repository that the project is bound to, then one inside the project, then the one from before a move. */
export function findProjectRepository(home: string, config: GlobalConfig, checkout: Checkout): Repository | undefined {
  const findBound = (matches: (folder: string) => boolean) => {
    for (const [name, { locations = [] }] of listRegistrations(config)) {
      if (locations.some((location) => matches(absolutePath(location, home))))
        return findRepository(home, config, name);
    }
    return undefined;
  };
  const former = findFormerFolder(home, config, checkout);
  return (
    findBound((folder) => isCheckoutFolder(checkout, folder)) ??
    findRepositoryInside(checkout, listRepositories(home, config), home) ??
    findBound((folder) => folder === former)
  );
}

function findRepositoryInside(
  { mainFolder }: Checkout,
  known: readonly Repository[],
  home: string,
): Repository | undefined {
  const folder = join(mainFolder, ".ams", "repositories");
  const root = listFolder(folder)
    .map((name) => join(folder, name))
    .find((path) => realPath(path) === path && [repoFileName, "users"].some((name) => existsSync(join(path, name))));
  if (root === undefined) return undefined;
  const name = `${basename(root)}-${fingerprint(root).slice(0, 6)}`;
  return (
    known.find((candidate) => realPath(candidate.root) === root) ?? { name, root, indexDir: join(home, "index", name) }
  );
}

/** Returns the repository's entry in `config`, to be edited in place. The entry is created if it is missing. */
export function ensureRegistration(config: GlobalConfig, { name, root }: Repository): Registration {
  const registration = listRegistrations(config).get(name) ?? { memoryDir: root };
  config.repositories = { ...config.repositories, [name]: registration };
  return registration;
}

/** Makes this machine's user `localUser` go by the name `user` in one repository. */
export function setRepositoryUser(config: GlobalConfig, repository: Repository, localUser: string, user: string): void {
  const registration = ensureRegistration(config, repository);
  registration.users = { ...registration.users, [localUser]: user };
}

/** Binds a project to a repository, and unbinds it from any other. */
export function bindProject(home: string, config: GlobalConfig, repository: Repository, checkout: Checkout): void {
  const { mainFolder } = checkout;
  const former = findFormerFolder(home, config, checkout);
  setProjectUser(config, mainFolder, projectUserAt(config, former ?? mainFolder));
  if (former !== undefined) setProjectUser(config, former, undefined);
  const isOtherProject = (location: string) => location !== former && !isCheckoutFolder(checkout, location);
  for (const other of Object.values(config.repositories ?? {}))
    other.locations &&= other.locations.filter((location) => isOtherProject(absolutePath(location, home)));
  const registration = ensureRegistration(config, repository);
  registration.locations = [...(registration.locations ?? []), mainFolder];
  // Chats may still name the project's previous folder.
  recordCheckout(home, checkout, lastBoundFolder(home, checkout));
  setState(home, boundAtKey(home, checkout), mainFolder);
}

/**
 * Checks the remote for a memory repository, and returns it as it is stored. Besides unsafe URLs, it rejects two easy
 * mistakes: a bare name, and the project's own code repository.
 */
export function checkMemoryRemote(remoteText: string, checkout: Checkout | undefined): string {
  const url = checkRemote(remoteText);
  const fix = "Give the URL of a repository that is only for memory, such as git@github.com:you/memory.git.";
  // This catches `origin` or `owner/name`, which would be taken for a relative path.
  if (isAbsolute(url) && !isAbsolute(remoteText) && !existsSync(url))
    throw new AmsError("INVALID_INPUT", "The remote is neither a URL nor a folder that exists.", fix);
  const git = checkout?.git;
  if (!git || readRepoPolicy(git.root).file) return url;
  const toComparable = (remote: string) => normaliseRemote(remote) ?? realPath(absolutePath(remote, git.root));
  if (![git.root, ...readRemotes(git)].map(toComparable).includes(toComparable(url))) return url;
  throw new AmsError("INVALID_INPUT", "That is this project's own repository, where AMS never writes.", fix);
}
