import { uniq } from "es-toolkit";
import type { GlobalConfig } from "../../config/files/global-config.ts";
import { recordCheckout } from "../../config/projects/identity.ts";
import { listProjectFolders } from "../../config/repositories.ts";
import type { Settings } from "../../config/settings.ts";
import { getState, setState } from "../../platform/sqlite/state.ts";
import { type MemoryStore, memoryKeyOf } from "../../store/memory-store.ts";
import type { ImportCursor } from "./cursors.ts";
import type { ProjectFilter } from "./destinations.ts";

const keyOf = (store: MemoryStore) => `known folders of ${memoryKeyOf(store)}`;

/** To try where a client keeps only a hash or a slug. The list only grows, so its length says whether there is more to try. */
export function knownFoldersOf(
  store: MemoryStore,
  config: GlobalConfig,
  { checkout }: Settings,
  projects: ProjectFilter,
  cursors: ReadonlyMap<string, ImportCursor>,
): string[] {
  // It may be a project that has moved, which only this command's folder shows.
  if (checkout) recordCheckout(store.home, checkout);
  return uniq([
    ...(getState<string[]>(store.home, keyOf(store)) ?? []),
    ...(projects === "all" ? [] : projects.map(({ folder }) => folder)),
    ...(checkout ? [checkout.folder] : []),
    ...listProjectFolders(store.home, config),
    ...[...cursors.values()].flatMap(({ chats }) => Object.values(chats).flatMap(({ folder }) => folder ?? [])),
  ]);
}

/** Before any cursor that counts them. */
export function saveKnownFolders(store: MemoryStore, folders: readonly string[]): void {
  if (getState<string[]>(store.home, keyOf(store))?.length !== folders.length)
    setState(store.home, keyOf(store), folders);
}
