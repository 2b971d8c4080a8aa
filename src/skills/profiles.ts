import { namePattern } from "../config/names.ts";
import { sharedFolder } from "../ledger/layout.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { AmsError } from "../platform/errors.ts";
import { readSet, type SkillSet } from "./set-format.ts";

const folder = "skill-profiles";
const folderOf = (ledger: Ledger, shared: boolean) => (shared ? `${sharedFolder}/${folder}` : ledger.own(folder));

export const profilePath = (ledger: Ledger, name: string, shared: boolean) =>
  `${folderOf(ledger, shared)}/${name}.json`;

/** The user's own, and then the team's. */
export function listProfiles(ledger: Ledger): { name: string; shared: boolean; path: string }[] {
  return [false, true].flatMap((shared) =>
    ledger
      .list(folderOf(ledger, shared))
      .flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? [])
      .filter((name) => namePattern.test(name))
      .map((name) => ({ name, shared, path: profilePath(ledger, name, shared) })),
  );
}

export const readProfileAt = (ledger: Ledger, path: string) =>
  readSet(ledger.read(path) ?? Buffer.alloc(0), ledger.absolute(path));

export function readProfile(ledger: Ledger, name: string): SkillSet {
  const profile = listProfiles(ledger).find((one) => one.name === name);
  if (profile) return readProfileAt(ledger, profile.path);
  throw new AmsError(
    "NOT_FOUND",
    `There is no profile named ${name}.`,
    "Run `ams sync`, then `ams skills profile list`.",
  );
}
