import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { projectConfigFile } from "../../config/files/project-config.ts";
import type { Checkout } from "../../config/projects/checkout.ts";
import { listRepositories } from "../../config/repositories.ts";
import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../platform/errors.ts";
import { isWithin, realPath } from "../../platform/fs/paths.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import type { FileProblem } from "../../store/walk.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import { GitIgnores, ignorePathsOf, matcherOf } from "./ignored.ts";

export interface FoundDocument {
  /** In the project, with `/`. */
  readonly path: string;
  readonly stamp: string;
  readonly modified: string;
}

export interface Found {
  readonly documents: FoundDocument[];
  readonly skipped: FileProblem[];
  /** Folders and files that are there, but could not be looked into. */
  readonly unreadable: string[];
}

/** Passed over unless they are named: agents' folders and plans, dependencies, build output, and stock texts. */
const leftOut = matcherOf(
  `.*/ !/.github/ /.github/* !/.github/CONTRIBUTING.md !/.github/README.md **/docs/plans/
   node_modules/ bower_components/ vendor/ third_party/ Pods/ venv/ site-packages/ __pycache__/
   dist/ build/ out/ target/ coverage/ _site/ _build/ fixtures/ testdata/ __fixtures__/ __snapshots__/
   LICENSE.md LICENCE.md LICENSE-*.md CODE_OF_CONDUCT.md`.split(/\s+/),
);
const amsOwn = matcherOf([".git/", ".ams/", "OPENCODE_AMS.md", "**/.cursor/rules/ams.md"]);

/** `""` is the whole project. */
export const isUnder = (start: string, path: string) => start === "" || `${path}/`.startsWith(`${start}/`);

/** The Markdown files at or under `starts`. It only lists and stats, and follows no link. */
export function findDocuments(settings: Settings, checkout: Checkout, starts: readonly string[]): Found {
  const found: Found = { documents: [], skipped: [], unreadable: [] };
  const isPrivate = ignorePathsOf(settings, checkout);
  const memories = [settings.home, ...listRepositories(settings.home, settings.config).map(({ root }) => root)].map(
    realPath,
  );

  function whyNot(entry: Dirent, path: string, ignores: GitIgnores): string | undefined {
    const [absolute, isFolder] = [join(checkout.folder, path), entry.isDirectory()];
    const pattern = isFolder ? `${path}/` : path;
    if (amsOwn.ignores(pattern) || memories.includes(absolute)) return "it is AMS's or git's own";
    if (isPrivate(pattern)) return "ignorePaths leaves it out";
    if (ignores.has(absolute, isFolder)) return "git ignores it";
    if (isFolder && [join(absolute, ".git"), projectConfigFile(absolute)].some(existsSync))
      return "it is another project";
    return undefined;
  }

  function visit(entry: Dirent, path: string, ignores: GitIgnores): void {
    const isAsked = starts.some((start) => isUnder(path, start));
    const isFolder = entry.isDirectory();
    const isDocument = !isFolder && markdownExtension.test(path);
    const isReachedFrom = (start: string) =>
      isUnder(start, path) && !leftOut.ignores(path.slice(start ? start.length + 1 : 0) + (isFolder ? "/" : ""));
    if (!isAsked && !((isFolder || isDocument) && starts.some(isReachedFrom))) return;

    const absolute = join(checkout.folder, path);
    const skip = (reason: string, isWorthSaying = isAsked) =>
      void (isWorthSaying && found.skipped.push({ path, reason }));
    const reason = whyNot(entry, path, ignores);
    if (reason) skip(reason);
    else if (entry.isSymbolicLink()) skip("links are not followed", isAsked || !isWithin(checkout.folder, absolute));
    else if (isFolder) list(path, ignores);
    else if (!isDocument || !entry.isFile()) skip("not a Markdown file", true);
    else {
      const stats = statSync(absolute);
      found.documents.push({ path, stamp: stampFromStats(stats), modified: stats.mtime.toISOString() });
    }
  }

  function list(folder: string, outer: GitIgnores): void {
    const absolute = join(checkout.folder, folder);
    const entries = readdirSync(absolute, { withFileTypes: true });
    const ignores = outer.within(absolute);
    for (const entry of entries) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      try {
        visit(entry, path, ignores);
      } catch (error) {
        found.skipped.push({ path, reason: messageOf(error) });
        found.unreadable.push(path);
      }
    }
  }

  list("", GitIgnores.around(checkout, settings));
  return found;
}
