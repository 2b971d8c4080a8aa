import { existsSync } from "node:fs";
import { uniq } from "es-toolkit";
import { statement } from "../platform/sqlite.ts";
import { getState, setState, stateFileOf, withState } from "../platform/state.ts";
import type { Checkout } from "./checkout.ts";
import { localIdentityOf } from "./project-aliases.ts";

// The folders that this machine has seen checkouts in. A chat names its folder long after a move or a removal.

const prefix = "checkouts at ";

/** Their local identities. */
export const checkoutsSeenAt = (home: string, folder: string) => getState<string[]>(home, prefix + folder) ?? [];

export function noteCheckout(home: string, checkout: Checkout, formerFolder?: string): void {
  const identity = localIdentityOf(checkout, home);
  for (const folder of uniq([checkout.folder, checkout.mainFolder, formerFolder ?? checkout.folder])) {
    const seen = checkoutsSeenAt(home, folder);
    if (!seen.includes(identity)) setState(home, prefix + folder, [...seen, identity]);
  }
}

/** By folder, the local identity of each checkout that has been there. */
export function readCheckoutFolders(home: string): Map<string, string[]> {
  if (!existsSync(stateFileOf(home))) return new Map();
  const sql = "SELECT key, value FROM facts WHERE key GLOB ?";
  const rows = withState(home, (db) => statement<[string, string]>(db, sql).raw().all(`${prefix}*`));
  return new Map(rows.map(([key, value]) => [key.slice(prefix.length), JSON.parse(value)]));
}
