import { posix } from "node:path";

export const linkKinds = ["link", "related", "supersedes", "superseded_by"] as const;
export type LinkKind = (typeof linkKinds)[number];

/**
 * A link holds a name and not an item, because what it points at may come and go. An item answers to
 * many names (`checkoutIdentityOf`), and the two are matched when a link is followed.
 */
export interface ItemLink {
  readonly kind: LinkKind;
  readonly name: string;
}

export const markdownExtension = /\.(md|markdown|mdx)$/i;

export function toLinkName(text: string): string {
  return text.trim().normalize("NFC").replaceAll("\\", "/").replace(markdownExtension, "").toLowerCase();
}

/** The name that only the file at this path in the repository has. */
export function exactLinkName(path: string): string {
  return `/${toLinkName(path)}`;
}

/** `/a/b/c`, `a/b/c`, `b/c` and `c`, for a/b/c.md. A folder's index page also answers for the folder. */
export function fileLinkNames(path: string): string[] {
  const name = exactLinkName(path);
  const folder = /^(.+)\/(index|readme)$/.exec(name)?.[1];
  const endings = (whole: string) => whole.split("/").map((_, index, parts) => parts.slice(index).join("/"));
  return folder ? [...endings(name), ...endings(folder)] : endings(name);
}

/** The name behind `[text](destination)` in the file at `from`; undefined if it leads out of the memory. */
export function resolveDestination(destination: string, from: string): string | undefined {
  if (/^([a-z][a-z\d+.-]*:|\/\/)/i.test(destination)) return undefined;
  const path = decodePath(destination.replace(/[#?].*/s, "")).replace(/\.html$|\/$/, "");
  if (path === "") return undefined;
  // Nobody knows which folder a site takes as its root, so such a link matches the end of a path.
  return path.startsWith("/") ? toLinkName(path.slice(1)) : exactLinkName(posix.join(posix.dirname(from), path));
}

/** The name behind a wiki-link or a front matter value: a path or its end, a title, an alias or an id. */
export function resolveReference(reference: string, from: string): string {
  const target = reference.replace(/^\[\[|\]\]$/g, "").replace(/(#(?=[^\s|])|\|).*/s, ""); // `C#` is a name
  return /^\.\.?\//.test(target)
    ? exactLinkName(posix.join(posix.dirname(from), target))
    : toLinkName(target.replace(/^\//, ""));
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
