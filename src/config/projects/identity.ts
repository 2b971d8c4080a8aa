import { existsSync } from "node:fs";
import { uniq } from "es-toolkit";
import * as z from "zod";
import { AmsError } from "../../platform/errors.ts";
import { statement } from "../../platform/sqlite/connection.ts";
import { getState, setState, stateFilePath, withState } from "../../platform/sqlite/state.ts";
import { cheapAliases, defaultProjectName, localCheckoutId, rootCommitAliases } from "./aliases.ts";
import type { Checkout } from "./checkout.ts";

/** A project as a machine that does not have its folder is told of it. */
const Identity = z.object({
  name: z.string().regex(/^(?!p-[\da-f]{12}$)\P{Cc}{1,200}$/iu),
  aliases: z
    .array(z.string().regex(/^(remote|root|folder|name|id):\P{Cc}{1,500}$/u))
    .min(1)
    .max(20),
});
export type ProjectIdentity = z.infer<typeof Identity>;

/** One that the memory has already, or one that it may be the first to hear of. */
export type NamedProject = { readonly id: string } | ProjectIdentity;

const headerPrefix = "identity:";

export function identifyCheckout(checkout: Checkout, home: string): ProjectIdentity {
  return {
    name: defaultProjectName(checkout),
    aliases: [...cheapAliases(checkout, home), ...rootCommitAliases(checkout, home)],
  };
}

/** For `X-AMS-Project`, in place of a folder. */
export function checkoutIdentityHeader(checkout: Checkout, home: string): string {
  return headerPrefix + JSON.stringify(identifyCheckout(checkout, home));
}

/** The same from what a repository knows of it, which may be only the path of a folder that is gone. */
export function projectIdentityHeader({
  name,
  records,
}: {
  name: string;
  records: readonly { aliases: string[] }[];
}): string {
  const known = records.flatMap(({ aliases }) => aliases.filter((alias) => !alias.startsWith("project:")));
  return (
    headerPrefix +
    JSON.stringify({ name, aliases: known.map((alias) => alias.replace(/^path:/, "folder:")).slice(-20) })
  );
}

/** Undefined for anything else, such as a folder. */
export function parseProjectHeader(text: string): NamedProject | undefined {
  if (/^p-[\da-f]{12}$/.test(text)) return { id: text };
  if (!text.startsWith(headerPrefix)) return undefined;
  try {
    return Identity.parse(JSON.parse(text.slice(headerPrefix.length)));
  } catch {
    throw new AmsError("INVALID_INPUT", "X-AMS-Project is no project's identity.", "Run `ams project start` again.");
  }
}

// The folders that this machine has seen checkouts in. A chat names its folder long after a move or a removal.

const checkoutsKeyPrefix = "checkouts at ";

/** Their local identities. */
export const checkoutsSeenAt = (home: string, folder: string) =>
  getState<string[]>(home, checkoutsKeyPrefix + folder) ?? [];

export function recordCheckout(home: string, checkout: Checkout, formerFolder?: string): void {
  const identity = localCheckoutId(checkout, home);
  for (const folder of uniq([checkout.folder, checkout.mainFolder, formerFolder ?? checkout.folder])) {
    const seen = checkoutsSeenAt(home, folder);
    if (!seen.includes(identity)) setState(home, checkoutsKeyPrefix + folder, [...seen, identity]);
  }
}

/** By folder, the local identity of each checkout that has been there. */
export function readCheckoutFolders(home: string): Map<string, string[]> {
  if (!existsSync(stateFilePath(home))) return new Map();
  const sql = "SELECT key, value FROM facts WHERE key GLOB ?";
  const rows = withState(home, (db) => statement<[string, string]>(db, sql).raw().all(`${checkoutsKeyPrefix}*`));
  return new Map(rows.map(([key, value]) => [key.slice(checkoutsKeyPrefix.length), JSON.parse(value)]));
}
