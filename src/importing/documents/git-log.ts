import { relative, sep } from "node:path";
import type { Checkout } from "../../config/projects/checkout.ts";
import { Git } from "../../platform/git.ts";

export interface LoggedCommit {
  readonly id: string;
  readonly date: string;
  readonly subject: string;
  readonly body: string;
  /** The changed files, relative to the project. */
  readonly paths: readonly string[];
}

/** A partial clone must not fetch for these commands. */
const offline = { env: { GIT_NO_LAZY_FETCH: "1" } };
const maxCommitsForDates = 5000;

/** Runs git on the project's folder, which may be a package inside the git repository. */
async function runGitInProject({ git, folder }: Checkout, args: readonly string[], signal?: AbortSignal) {
  if (!git) return { text: "", toProjectPath: (path: string) => path };
  const subfolder = relative(git.root, folder).replaceAll(sep, "/");
  const { text } = await new Git(git.root, signal).tryRun([...args, "--", subfolder || "."], offline);
  return { text, toProjectPath: (path: string) => path.slice(subfolder ? subfolder.length + 1 : 0) };
}

/** Returns the newest commits first, without merges. A project without git has none. */
export async function readCommits(
  checkout: Checkout,
  maxCommits: number,
  signal?: AbortSignal,
): Promise<LoggedCommit[]> {
  const options = ["--no-merges", "--no-renames", "--name-only", "--encoding=UTF-8", "-z"];
  const args = ["log", ...options, `-${maxCommits}`, "--format=%x01%H%x00%at%x00%s%x00%b", "HEAD"];
  const { text, toProjectPath } = await runGitInProject(checkout, args, signal);
  return text.split("\x01").flatMap((entry) => {
    const [id = "", seconds = "", subject = "", body = "", ...names] = entry.split("\0");
    if (!/^[\da-f]{40,64} \d{1,11}$/.test(`${id} ${seconds}`)) return [];
    const paths = names.filter(Boolean).map((name) => toProjectPath(name.replace(/^\n/, "")));
    return { id, date: new Date(Number(seconds) * 1000).toISOString(), subject, body, paths };
  });
}

/**
 * Returns when each unedited file was last committed. The mtime will not do, because a clone gives every file the same
 * one.
 */
export async function readCommitDates(checkout: Checkout, signal?: AbortSignal): Promise<Map<string, string>> {
  const commits = await readCommits(checkout, maxCommitsForDates, signal);
  const dates = new Map(commits.toReversed().flatMap(({ paths, date }) => paths.map((path) => [path, date] as const)));
  const { text, toProjectPath } = await runGitInProject(checkout, ["ls-files", "--modified", "-z"], signal);
  for (const path of text.split("\0")) dates.delete(toProjectPath(path));
  return dates;
}
