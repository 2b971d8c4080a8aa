export const tiers = ["knowledge", "record", "history"] as const;
export type Tier = (typeof tiers)[number];

export const sharedFolder = "shared/memory";

export function userFolder(user: string): string {
  return `users/${user}/memory`;
}

/** What a file's place in the repository says about it. */
export interface Place {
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

/**
 * Places a file, or a folder (ending in `/`), given its path in the repository.
 * Undefined if `user` does not search it.
 */
export function placeOf(path: string, user: string): Place | undefined {
  const own = `${userFolder(user)}/`;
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
