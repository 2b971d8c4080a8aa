import { posix } from "node:path";
import { uniq } from "es-toolkit";

/** As the hash of a file that was missing when its item was verified. It is not looked for again. */
export const missingFileHash = "gone";

const maxPaths = 30;
const codeSpan = /(?<!`)`([^`\n]{1,300})`(?!`)/g;
const lineNumber = /(:\d+([:-]\d+)?|#L\d+(-L?\d+)?)$/;
const looksLikeAFile = /(\.[a-z][a-z\d]{0,11}|(^|\/)([A-Z][a-z]+file|LICENSE|README|CODEOWNERS))$|^\S+\/[^\s/]+$/;
/** Even a short hash of a file of secrets should not be committed. */
const holdsSecrets = /(^|\/)\.env(\.(?!example$|sample$)[^/]*)?$|\.(pem|key)$/;

/** What may be project files among the spans in backticks. Only the checkout can say which are. */
export function findCitedPaths(text: string): string[] {
  if (!text.includes("`")) return [];
  const paths = Array.from(text.matchAll(codeSpan), ([, span = ""]) => toCitedPath(span) ?? "");
  return uniq(paths.filter((path) => looksLikeAFile.test(path) && !/ -|[=(){};,'"]/.test(withoutRoutes(path)))).slice(
    0,
    maxPaths,
  );
}

/** `app/(shop)/page.tsx` is a path, and `open(a.txt)` is not. */
const withoutRoutes = (path: string) => path.replace(/(?<=^|\/)\([\w-]+\)\//g, "");

/** From the project's root, with `/` and without a line number. Undefined if it leads anywhere else. */
export function toCitedPath(written: string): string | undefined {
  const bare = written.trim().replace(lineNumber, "");
  const path = posix.normalize(bare.normalize("NFC").replaceAll("\\", "/"));
  const isOutside = /^(\/|~|\.\.?(\/|$)|\.git\/)|[:*?<>|\p{Cc}]|\/$/u.test(path);
  return isOutside || holdsSecrets.test(path) ? undefined : path;
}

/** New paths by the old. */
export type Renames = ReadonlyMap<string, string>;

/** A path as it is written, under its new name and with the same line number. */
export function renameCitedPath(written: string, renames: Renames): string {
  const now = renames.get(toCitedPath(written) ?? "");
  return now === undefined ? written : now + (lineNumber.exec(written.trim())?.[0] ?? "");
}

export function renameCitedPaths(text: string, renames: Renames): string {
  return text.replace(codeSpan, (_, span: string) => `\`${renameCitedPath(span, renames)}\``);
}

export function toCitedEntry(path: string, hash: string): string {
  return `${path}@${hash}`;
}

/** The hash of each path. */
export function parseCitedEntries(entries: readonly string[] = []): Map<string, string> {
  return new Map(
    entries.flatMap((entry) => {
      const [, written = "", hash = ""] = /^(.+)@(\w+)$/.exec(entry) ?? [];
      const path = toCitedPath(written);
      return path ? [[path, hash]] : [];
    }),
  );
}
