import type { GlobalConfig } from "../../config/global-config.ts";
import { noteCheckout } from "../../config/project-folders.ts";
import { registeredProjects } from "../../config/repositories.ts";
import type { Settings } from "../../config/settings.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { unique } from "../../platform/collections.ts";
import { readFact, writeFact } from "../../platform/state.ts";
import { type Cursor, memoryKeyOf } from "./cursors.ts";
import type { Projects } from "./destinations.ts";

const keyOf = (ledger: Ledger) => `known folders of ${memoryKeyOf(ledger)}`;

/** To try where a client keeps only a hash or a slug. The list only grows, so its length says whether there is more to try. */
export function knownFoldersOf(
  ledger: Ledger,
  config: GlobalConfig,
  { checkout }: Settings,
  projects: Projects,
  cursors: ReadonlyMap<string, Cursor>,
): string[] {
  // It may be a project that has moved, which only this command's folder shows.
  if (checkout) noteCheckout(ledger.home, checkout);
  return unique([
    ...(readFact<string[]>(ledger.home, keyOf(ledger)) ?? []),
    ...(projects === "all" ? [] : projects.map(({ folder }) => folder)),
    ...(checkout ? [checkout.folder] : []),
    ...registeredProjects(ledger.home, config),
    ...[...cursors.values()].flatMap(({ chats }) => Object.values(chats).flatMap(({ folder }) => folder ?? [])),
  ]);
}

/** Before any cursor that counts them. */
export function saveKnownFolders(ledger: Ledger, folders: readonly string[]): void {
  if (readFact<string[]>(ledger.home, keyOf(ledger))?.length !== folders.length)
    writeFact(ledger.home, keyOf(ledger), folders);
}
