import { existsSync } from "node:fs";
import { uniq } from "es-toolkit";
import { statement } from "../../platform/sqlite/connection.ts";
import { getState, setState, stateFilePath, withState } from "../../platform/sqlite/state.ts";
import { localCheckoutId } from "./aliases.ts";
import type { Checkout } from "./checkout.ts";

// Records the folders in which this machine has seen each checkout, because a chat still names its folder long after
// the checkout was moved or removed.

const checkoutsKeyPrefix = "checkouts at ";

/** Returns the local ids of the checkouts that have been in this folder. */
export const checkoutsSeenAt = (home: string, folder: string) =>
  getState<string[]>(home, checkoutsKeyPrefix + folder) ?? [];

export function recordCheckout(home: string, checkout: Checkout, formerFolder?: string): void {
  const identity = localCheckoutId(checkout, home);
  for (const folder of uniq([checkout.folder, checkout.mainFolder, formerFolder ?? checkout.folder])) {
    const knownIds = checkoutsSeenAt(home, folder);
    if (!knownIds.includes(identity)) setState(home, checkoutsKeyPrefix + folder, [...knownIds, identity]);
  }
}

/** Maps each folder to the local ids of the checkouts that have been in it. */
export function readCheckoutFolders(home: string): Map<string, string[]> {
  if (!existsSync(stateFilePath(home))) return new Map();
  const sql = "SELECT key, value FROM facts WHERE key GLOB ?";
  const rows = withState(home, (db) => statement<[string, string]>(db, sql).raw().all(`${checkoutsKeyPrefix}*`));
  return new Map(rows.map(([key, value]) => [key.slice(checkoutsKeyPrefix.length), JSON.parse(value)]));
}
