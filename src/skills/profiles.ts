import { namePattern } from "../config/names.ts";
import { AmsError } from "../platform/errors.ts";
import { sharedFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { readSet, type SkillSet } from "./set-format.ts";

const folder = "skill-profiles";
const folderOf = (store: MemoryStore, shared: boolean) =>
  shared ? `${sharedFolder}/${folder}` : store.userPath(folder);

export const profilePath = (store: MemoryStore, name: string, shared: boolean) =>
  `${folderOf(store, shared)}/${name}.json`;

/** The user's own, and then the team's. */
export function listProfiles(store: MemoryStore): { name: string; shared: boolean; path: string }[] {
  return [false, true].flatMap((shared) =>
    store
      .list(folderOf(store, shared))
      .flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? [])
      .filter((name) => namePattern.test(name))
      .map((name) => ({ name, shared, path: profilePath(store, name, shared) })),
  );
}

export const readProfileAt = (store: MemoryStore, path: string) =>
  readSet(store.read(path) ?? Buffer.alloc(0), store.absolute(path));

export function readProfile(store: MemoryStore, name: string): SkillSet {
  const profile = listProfiles(store).find((one) => one.name === name);
  if (profile) return readProfileAt(store, profile.path);
  throw new AmsError(
    "NOT_FOUND",
    `There is no profile named ${name}.`,
    "Run `ams sync`, then `ams skills profile list`.",
  );
}
