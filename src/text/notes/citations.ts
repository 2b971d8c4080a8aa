import { posix } from "node:path";
import { uniq } from "es-toolkit";

// Finds and rewrites the paths of project files that a note cites. Drift detection watches these files.

/** Stands in for the hash of a file that was missing when its item was verified. Such a file is not checked again. */
export const missingFileHash = "gone";

const maxPaths = 30;
const codeSpan = /(?<!`)`([^`\n]{1,300})`(?!`)/g;
const lineNumber = /(:\d+([:-]\d+)?|#L\d+(-L?\d+)?)$/;
const looksLikeAFile = /(\.[a-z][a-z\d]{0,11}|(^|\/)([A-Z][a-z]+file|LICENSE|README|CODEOWNERS))$|^\S+\/[^\s/]+$/;
/** Even a short hash of a file of secrets should not be committed. */
const holdsSecrets = /(^|\/)\.env(\.(?!example$|sample$)[^/]*)?$|\.(pem|key)$/;

/** Lists the code spans that look like paths of project files. Only the checkout can tell which of them exist. */
export function findCitedPaths(text: string): string[] {
  if (!text.includes("`")) return [];
  const paths = Array.from(text.matchAll(codeSpan), ([, span = ""]) => toCitedPath(span) ?? "");
  return uniq(paths.filter((path) => looksLikeAFile.test(path) && !looksLikeCode(path))).slice(0, maxPaths);
}

/** `open(a.txt)` is code, but a route group such as `app/(shop)/page.tsx` is a path. */
function looksLikeCode(path: string): boolean {
  return / -|[=(){};,'"]/.test(path.replace(/(?<=^|\/)\([\w-]+\)\//g, ""));
}

/**
 * Normalises a path to be relative to the project's root, with `/` and no line number. Returns undefined for a path
 * outside the project, or for a file of secrets.
 */
export function toCitedPath(citation: string): string | undefined {
  const bare = citation.trim().replace(lineNumber, "");
  const path = posix.normalize(bare.normalize("NFC").replaceAll("\\", "/"));
  const isOutside = /^(\/|~|\.\.?(\/|$)|\.git\/)|[:*?<>|\p{Cc}]|\/$/u.test(path);
  return isOutside || holdsSecrets.test(path) ? undefined : path;
}

/** Maps each old path to its new path. */
export type Renames = ReadonlyMap<string, string>;

/** Applies a rename to a cited path, and keeps its line number. */
export function renameCitedPath(citation: string, renames: Renames): string {
  const newPath = renames.get(toCitedPath(citation) ?? "");
  return newPath === undefined ? citation : newPath + (lineNumber.exec(citation.trim())?.[0] ?? "");
}

export function renameCitedPaths(text: string, renames: Renames): string {
  return text.replace(codeSpan, (_, span: string) => `\`${renameCitedPath(span, renames)}\``);
}

export function toCitedEntry(path: string, hash: string): string {
  return `${path}@${hash}`;
}

/** Parses `path@hash` entries into a map from path to hash. */
export function parseCitedEntries(entries: readonly string[] = []): Map<string, string> {
  return new Map(
    entries.flatMap((entry) => {
      const [, citation = "", hash = ""] = /^(.+)@(\w+)$/.exec(entry) ?? [];
      const path = toCitedPath(citation);
      return path ? [[path, hash]] : [];
    }),
  );
}
