import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { uniq } from "es-toolkit";
import type { GitOrigin } from "../../agents/transcripts/reader.ts";
import type { GlobalConfig } from "../../config/files/global-config.ts";
import { readFileIfExists } from "../../config/files/json-file.ts";
import { listLocalCommits, localCheckoutId, readRemotes } from "../../config/projects/aliases.ts";
import { type Checkout, findCheckout, type GitFolders, resolveGitDir } from "../../config/projects/checkout.ts";
import { readCheckoutFolders } from "../../config/projects/identity.ts";
import { listProjects, type Project, projectAliases, resolveCheckoutProject } from "../../config/projects/projects.ts";
import { lastBoundFolder, listProjectFolders } from "../../config/repositories.ts";
import { AmsError } from "../../platform/errors.ts";
import { listFolder, realPath, selfAndAncestors } from "../../platform/fs/paths.ts";
import { queryGit } from "../../platform/git.ts";
import { normaliseRemote } from "../../platform/git-url.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { missingFolderAlias } from "../../store/projects.ts";

/** A project that a chat may belong to. It has a checkout on this machine, or else only its record. */
export interface FolderOwner {
  readonly checkout?: Checkout;
  readonly project?: Project;
  /** Where the checkout's folder was for the chat, whose paths are relative to that. */
  readonly formerRoot?: string;
}

interface Candidate extends FolderOwner {
  readonly checkout: Checkout;
  readonly project: Project;
  readonly identity: string;
  /** Where it was last bound to a repository. */
  readonly boundFolder: string | undefined;
  readonly worktrees: readonly string[];
}

/** Finds the project of a working folder that was moved or removed. Evidence that fits two projects finds none. */
export class FormerFolders {
  readonly #projects: Project[];
  readonly #seen: ReadonlyMap<string, readonly string[]>;
  readonly #candidates: Candidate[];

  constructor(
    private readonly store: MemoryStore,
    config: GlobalConfig,
    wanted: readonly Checkout[],
  ) {
    const { home, root } = store;
    this.#projects = listProjects(root);
    this.#seen = readCheckoutFolders(home);
    const folders = [...wanted.map(({ folder }) => folder), ...listProjectFolders(home, config), ...this.#seen.keys()];
    this.#candidates = uniq(folders).flatMap((folder) => {
      const checkout = presentCheckoutAt(folder, home);
      if (!checkout) return [];
      return {
        checkout,
        project: resolveCheckoutProject(checkout, root, home, this.#projects),
        identity: localCheckoutId(checkout, home),
        boundFolder: lastBoundFolder(home, checkout),
        worktrees: checkout.git ? worktreesOf(checkout.git) : [],
      };
    });
  }

  /** By what this machine and git have recorded of the folder, or of one above it that is gone too. */
  byPlace(folder: string, origin: GitOrigin): FolderOwner | undefined {
    for (const former of selfAndAncestors(realPath(folder)).filter(isGone)) {
      const owners = this.#ownersOf(former).filter(({ checkout }) => !checkout || !this.rulesOut(checkout, origin));
      if (owners.length > 0) return this.#placed(onlyOne(owners), folder, former);
    }
    return undefined;
  }

  byRemote(folder: string, { remote }: GitOrigin): FolderOwner | undefined {
    if (!remote) return undefined;
    const hosted = normaliseRemote(remote);
    const named = this.#candidates.filter(({ checkout }) => hasRemote(checkout, remote));
    // A fork that is kept apart names its upstream too.
    const joined = named.filter(({ checkout }) => !checkout.config?.separate);
    const recorded = hosted ? this.#knownAs(`remote:${hosted}`) : [];
    const repositories = [joined, recorded, named].find((owners) => owners.length > 0) ?? [];
    return this.#placed(
      onlyOne(
        repositories.map((owner) => this.#wholeRepositoryOf(owner)),
        hosted,
      ),
      folder,
    );
  }

