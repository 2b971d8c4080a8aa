import type { Scope } from "../config/scope.ts";
import { kindTraits } from "../text/notes/kinds.ts";

// Where files live in a repository, and what a path says about its file.

export const tiers = ["knowledge", "record", "history"] as const;
export type Tier = (typeof tiers)[number];

export const maxFileMegabytes = 10;

export const sharedFolder = "shared/memory";

/** The note for a decision that names no other. */
export const decisionsNote = kindTraits.decision.note;

export function userMemoryFolder(user: string): string {
  return `users/${user}/memory`;
}

/** What a file's path says about it. */
export interface FileLocation {
  readonly scope: "user" | "shared";
  readonly tier: Tier;
  /** The path as results show it: relative to the user's memory folder, or else to the repository. */
  readonly path: string;
  /** The path relative to whichever memory folder holds the file. */
  readonly inner: string;
}

/** These Records are not indexed. In particular, a candidate must never be a search hit. */
const unsearchedFolders = new Set(["proposals", "handoffs", "feedback", "usage"]);
const tierOfFolder = new Map<string, Tier>([
  ["sessions", "record"],
  ["history", "history"],
]);

/** The index's prefix for an attached repository's files. It cannot collide, since no walk enters a hidden folder. */
export const attachedPrefix = (name: string) => `.attached/${name}/`;

export function splitAttached(path: string): { attached?: string; path: string } {
  const [, attached, inside = path] = /^\.attached\/([^/]+)\/(.*)$/s.exec(path) ?? [];
  return { attached, path: inside };
}

/** Turns a path in the index into a path on disk. */
export function diskPathOf({ repository, attached }: Pick<Scope, "repository" | "attached">, indexed: string): string {
  if (!indexed.startsWith(".")) return `${repository.root}/${indexed}`;
  const { attached: name, path } = splitAttached(indexed);
  return `${(attached.find((other) => other.name === name) ?? repository).root}/${path}`;
}

/** Folders of derived data, which git ignores. */
export const runtimeFolders = ["index", "cache", "embeddings", "sync"];
/** Folders of a memory folder that never hold notes. */
export const reservedFolders = new Set([...unsearchedFolders, ...tierOfFolder.keys(), ...runtimeFolders]);

/**
 * Classifies a file, or a folder ending in `/`, by its path in the repository. Returns undefined if `user` does not
 * search it.
 */
export function locateFile(path: string, user: string): FileLocation | undefined {
  if (path.startsWith(".attached/")) {
    const inside = splitAttached(path).path;
    const location = inside.startsWith("users/") ? undefined : locateFile(inside, user);
    return location?.tier === "knowledge" ? location : undefined;
  }
  const userPrefix = `${userMemoryFolder(user)}/`;
  const isOwn = path.startsWith(userPrefix);
  if (!isOwn && !path.startsWith(`${sharedFolder}/`)) {
    const isAnotherUsers = path.startsWith("users/") && !userPrefix.startsWith(path);
    return isAnotherUsers ? undefined : { scope: "shared", tier: "knowledge", path, inner: path };
  }
  const inner = path.slice(isOwn ? userPrefix.length : sharedFolder.length + 1);
  const folder = inner.slice(0, Math.max(0, inner.indexOf("/")));
  if (unsearchedFolders.has(folder)) return undefined;
  return {
    scope: isOwn ? "user" : "shared",
    tier: tierOfFolder.get(folder) ?? "knowledge",
    path: isOwn ? inner : path,
    inner,
  };
}
