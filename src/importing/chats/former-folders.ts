import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { uniq } from "es-toolkit";
import type { GitOrigin } from "../../agents/transcripts/reader.ts";
import type { GlobalConfig } from "../../config/files/global-config.ts";
import { readFileIfExists } from "../../config/files/json-file.ts";
import { listLocalCommits, localCheckoutId, readRemotes } from "../../config/projects/aliases.ts";
import { type Checkout, findCheckout, type GitFolders, resolveGitDir } from "../../config/projects/checkout.ts";
import { readCheckoutFolders } from "../../config/projects/checkout-history.ts";
import { listProjects, type Project, projectAliases, resolveCheckoutProject } from "../../config/projects/projects.ts";
import { lastBoundFolder, listProjectFolders } from "../../config/repositories.ts";
import { AmsError } from "../../platform/errors.ts";
import { listFolder, realPath, selfAndAncestors } from "../../platform/fs/paths.ts";
import { queryGit } from "../../platform/git.ts";
import { normaliseRemote } from "../../platform/git-url.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { missingFolderAlias } from "../../store/projects.ts";

/** A project that a chat may belong to. It has a checkout on this machine, or else only its record in the store. */
export interface FolderOwner {
  readonly checkout?: Checkout;
  readonly project?: Project;
  /** Where the checkout's folder was at the time of the chat, whose paths are relative to that. */
  readonly formerRoot?: string;
}

/** A checkout that exists on this machine now. */
interface LocalCheckout extends FolderOwner {
  readonly checkout: Checkout;
  readonly project: Project;
  readonly identity: string;
  /** Where the checkout was when it was last bound to a memory repository. */
  readonly boundFolder: string | undefined;
  readonly worktrees: readonly string[];
}

/** Finds the project of a working folder that was moved or removed. Evidence that fits two projects finds none. */
export class FormerFolders {
  readonly #projects: Project[];
  /** For each folder in which AMS has seen a checkout, the identities of the checkouts that were there. */
  readonly #identitiesByFolder: ReadonlyMap<string, readonly string[]>;
  readonly #checkouts: LocalCheckout[];

  constructor(
    private readonly store: MemoryStore,
    config: GlobalConfig,
    wantedCheckouts: readonly Checkout[],
  ) {
    const { home, root } = store;
    this.#projects = listProjects(root);
    this.#identitiesByFolder = readCheckoutFolders(home);
    const folders = uniq([
      ...wantedCheckouts.map(({ folder }) => folder),
      ...listProjectFolders(home, config),
      ...this.#identitiesByFolder.keys(),
    ]);
    this.#checkouts = folders.flatMap((folder) => {
      const checkout = findExistingCheckout(folder, home);
      if (!checkout) return [];
      return {
        checkout,
        project: this.#projectOf(checkout),
        identity: localCheckoutId(checkout, home),
        boundFolder: lastBoundFolder(home, checkout),
        worktrees: checkout.git ? listWorktrees(checkout.git) : [],
      };
    });
  }

  /** Goes by what this machine and git have recorded of the folder, or of an ancestor that is gone too. */
  findByPath(folder: string, origin: GitOrigin): FolderOwner | undefined {
    for (const formerRoot of selfAndAncestors(realPath(folder)).filter(isFolderGone)) {
      const owners = this.#findRecordedOwners(formerRoot).filter(
        ({ checkout }) => !checkout || !this.rulesOut(checkout, origin),
      );
      if (owners.length > 0) return this.#withFormerRoot(pickIfUnambiguous(owners), folder, formerRoot);
    }
    return undefined;
  }

  findByRemote(folder: string, { remote }: GitOrigin): FolderOwner | undefined {
    if (!remote) return undefined;
    const hostedRemote = normaliseRemote(remote);
    const withRemote = this.#checkouts.filter(({ checkout }) => hasRemote(checkout, remote));
    // A fork that is a separate project has its upstream's remote too, so it is the last choice.
    const withoutForks = withRemote.filter(({ checkout }) => !checkout.config?.separate);
    const withAlias = hostedRemote ? this.#findByAlias(`remote:${hostedRemote}`) : [];
    const bestMatches = [withoutForks, withAlias, withRemote].find((matches) => matches.length > 0) ?? [];
    const owners = bestMatches.map((owner) => this.#toRepositoryRoot(owner));
    return this.#withFormerRoot(pickIfUnambiguous(owners, hostedRemote), folder);
  }

  /**
   * Every clone of a starter template has the template's commits, so having the commit is not enough. The checkout must
   * have made the commit, or have the name of the chat's folder or remote. It needs both if the two have different
   * remotes.
   */
  findByCommit(folder: string, { remote, commit = "" }: GitOrigin): FolderOwner | undefined {
    if (!isCommitId(commit)) return undefined;
    const names = [...folder.toLowerCase().split(sep), basename(normaliseRemote(remote ?? "") ?? "")];
    const matches = this.#checkouts.filter(({ checkout: { git, mainFolder } }) => {
      const hasSameName = names.includes(basename(mainFolder).toLowerCase());
      if (!git || (remote && !hasSameName)) return false;
      if (listLocalCommits(git).some((localCommit) => localCommit.startsWith(commit))) return true;
      return hasSameName && !(remote && hasHostedRemote(git)) && hasCommit(git, commit);
    });
    const owners = matches.map((owner) => this.#toRepositoryRoot(owner));
    return this.#withFormerRoot(pickIfUnambiguous(owners), folder);
  }

  /** Goes by the project that a person has merged this folder's earlier chats into. */
  findByMerge(folder: string): FolderOwner | undefined {
    const [owner] = this.#findByAlias(missingFolderAlias(folder));
    return owner?.project && owner.project.records.length > 1 ? this.#withFormerRoot(owner, folder) : undefined;
  }

  /**
   * Whether the chat was in another repository than the checkout, which has never had its remote and lacks its commit.
   */
  rulesOut(checkout: Checkout, { remote = "", commit = "" }: GitOrigin): boolean {
    const { git } = checkout;
    const hostedRemote = normaliseRemote(remote);
    if (!git || !hostedRemote || !hasHostedRemote(git) || hasRemote(checkout, remote)) return false;
    const { records } = this.#projectOf(checkout);
    const allAliases = records.flatMap(({ aliases, former_sources = [] }) => [...aliases, ...former_sources]);
    if (allAliases.some((alias) => alias.split("#")[0] === `remote:${hostedRemote}`)) return false;
    return !isCommitId(commit) || !hasCommit(git, commit);
  }

  #projectOf(checkout: Checkout): Project {
    return resolveCheckoutProject(checkout, this.store.root, this.store.home, this.#projects);
  }

  /** Lists the projects that were seen in the folder, were bound there, or had a worktree there. */
  #findRecordedOwners(folder: string): FolderOwner[] {
    const seenThere = (this.#identitiesByFolder.get(folder) ?? []).flatMap((identity): FolderOwner[] => {
      const movedCheckout = this.#checkouts.find((local) => local.identity === identity);
      return movedCheckout ? [movedCheckout] : this.#findByAlias(identity);
    });
    const boundThere = this.#checkouts.filter(({ boundFolder }) => boundFolder === folder);
    const withWorktree = this.#checkouts.filter(({ worktrees }) => worktrees.includes(folder));
    return [...seenThere, ...boundThere, ...withWorktree.map((owner) => this.#toRepositoryRoot(owner))];
  }

  #findByAlias(alias: string): FolderOwner[] {
    return this.#projects
      .filter((project) => projectAliases(project).includes(alias))
      .map((project) => this.#checkouts.find((local) => local.project.id === project.id) ?? { project });
  }

  /** A remote, a commit and a worktree identify a whole git repository, and not one package in it. */
  #toRepositoryRoot(owner: FolderOwner): FolderOwner {
    const { git, folder } = owner.checkout ?? {};
    const checkout = git && git.root !== folder ? findExistingCheckout(git.root, this.store.home) : undefined;
    return checkout ? { checkout, project: this.#projectOf(checkout) } : owner;
  }

  /** Finds the chat's folder in the owner's present checkout, and from that where the checkout used to be. */
  #withFormerRoot(owner: FolderOwner | undefined, folder: string, recordedRoot?: string): FolderOwner | undefined {
    if (!owner?.checkout) return owner;
    const root = owner.checkout.folder;
    const subfolder =
      recordedRoot === undefined ? guessSubfolder(folder, root) : relative(recordedRoot, realPath(folder));
    const presentFolder = join(root, subfolder);
    // The chat may have been in a package that is a project of its own.
    const checkout = findCheckout(presentFolder, this.store.home) ?? owner.checkout;
    // A chat from another operating system has a path that means nothing here.
    const formerRoot = isAbsolute(folder) ? resolve(folder, relative(presentFolder, checkout.folder)) : folder;
    return { checkout, formerRoot };
  }
}