  /**
   * Every clone of a starter has its commits, so having one is not enough. The checkout must have made it, or have the
   * name of the chat's folder or remote; and both, if the two name different remotes.
   */
  byCommit(folder: string, { remote, commit = "" }: GitOrigin): FolderOwner | undefined {
    if (!isCommitId(commit)) return undefined;
    const names = [...folder.toLowerCase().split(sep), basename(normaliseRemote(remote ?? "") ?? "")];
    const owners = this.#candidates.filter(({ checkout: { git, mainFolder } }) => {
      const isNamed = names.includes(basename(mainFolder).toLowerCase());
      if (!git || (remote && !isNamed)) return false;
      if (listLocalCommits(git).some((made) => made.startsWith(commit))) return true;
      return isNamed && !(remote && readRemotes(git).some(normaliseRemote)) && hasCommit(git, commit);
    });
    return this.#placed(onlyOne(owners.map((owner) => this.#wholeRepositoryOf(owner))), folder);
  }

  /** By the project that a person has merged this folder's earlier chats into. */
  byMerge(folder: string): FolderOwner | undefined {
    const [owner] = this.#knownAs(missingFolderAlias(folder));
    return owner?.project && owner.project.records.length > 1 ? this.#placed(owner, folder) : undefined;
  }

  /** Whether the chat was in another repository: this one has never had its remote, and lacks its commit. */
  rulesOut(checkout: Checkout, { remote = "", commit = "" }: GitOrigin): boolean {
    const { git } = checkout;
    const hosted = normaliseRemote(remote);
    if (!git || !hosted || !readRemotes(git).some(normaliseRemote) || hasRemote(checkout, remote)) return false;
    const { records } = resolveCheckoutProject(checkout, this.store.root, this.store.home, this.#projects);
    const had = records.flatMap(({ aliases, former_sources = [] }) => [...aliases, ...former_sources]);
    if (had.some((alias) => alias.split("#")[0] === `remote:${hosted}`)) return false;
    return !isCommitId(commit) || !hasCommit(git, commit);
  }

  #ownersOf(former: string): FolderOwner[] {
    const seen = (this.#seen.get(former) ?? []).flatMap((identity): FolderOwner[] => {
      const moved = this.#candidates.find((candidate) => candidate.identity === identity);
      return moved ? [moved] : this.#knownAs(identity);
    });
    const bound = this.#candidates.filter(({ boundFolder }) => boundFolder === former);
    const linked = this.#candidates.filter(({ worktrees }) => worktrees.includes(former));
    return [...seen, ...bound, ...linked.map((owner) => this.#wholeRepositoryOf(owner))];
  }

  #knownAs(alias: string): FolderOwner[] {
    return this.#projects
      .filter((project) => projectAliases(project).includes(alias))
      .map((project) => this.#candidates.find((candidate) => candidate.project.id === project.id) ?? { project });
  }

  /** A remote, a commit and a worktree are a repository's, and not one package's. */
  #wholeRepositoryOf(owner: FolderOwner): FolderOwner {
    const { home, root } = this.store;
    const { git, folder } = owner.checkout ?? {};
    const checkout = git && git.root !== folder ? presentCheckoutAt(git.root, home) : undefined;
    return checkout ? { checkout, project: resolveCheckoutProject(checkout, root, home, this.#projects) } : owner;
  }

  #placed(owner: FolderOwner | undefined, folder: string, formerRoot?: string): FolderOwner | undefined {
    if (!owner?.checkout) return owner;
    const root = owner.checkout.folder;
    const inside = formerRoot === undefined ? likelySubfolderOf(folder, root) : relative(formerRoot, realPath(folder));
    // It may have been in a package that is a project of its own.
    const checkout = findCheckout(join(root, inside), this.store.home) ?? owner.checkout;
    // A chat from another system has a path that means nothing here.
    const former = isAbsolute(folder) ? resolve(folder, relative(join(root, inside), checkout.folder)) : folder;
    return { checkout, formerRoot: former };
  }
}

/** A worktree whose main checkout has moved is still there, but no longer says whose it is. */
export function isGone(folder: string): boolean {
  return !existsSync(folder) || (existsSync(join(folder, ".git")) && !existsSync(resolveGitDir(folder)));
}

function presentCheckoutAt(folder: string, home: string): Checkout | undefined {
  try {
    return isGone(folder) ? undefined : findCheckout(folder, home);
  } catch (error) {
    if (error instanceof AmsError) return undefined;
    throw error;
  }
}

/** Checkouts that have no record yet are one project if they share `remote`. */
function onlyOne(owners: readonly FolderOwner[], remote?: string): FolderOwner | undefined {
  const keys = owners.map(({ project, checkout }) => project?.id ?? remote ?? checkout?.mainFolder);
  return uniq(keys).length === 1 ? owners[0] : undefined;
}

/** git keeps a worktree's path until it is pruned. */
function worktreesOf({ common }: GitFolders): string[] {
  return listFolder(join(common, "worktrees")).flatMap((name) => {
    const record = join(common, "worktrees", name);
    const pointer = readFileIfExists(join(record, "gitdir"))?.toString().trim();
    return pointer ? realPath(dirname(resolve(record, pointer))) : [];
  });
}

/** A relative path says nothing without the folder that it was relative to. */
export function hasRemote({ git }: Checkout, remote: string): boolean {
  const wanted = normaliseRemote(remote) ?? remote;
  const urls = git ? [git.root, ...readRemotes(git)] : [];
  return urls.some((url) => (normaliseRemote(url) ?? url) === wanted && (url !== wanted || isAbsolute(url)));
}

const isCommitId = (text: string) => /^[\da-f]{7,64}$/.test(text);
const hasCommit = ({ root }: GitFolders, commit: string) =>
  queryGit("-C", root, "-c", "protocol.allow=never", "cat-file", "-e", `${commit}^{commit}`) !== undefined;

/** The longest end of the former path that is also a path in the checkout. */
function likelySubfolderOf(folder: string, root: string): string {
  const ends = selfAndAncestors(folder).map((above) => relative(above, folder));
  return ends.findLast((end) => existsSync(join(root, end))) ?? "";
}
