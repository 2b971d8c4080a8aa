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
import { type FolderOwner, FormerFolders, hasRemote, isGone } from "./former-folders.ts";
import type { TurnPolicy } from "./screen-turns.ts";

/** Whose chats to take: those of these checkouts' projects, or of any. */
export type ProjectFilter = readonly Checkout[] | "all";

/** Where the chats of one working folder belong. */
export interface ChatDestination {
  /** Undefined if no checkout is known. For a folder that is gone, its `folder` is where the project's root then was. */
  readonly checkout: Checkout | undefined;
  readonly ignorePaths: TurnPolicy["ignorePaths"];
  /** The project's id. It is minted if it is new. */
  projectId(): Promise<string | undefined>;
}

/** Maps working folders to projects, each once. */
export class DestinationResolver {
  readonly #byFolder = new Map<string, ChatDestination | undefined>();
  readonly #byCheckout = new Map<string, ChatDestination | undefined>();
  #known: Project[] | undefined;
  #formerFolders: FormerFolders | undefined;

  constructor(
    private readonly store: MemoryStore,
    private readonly config: GlobalConfig,
    private readonly projects: ProjectFilter,
  ) {}

  /** Undefined if its chats are not to be taken. */
  resolve(folder: string | undefined, origin: GitOrigin = {}): ChatDestination | undefined {
    const key = JSON.stringify([folder, origin.remote, origin.commit]);
    if (!this.#byFolder.has(key)) this.#byFolder.set(key, this.#find(folder, origin));
    return this.#byFolder.get(key);
  }

  #find(folder: string | undefined, origin: GitOrigin): ChatDestination | undefined {
    try {
      const { checkout, project, formerRoot }: FolderOwner = folder === undefined ? {} : this.#ownerOf(folder, origin);
      if (!checkout) return this.#withoutCheckout(folder, origin, project);
      if (!this.#byCheckout.has(checkout.folder)) {
        const register = () => registerProject(this.store, checkout);
        this.#byCheckout.set(
          checkout.folder,
          this.#takes(checkout) ? this.#destination(checkout, register) : undefined,
        );
      }
      const destination = this.#byCheckout.get(checkout.folder);
      return destination && formerRoot
        ? { ...destination, checkout: { ...checkout, folder: formerRoot } }
        : destination;
    } catch (error) {
      // A project whose configuration cannot be read may be one that has turned memory off.
      if (error instanceof AmsError && error.code === "INVALID_CONFIG") return undefined;
      throw error;
    }
  }

  #ownerOf(folder: string, origin: GitOrigin): FolderOwner {
    if (folder.includes("\0")) return {};
    const isPath = isAbsolute(folder);
    const found = isPath ? checkoutOf(folder, this.store.home) : undefined;
    const checkout = found?.git && isGone(found.git.root) ? undefined : found;
    const isThere = checkout && existsSync(folder);
    if (isThere && (!origin.remote || hasRemote(checkout, origin.remote))) return { checkout };

    const { store, config, projects } = this;
    this.#formerFolders ??= new FormerFolders(store, config, projects === "all" ? [] : projects);
    const former = this.#formerFolders;
    const isOthers = checkout?.git ? former.rulesOut(checkout, origin) : true;
    // Another repository, or a plain folder, may have taken the place of the chat's.
    if (isThere) return (isOthers && former.byRemote(folder, origin)) || { checkout };
    const placed = isPath ? former.byPlace(folder, origin) : undefined;
    if (placed || !isOthers) return placed ?? { checkout };
    const owner = former.byRemote(folder, origin);
    if (owner?.checkout) return owner;
    return former.byCommit(folder, origin) ?? former.byMerge(folder) ?? owner ?? (checkout?.git ? {} : { checkout });
  }

  /** With only a remote to go by, the chats are of whichever checkout names that remote, now or later. */
  #withoutCheckout(folder: string | undefined, { remote }: GitOrigin, project?: Project): ChatDestination | undefined {
    const { store, config } = this;
    if (this.projects !== "all" || config.enabled === false || this.#wasKeptElsewhere(folder)) return undefined;
    if (project) {
      const isOff = listDisabledProjectKeys({ home: store.home, config }, store.root).includes(project.id ?? "");
      return isOff ? undefined : this.#destination(undefined, async () => project);
    }
    return this.#destination(undefined, () => registerMissingProject(store, folder, remote && normaliseRemote(remote)));
  }

  #wasKeptElsewhere(folder: string | undefined): boolean {
    const { store, config } = this;
    const above = folder === undefined ? [] : selfAndAncestors(folder);
    return [...listRegistrations(config)].some(
      ([name, { locations = [] }]) =>
        name !== store.scope.repository.name && locations.some((location) => above.includes(location)),
    );
  }

  /** Never from a project that has memory off, or that keeps it in another repository, which other people may read. */
  #takes(checkout: Checkout): boolean {
    const { store, config, projects } = this;
    if ((checkout.config?.enabled ?? config.enabled) === false) return false;
    if (projects !== "all" && projects.some(({ mainFolder }) => mainFolder === checkout.mainFolder)) return true;
    if ((findProjectRepository(store.home, config, checkout)?.root ?? store.root) !== store.root) return false;
    if (projects === "all") return true;
    this.#known ??= listProjects(store.root);
    const idOf = (one: Checkout) => resolveCheckoutProject(one, store.root, store.home, this.#known).id;
    const id = idOf(checkout);
    return id !== undefined && projects.some((wanted) => idOf(wanted) === id);
  }

  #destination(checkout: Checkout | undefined, register: () => Promise<Project>): ChatDestination {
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

/** A project adds to the machine's patterns, and cannot drop them. */
export function ignorePatternsOf(config: GlobalConfig, checkout: Checkout | undefined): string[][] {
  return [config.ignorePaths ?? [], checkout?.config?.ignorePaths ?? []];
}

/** A folder that is in no project is one of its own, and stays that project if it is set up later. */
function checkoutOf(folder: string, home: string): Checkout | undefined {
  const found = findCheckout(folder, home);
  if (found || !existsSync(folder) || realPath(folder) === realPath(homedir())) return found;
  return { ...checkoutAt(realPath(folder)), config: undefined };
}