/** A worktree whose main checkout has moved counts as gone too, because it no longer says whose it is. */
export function isFolderGone(folder: string): boolean {
  return !existsSync(folder) || (existsSync(join(folder, ".git")) && !existsSync(resolveGitDir(folder)));
}

function findExistingCheckout(folder: string, home: string): Checkout | undefined {
  try {
    return isFolderGone(folder) ? undefined : findCheckout(folder, home);
  } catch (error) {
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}

/**
 * Returns the first owner if they are all one project. Checkouts with no record yet are one project if they share
 * `remote`.
 */
function pickIfUnambiguous(owners: readonly FolderOwner[], remote?: string): FolderOwner | undefined {
  const keys = owners.map(({ project, checkout }) => project?.id ?? remote ?? checkout?.mainFolder);
  return uniq(keys).length === 1 ? owners[0] : undefined;
}

/** Includes deleted worktrees, because git keeps a worktree's path until it is pruned. */
function listWorktrees({ common }: GitFolders): string[] {
  return listFolder(join(common, "worktrees")).flatMap((name) => {
    const record = join(common, "worktrees", name);
    const pointer = readFileIfExists(join(record, "gitdir"))?.toString().trim();
    return pointer ? realPath(dirname(resolve(record, pointer))) : [];
  });
}

export function hasRemote({ git }: Checkout, remote: string): boolean {
  const wanted = normaliseRemote(remote) ?? remote;
  const urls = git ? [git.root, ...readRemotes(git)] : [];
  // A remote that is a relative path matches nothing, since the folder that it was relative to is unknown.
  return urls.some((url) => (normaliseRemote(url) ?? url) === wanted && (url !== wanted || isAbsolute(url)));
}

const hasHostedRemote = (git: GitFolders) => readRemotes(git).some(normaliseRemote);
const isCommitId = (text: string) => /^[\da-f]{7,64}$/.test(text);
const hasCommit = ({ root }: GitFolders, commit: string) =>
  queryGit("-C", root, "-c", "protocol.allow=never", "cat-file", "-e", `${commit}^{commit}`) !== undefined;

/** Returns the longest suffix of the former path that is also a path under `root`. */
function guessSubfolder(formerFolder: string, root: string): string {
  const suffixes = selfAndAncestors(formerFolder).map((ancestor) => relative(ancestor, formerFolder));
  return suffixes.findLast((suffix) => existsSync(join(root, suffix))) ?? "";
}
