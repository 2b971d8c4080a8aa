// Decides which project a chat belongs to, from its working folder, and whether this import takes it.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import type { GitOrigin } from "../../agents/transcripts/reader.ts";
import { listDisabledProjectKeys } from "../../config/enabled-projects.ts";
import type { GlobalConfig } from "../../config/files/global-config.ts";
import { type Checkout, checkoutAt, findCheckout } from "../../config/projects/checkout.ts";
import { listProjects, type Project, resolveCheckoutProject } from "../../config/projects/projects.ts";
import { findProjectRepository, listRegistrations } from "../../config/repositories.ts";
import { AmsError } from "../../platform/errors.ts";
import { realPath, selfAndAncestors } from "../../platform/fs/paths.ts";
import { normaliseRemote } from "../../platform/git-url.ts";
import type { MemoryStore } from "../../store/memory-store.ts";
import { registerMissingProject, registerProject } from "../../store/projects.ts";
import { type FolderOwner, FormerFolders, hasRemote, isFolderGone } from "./former-folders.ts";
import type { TurnPolicy } from "./screen-turns.ts";

/** The projects whose chats to import: those of these checkouts, or all. */
export type ProjectFilter = readonly Checkout[] | "all";

/** Where the chats of one working folder belong. */
export interface ChatDestination {
  /**
   * Undefined if no checkout is known. If the chats' folder is gone, `folder` is where the project's root used to be.
   */
  readonly checkout: Checkout | undefined;
  readonly ignorePaths: TurnPolicy["ignorePaths"];
  /** Returns the project's id, and registers the project if it is new. */
  projectId(): Promise<string | undefined>;
}

/** Maps working folders to projects, and caches the answers. */
export class DestinationResolver {
  readonly #byLocation = new Map<string, ChatDestination | undefined>();
  readonly #byCheckout = new Map<string, ChatDestination | undefined>();
  #knownProjects: Project[] | undefined;
  #formerFolders: FormerFolders | undefined;

  constructor(
    private readonly store: MemoryStore,
    private readonly config: GlobalConfig,
    private readonly projects: ProjectFilter,
  ) {}

  /** Returns undefined if the folder's chats are not to be imported. */
  resolve(folder: string | undefined, origin: GitOrigin = {}): ChatDestination | undefined {
    const key = JSON.stringify([folder, origin.remote, origin.commit]);
    if (!this.#byLocation.has(key)) this.#byLocation.set(key, this.#findDestination(folder, origin));
    return this.#byLocation.get(key);
  }

  #findDestination(folder: string | undefined, origin: GitOrigin): ChatDestination | undefined {
    try {
      const { checkout, project, formerRoot }: FolderOwner =
        folder === undefined ? {} : this.#findOwner(folder, origin);
      if (!checkout) return this.#resolveWithoutCheckout(folder, origin, project);
      const destination = this.#resolveCheckout(checkout);
      return destination && formerRoot
        ? { ...destination, checkout: { ...checkout, folder: formerRoot } }
        : destination;
    } catch (error) {
      // A project whose configuration cannot be read may have turned memory off.
      if (error instanceof AmsError && error.code === "INVALID_CONFIG") return undefined;
      throw error;
    }
  }

  /** Tries the evidence from the strongest to the weakest, starting with the folder itself. */
  #findOwner(folder: string, origin: GitOrigin): FolderOwner {
    if (folder.includes("\0")) return {};
    const isLocalPath = isAbsolute(folder);
    const checkout = isLocalPath ? findCheckoutOfChat(folder, this.store.home) : undefined;
    const isPresent = checkout && existsSync(folder);
    if (isPresent && (!origin.remote || hasRemote(checkout, origin.remote))) return { checkout };

    const { store, config, projects } = this;
    this.#formerFolders ??= new FormerFolders(store, config, projects === "all" ? [] : projects);
    const formerFolders = this.#formerFolders;
    // Another repository, or a plain folder, may have taken the place of the chat's repository.
    const mayBeReplaced = checkout?.git ? formerFolders.rulesOut(checkout, origin) : true;
    if (isPresent) return (mayBeReplaced && formerFolders.findByRemote(folder, origin)) || { checkout };

