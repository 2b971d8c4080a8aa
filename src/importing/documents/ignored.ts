import { readFileSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { readGlobalConfig } from "../../config/files/global-config.ts";
import type { Checkout } from "../../config/projects/checkout.ts";
import type { Settings } from "../../config/settings.ts";
import { queryGit } from "../../platform/git.ts";
import { decodeText } from "../../text/encoding.ts";
import { ignorePatternsOf } from "../chats/destinations.ts";

export const matcherOf = (patterns: string | readonly string[]) => ignore({ allowRelativePaths: true }).add(patterns);

/** A project's list adds to the user's: a clone must not be able to undo it. */
export function ignorePathsOf({ home }: Settings, checkout: Checkout): (path: string) => boolean {
  const lists = ignorePatternsOf(readGlobalConfig(home), checkout).map((list) => matcherOf(list));
  return (path) => lists.some((list) => list.ignores(path));
}

interface Layer {
  readonly folder: string;
  readonly patterns: Ignore;
}

/** The patterns that git would apply in one folder, whether or not git is there. */
export class GitIgnores {
  private constructor(private readonly layers: readonly Layer[]) {}

  /** Those that reach the project from outside its own folder. */
  static around({ folder, git }: Checkout, { agentVariables: { HOME = "", XDG_CONFIG_HOME } }: Settings): GitIgnores {
    let ignores = new GitIgnores([]);
    if (!git) return ignores;
    const users =
      queryGit("-C", git.root, "config", "--path", "core.excludesFile") ??
      join(XDG_CONFIG_HOME ?? join(HOME, ".config"), "git", "ignore");
    ignores = ignores.within(git.root, users).within(git.root, join(git.common, "info", "exclude"));
    const steps = relative(git.root, folder).split(sep).filter(Boolean);
    return steps.reduce((outer, _, depth) => outer.within(join(git.root, ...steps.slice(0, depth))), ignores);
  }

  within(folder: string, file = join(folder, ".gitignore")): GitIgnores {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return this;
    return new GitIgnores([{ folder, patterns: matcherOf(decodeText(readFileSync(file)).text) }, ...this.layers]);
  }

  /** The nearest file that says anything of it decides. */
  has(absolute: string, isFolder: boolean): boolean {
    for (const { folder, patterns } of this.layers) {
      const { ignored, unignored } = patterns.test(
        relative(folder, absolute).replaceAll(sep, "/") + (isFolder ? "/" : ""),
      );
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}
