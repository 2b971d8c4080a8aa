import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { type Checkout, checkoutAt, findCheckout } from "../../config/checkout.ts";
import type { GlobalConfig } from "../../config/global-config.ts";
import { listProjects, type Project, projectOf } from "../../config/projects.ts";
import { ownRepositoryOf } from "../../config/repositories.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { registerLostProject, registerProject } from "../../ledger/projects.ts";
import { AmsError } from "../../platform/errors.ts";
import { realPath } from "../../platform/paths.ts";
import type { Policy } from "./policy.ts";

/** Whose chats to take: those of these checkouts' projects, or of any. */
export type Projects = readonly Checkout[] | "all";

/** What a transcript says of the git repository that its chat began in. */
export interface GitOrigin {
  readonly remote?: string;
  readonly commit?: string;
}

/** Where the chats of one working folder belong. */
export interface Destination {
  /** Undefined where the folder is gone, or was never recorded. */
  readonly checkout: Checkout | undefined;
  readonly ignorePaths: Policy["ignorePaths"];
  /** The project's id. It is minted if it is new. */
  project(): Promise<string | undefined>;
}

/** Maps working folders to projects, each once. */
export class Destinations {
  readonly #byFolder = new Map<string | undefined, Destination | undefined>();
  readonly #byCheckout = new Map<string, Destination | undefined>();
  #known: Project[] | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly config: GlobalConfig,
    private readonly projects: Projects,
  ) {}

  /** Undefined if its chats are not to be taken. */
  of(folder: string | undefined, _origin?: GitOrigin): Destination | undefined {
    if (!this.#byFolder.has(folder)) this.#byFolder.set(folder, this.#find(folder));
    return this.#byFolder.get(folder);
  }

  #find(folder: string | undefined): Destination | undefined {
    const { ledger, config } = this;
    try {
      const checkout = folder === undefined ? undefined : checkoutOf(folder, ledger.home);
      if (!checkout) {
        const register = () => registerLostProject(ledger, folder);
        return this.projects === "all" && config.enabled !== false ? this.#destination(undefined, register) : undefined;
      }
      if (!this.#byCheckout.has(checkout.folder)) {
        const register = () => registerProject(ledger, checkout);
        this.#byCheckout.set(
          checkout.folder,
          this.#takes(checkout) ? this.#destination(checkout, register) : undefined,
        );
      }
      return this.#byCheckout.get(checkout.folder);
    } catch (error) {
      // A project whose configuration cannot be read may be one that has turned memory off.
      if (error instanceof AmsError && error.code === "INVALID_CONFIG") return undefined;
      throw error;
    }
  }

  /** Never from a project that has memory off, or that keeps it in another repository, which other people may read. */
  #takes(checkout: Checkout): boolean {
    const { ledger, config, projects } = this;
    if ((checkout.config?.enabled ?? config.enabled) === false) return false;
    if (projects !== "all" && projects.some(({ mainFolder }) => mainFolder === checkout.mainFolder)) return true;
    if ((ownRepositoryOf(ledger.home, config, checkout)?.root ?? ledger.root) !== ledger.root) return false;
    if (projects === "all") return true;
    this.#known ??= listProjects(ledger.root);
    const idOf = (one: Checkout) => projectOf(one, ledger.root, ledger.home, this.#known).id;
    const id = idOf(checkout);
    return id !== undefined && projects.some((wanted) => idOf(wanted) === id);
  }

  #destination(checkout: Checkout | undefined, register: () => Promise<Project>): Destination {
    let id: Promise<string | undefined> | undefined;
    return {
      checkout,
      ignorePaths: ignoredPathsOf(this.config, checkout),
      project: () => {
        id ??= this.ledger.holding("files", register).then((project) => project.id);
        return id;
      },
    };
  }
}

/** A project adds to the machine's patterns, and cannot drop them. */
export function ignoredPathsOf(config: GlobalConfig, checkout: Checkout | undefined): string[][] {
  return [config.ignorePaths ?? [], checkout?.config?.ignorePaths ?? []];
}

/** A folder that is in no project is one of its own, and stays that project if it is set up later. */
function checkoutOf(folder: string, home: string): Checkout | undefined {
  if (!isAbsolute(folder) || folder.includes("\0")) return undefined;
  const found = findCheckout(folder, home);
  if (found || !existsSync(folder) || realPath(folder) === realPath(homedir())) return found;
  return { ...checkoutAt(realPath(folder)), config: undefined };
}
