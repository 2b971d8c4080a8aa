import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Ignore } from "ignore";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import { projectConfigFile } from "../../config/files/project-config.ts";
import type { Checkout } from "../../config/projects/checkout.ts";
import { listRepositories } from "../../config/repositories.ts";
import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../platform/errors.ts";
import { isWithin, realPath } from "../../platform/fs/paths.ts";
import { stampFromStats } from "../../platform/fs/stamp.ts";
import { queryGit } from "../../platform/git.ts";
import type { FileProblem } from "../../store/walk.ts";
import { decodeText } from "../../text/encoding.ts";
import { markdownExtension } from "../../text/markdown/links.ts";
import { ignorePatternsOf } from "../chats/destinations.ts";
import { createPathMatcher } from "../chats/screen-turns.ts";

export interface FoundDocument {
  /** The path in the project, with `/`. */
  readonly path: string;
  readonly stamp: string;
  readonly modified: string;
}

interface DocumentListing {
  readonly documents: FoundDocument[];
  readonly skipped: FileProblem[];
  /** The folders and files that exist, but could not be read. */
  readonly unreadable: string[];
}

/**
 * These are skipped unless the user names them: agents' folders and plans, dependencies, build output and boilerplate.
 */
const skippedByDefault = createPathMatcher(
  `.*/ !/.github/ /.github/* !/.github/CONTRIBUTING.md !/.github/README.md **/docs/plans/
   node_modules/ bower_components/ vendor/ third_party/ Pods/ venv/ site-packages/ __pycache__/
   dist/ build/ out/ target/ coverage/ _site/ _build/ fixtures/ testdata/ __fixtures__/ __snapshots__/
   LICENSE.md LICENCE.md LICENSE-*.md CODE_OF_CONDUCT.md`.split(/\s+/),
);
const internalFiles = createPathMatcher([".git/", ".ams/", "OPENCODE_AMS.md", "**/.cursor/rules/ams.md"]);

/** The path of the project's root folder. */
export const wholeProject = "";

export const isAtOrUnder = (root: string, path: string) => root === wholeProject || `${path}/`.startsWith(`${root}/`);

/** Lists the Markdown files at or under `roots`. It opens none of them, and follows no link. */
export function findDocuments(settings: Settings, checkout: Checkout, roots: readonly string[]): DocumentListing {
  const listing: DocumentListing = { documents: [], skipped: [], unreadable: [] };
  const isIgnored = createIgnorePathsFilter(settings, checkout);
  const repositoryRoots = listRepositories(settings.home, settings.config).map(({ root }) => root);
  const memoryFolders = [settings.home, ...repositoryRoots].map(realPath);

  function findExclusionReason(path: string, isFolder: boolean, gitIgnores: GitIgnores): string | undefined {
    const fullPath = join(checkout.folder, path);
    const pathToMatch = isFolder ? `${path}/` : path;
    if (internalFiles.ignores(pathToMatch) || memoryFolders.includes(fullPath)) return "it is AMS's or git's own";
    if (isIgnored(pathToMatch)) return "ignorePaths leaves it out";
    if (gitIgnores.ignores(fullPath, isFolder)) return "git ignores it";
    if (isFolder && [join(fullPath, ".git"), projectConfigFile(fullPath)].some(existsSync))
      return "it is another project";
    return undefined;
  }

  function visitEntry(entry: Dirent, path: string, gitIgnores: GitIgnores): void {
    const isFolder = entry.isDirectory();
    const isDocument = !isFolder && markdownExtension.test(path);
    // The entry is named if it is a root, or a folder on the way to one.
    const isNamed = roots.some((root) => isAtOrUnder(path, root));
    const isIncludedBy = (root: string) =>
      isAtOrUnder(root, path) &&
      !skippedByDefault.ignores(path.slice(root ? root.length + 1 : 0) + (isFolder ? "/" : ""));
    if (!isNamed && !((isFolder || isDocument) && roots.some(isIncludedBy))) return;

    const fullPath = join(checkout.folder, path);
    const exclusionReason = findExclusionReason(path, isFolder, gitIgnores);
    if (exclusionReason) {
      if (isNamed) listing.skipped.push({ path, reason: exclusionReason });
    } else if (entry.isSymbolicLink()) {
      if (isNamed || !isWithin(checkout.folder, fullPath))
        listing.skipped.push({ path, reason: "links are not followed" });
    } else if (isFolder) {
      visitFolder(path, gitIgnores);
    } else if (isDocument && entry.isFile()) {
      const stats = statSync(fullPath);
      listing.documents.push({ path, stamp: stampFromStats(stats), modified: stats.mtime.toISOString() });
    } else {
      listing.skipped.push({ path, reason: "not a Markdown file" });
    }
  }

  function visitFolder(folder: string, outerIgnores: GitIgnores): void {
    const fullPath = join(checkout.folder, folder);
    const entries = readdirSync(fullPath, { withFileTypes: true });
    const gitIgnores = outerIgnores.withFolder(fullPath);
    for (const entry of entries) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      try {
        visitEntry(entry, path, gitIgnores);
      } catch (error) {
        listing.skipped.push({ path, reason: messageOf(error) });
        listing.unreadable.push(path);
      }
    }
  }

  visitFolder(wholeProject, GitIgnores.loadInherited(checkout, settings));
  return listing;
}

/** Returns a test for the user's and the project's `ignorePaths`. The project's list cannot undo the user's. */
export function createIgnorePathsFilter({ home }: Settings, checkout: Checkout): (path: string) => boolean {
  const matchers = ignorePatternsOf(readGlobalConfig(home), checkout).map(createPathMatcher);
  return (path) => matchers.some((matcher) => matcher.ignores(path));
}

/** The ignore patterns that git would apply in one folder, whether or not git is installed. */
class GitIgnores {
  /** The nearest ignore file comes first. */
  private constructor(private readonly files: readonly { folder: string; patterns: Ignore }[]) {}

  /** Loads the patterns that reach the project from outside its own folder. */
  static loadInherited({ folder, git }: Checkout, { agentVariables }: Settings): GitIgnores {
    if (!git) return new GitIgnores([]);
    const { HOME = "", XDG_CONFIG_HOME } = agentVariables;
    const userFile =
      queryGit("-C", git.root, "config", "--path", "core.excludesFile") ??
      join(XDG_CONFIG_HOME ?? join(HOME, ".config"), "git", "ignore");
    let ignores = new GitIgnores([])
      .withFolder(git.root, userFile)
      .withFolder(git.root, join(git.common, "info", "exclude"));
    let ancestor = git.root;
    for (const name of relative(git.root, folder).split(sep).filter(Boolean)) {
      ignores = ignores.withFolder(ancestor);
      ancestor = join(ancestor, name);
    }
    return ignores;
  }

  /** Adds the patterns in `file`, which are relative to `folder`. */
  withFolder(folder: string, file = join(folder, ".gitignore")): GitIgnores {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return this;
    const patterns = createPathMatcher(decodeText(readFileSync(file)).text);
    return new GitIgnores([{ folder, patterns }, ...this.files]);
  }

  /** The nearest ignore file that mentions the path decides. */
  ignores(fullPath: string, isFolder: boolean): boolean {
    for (const { folder, patterns } of this.files) {
      const path = relative(folder, fullPath).replaceAll(sep, "/") + (isFolder ? "/" : "");
      const { ignored, unignored } = patterns.test(path);
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}
