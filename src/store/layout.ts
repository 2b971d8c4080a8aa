import type { Scope } from "../config/scope.ts";
import { kindTraits } from "../text/notes/kinds.ts";

export const tiers = ["knowledge", "record", "history"] as const;
export type Tier = (typeof tiers)[number];

export const maxFileMegabytes = 10;

export const sharedFolder = "shared/memory";

/** Where a decision goes when no note is named for it. */
export const decisionsNote = kindTraits.decision.note;

export function userMemoryFolder(user: string): string {
  return `users/${user}/memory`;
}

/** What a file's place in the repository says about it. */
export interface FileLocation {
  readonly scope: "user" | "shared";
  readonly tier: Tier;
  /** As results show it: from the user's memory folder, or else from the repository. */
  readonly path: string;
  /** From whichever memory folder holds it. */
  readonly inner: string;
}

/** Records that await or log a decision. A candidate must never be a search hit. */
const unsearchedFolders = new Set(["proposals", "handoffs", "feedback", "usage"]);
const tierOfFolder = new Map<string, Tier>([
  ["sessions", "record"],
  ["history", "history"],
]);

/** In the index, an attached repository's files stand under this. No walk enters a folder with a dot, so none collides. */
export const attachedPrefix = (name: string) => `.attached/${name}/`;

export function splitAttached(path: string): { attached?: string; path: string } {
  const [, attached, inside = path] = /^\.attached\/([^/]+)\/(.*)$/s.exec(path) ?? [];
  return { attached, path: inside };
}

/** Where a file of the index is on disk. */
export function diskPathOf({ repository, attached }: Pick<Scope, "repository" | "attached">, indexed: string): string {
  if (!indexed.startsWith(".")) return `${repository.root}/${indexed}`;
  const { attached: name, path } = splitAttached(indexed);
  return `${(attached.find((other) => other.name === name) ?? repository).root}/${path}`;
}

/** Folders of a memory folder that are never for notes: AMS's own records, and those that sync leaves out. */
export const runtimeFolders = ["index", "cache", "embeddings", "sync"];
export const reservedFolders = new Set([...unsearchedFolders, ...tierOfFolder.keys(), ...runtimeFolders]);

/**
 * Places a file, or a folder (ending in `/`), given its path in the repository.
 * Undefined if `user` does not search it.
 */
export function locateFile(path: string, user: string): FileLocation | undefined {
  if (path.startsWith(".attached/")) {
    const inside = splitAttached(path).path;
    const place = inside.startsWith("users/") ? undefined : locateFile(inside, user);
    return place?.tier === "knowledge" ? place : undefined;
  }
  const own = `${userMemoryFolder(user)}/`;
  const isOwn = path.startsWith(own);
  if (!isOwn && !path.startsWith(`${sharedFolder}/`)) {
    const isAnotherUsers = path.startsWith("users/") && !own.startsWith(path);
    return isAnotherUsers ? undefined : { scope: "shared", tier: "knowledge", path, inner: path };
  }
  const inner = path.slice(isOwn ? own.length : sharedFolder.length + 1);
  const folder = inner.slice(0, Math.max(0, inner.indexOf("/")));
  if (unsearchedFolders.has(folder)) return undefined;
  return {
    scope: isOwn ? "user" : "shared",
    tier: tierOfFolder.get(folder) ?? "knowledge",
    path: isOwn ? inner : path,
    inner,
  };
}
