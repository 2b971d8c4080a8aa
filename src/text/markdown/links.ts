import { posix } from "node:path";

export type LinkKind = "link" | "related" | "supersedes" | "superseded_by";

/**
 * A link holds a name rather than an item, because its target may be created or deleted later. Each item has several
 * names (`Item.names`), and the two are matched when the link is followed.
 */
export interface ItemLink {
  readonly kind: LinkKind;
  readonly name: string;
}

export const markdownExtension = /\.(md|markdown|mdx)$/i;

export function toLinkName(text: string): string {
  return text.trim().normalize("NFC").replaceAll("\\", "/").replace(markdownExtension, "").toLowerCase();
}

/** Returns the name that only the file at this repository path has. */
export function exactLinkName(path: string): string {
  return `/${toLinkName(path)}`;
}

/** For a/b/c.md, returns `/a/b/c`, `a/b/c`, `b/c` and `c`. An index or README page also gets its folder's names. */
export function fileLinkNames(path: string): string[] {
  const name = exactLinkName(path);
  const folder = /^(.+)\/(index|readme)$/.exec(name)?.[1];
  const suffixes = (fullName: string) => fullName.split("/").map((_, index, parts) => parts.slice(index).join("/"));
  return folder ? [...suffixes(name), ...suffixes(folder)] : suffixes(name);
}

/** Returns the name that `[text](destination)` refers to in the file `from`, or undefined for an external link. */
export function resolveDestination(destination: string, from: string): string | undefined {
  if (/^([a-z][a-z\d+.-]*:|\/\/)/i.test(destination)) return undefined;
  const path = decodePath(destination.replace(/[#?].*/s, "")).replace(/\.html$|\/$/, "");
  if (path === "") return undefined;
  // The root of a published site is unknown, so an absolute link matches the end of a path.
  return path.startsWith("/") ? toLinkName(path.slice(1)) : exactLinkName(posix.join(posix.dirname(from), path));
}

/**
 * Returns the name that a wiki-link or a front matter value refers to: a path or its end, a title, an alias or an id.
 */
export function resolveReference(reference: string, from: string): string {
  // This drops an anchor or a label, but keeps the `#` of a name such as `C#`.
  const target = reference.replace(/^\[\[|\]\]$/g, "").replace(/(#(?=[^\s|])|\|).*/s, "");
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
