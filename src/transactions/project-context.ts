import type { Checkout } from "../config/projects/checkout.ts";
import type { Project } from "../config/projects/projects.ts";
import type { Scope } from "../config/scope.ts";
import type { Settings } from "../config/settings.ts";
import { fingerprint } from "../platform/hash.ts";
import type { Database } from "../platform/sqlite/connection.ts";
import { machineId, withState } from "../platform/sqlite/state.ts";
import { MemoryStore, memoryKeyOf } from "../store/memory-store.ts";

/** One checkout of one project, and the memory that it uses. */
export interface ProjectContext {
  readonly store: MemoryStore;
  readonly settings: Settings;
  readonly checkout: Checkout;
  readonly project: Project & { readonly id: string };
}

/** Returns undefined outside a project, and in a project that has no record yet. */
export function projectContextOf(
  scope: Scope,
  settings: Settings,
  store = new MemoryStore(scope, settings.home),
): ProjectContext | undefined {
  const { project } = scope;
  const { checkout } = settings;
  return project?.id && checkout ? { store, settings, checkout, project: { ...project, id: project.id } } : undefined;
}

/** Identifies this checkout in synced files, without revealing its path or host. */
export function checkoutIdentityOf({ settings, checkout }: ProjectContext): { machine: string; checkout: string } {
  const machine = machineId(settings.home);
  return { machine, checkout: fingerprint(`${machine} ${checkout.folder}`).slice(0, 12) };
}

/** A transaction on the machine's state database, with the key of one user's memory in it. */
export interface StateTransaction {
  readonly db: Database;
  readonly memory: string;
}

export function withStoreState<T>(store: MemoryStore, work: (state: StateTransaction) => T): T {
  return withState(store.home, (db) => work({ db, memory: memoryKeyOf(store) }));
}