    const pathOwner = isLocalPath ? formerFolders.findByPath(folder, origin) : undefined;
    if (pathOwner) return pathOwner;
    if (!mayBeReplaced) return { checkout };
    const remoteOwner = formerFolders.findByRemote(folder, origin);
    if (remoteOwner?.checkout) return remoteOwner;
    const owner = formerFolders.findByCommit(folder, origin) ?? formerFolders.findByMerge(folder) ?? remoteOwner;
    return owner ?? (checkout?.git ? {} : { checkout });
  }

  #resolveCheckout(checkout: Checkout): ChatDestination | undefined {
    if (!this.#byCheckout.has(checkout.folder)) {
      const register = () => registerProject(this.store, checkout);
      const destination = this.#isWanted(checkout) ? this.#createDestination(checkout, register) : undefined;
      this.#byCheckout.set(checkout.folder, destination);
    }
    return this.#byCheckout.get(checkout.folder);
  }

  /** With only a remote to go by, the chats belong to whichever checkout has that remote, now or later. */
  #resolveWithoutCheckout(
    folder: string | undefined,
    { remote }: GitOrigin,
    project?: Project,
  ): ChatDestination | undefined {
    const { store, config } = this;
    if (this.projects !== "all" || config.enabled === false || this.#wasInOtherRepository(folder)) return undefined;
    if (project) {
      const isDisabled = listDisabledProjectKeys({ home: store.home, config }, store.root).includes(project.id ?? "");
      return isDisabled ? undefined : this.#createDestination(undefined, async () => project);
    }
    const register = () => registerMissingProject(store, folder, remote && normaliseRemote(remote));
    return this.#createDestination(undefined, register);
  }

  /** Whether the folder is registered with another memory repository than the one being imported into. */
  #wasInOtherRepository(folder: string | undefined): boolean {
    const { store, config } = this;
    const ancestors = folder === undefined ? [] : selfAndAncestors(folder);
    return [...listRegistrations(config)].some(
      ([name, { locations = [] }]) =>
        name !== store.scope.repository.name && locations.some((location) => ancestors.includes(location)),
    );
  }

  /**
   * A project is never wanted if it has memory off, or keeps its memory in another repository, which other people may
   * read.
   */
  #isWanted(checkout: Checkout): boolean {
    const { store, config, projects } = this;
    if ((checkout.config?.enabled ?? config.enabled) === false) return false;
    if (projects !== "all" && projects.some(({ mainFolder }) => mainFolder === checkout.mainFolder)) return true;
    if ((findProjectRepository(store.home, config, checkout)?.root ?? store.root) !== store.root) return false;
    if (projects === "all") return true;
    const id = this.#findProjectId(checkout);
    return id !== undefined && projects.some((wanted) => this.#findProjectId(wanted) === id);
  }

  #findProjectId(checkout: Checkout): string | undefined {
    const { root, home } = this.store;
    this.#knownProjects ??= listProjects(root);
    return resolveCheckoutProject(checkout, root, home, this.#knownProjects).id;
  }

  #createDestination(checkout: Checkout | undefined, register: () => Promise<Project>): ChatDestination {
    let id: Promise<string | undefined> | undefined;
    return {
      checkout,
      ignorePaths: ignorePatternsOf(this.config, checkout),
      projectId: () => {
        id ??= this.store.withLock("files", register).then((project) => project.id);
        return id;
      },
    };
  }
}

/**
 * Returns the user's `ignorePaths` and the project's as two lists, so that a project can add patterns but not undo any.
 */
export function ignorePatternsOf(config: GlobalConfig, checkout: Checkout | undefined): string[][] {
  return [config.ignorePaths ?? [], checkout?.config?.ignorePaths ?? []];
}

/** A folder that is in no project counts as a project of its own, and stays that project if it is set up later. */
function findCheckoutOfChat(folder: string, home: string): Checkout | undefined {
  let checkout = findCheckout(folder, home);
  if (!checkout && existsSync(folder) && realPath(folder) !== realPath(homedir()))
    checkout = { ...checkoutAt(realPath(folder)), config: undefined };
  return checkout?.git && isFolderGone(checkout.git.root) ? undefined : checkout;
}
