import { relative, sep } from "node:path";
import type { Checkout } from "../../config/projects/checkout.ts";
import { Git } from "../../platform/git.ts";

export interface Commit {
  readonly id: string;
  readonly date: string;
  readonly subject: string;
  readonly body: string;
  /** In the project. */
  readonly paths: readonly string[];
}

/** A partial clone must not fetch for this. */
const offline = { env: { GIT_NO_LAZY_FETCH: "1" } };

async function askAbout({ git, folder }: Checkout, args: readonly string[], signal?: AbortSignal) {
  if (!git) return { text: "", inProject: (path: string) => path };
  const inside = relative(git.root, folder).replaceAll(sep, "/");
  const { text } = await new Git(git.root, signal).tryRun([...args, "--", inside || "."], offline);
  return { text, inProject: (path: string) => path.slice(inside ? inside.length + 1 : 0) };
}

/** The newest first, without merges. None where there is no git. */
export async function readCommits(checkout: Checkout, count: number, signal?: AbortSignal): Promise<Commit[]> {
  const format = "--format=%x01%H%x00%at%x00%s%x00%b";
  const log = [
    "log",
    "--no-merges",
    "--no-renames",
    "--name-only",
    "--encoding=UTF-8",
    "-z",
    `-${count}`,
    format,
    "HEAD",
  ];
  const { text, inProject } = await askAbout(checkout, log, signal);
  return text.split("\x01").flatMap((entry) => {
    const [id = "", seconds = "", subject = "", body = "", ...names] = entry.split("\0");
    if (!/^[\da-f]{40,64} \d{1,11}$/.test(`${id} ${seconds}`)) return [];
    const paths = names.filter(Boolean).map((name) => inProject(name.replace(/^\n/, "")));
    return { id, date: new Date(Number(seconds) * 1000).toISOString(), subject, body, paths };
  });
}

/** When each file that has not been edited since was last committed. A clone gives every file the same mtime. */
export async function commitDatesIn(checkout: Checkout, signal?: AbortSignal): Promise<Map<string, string>> {
  const commits = await readCommits(checkout, 5000, signal);
  const dates = new Map(commits.toReversed().flatMap(({ paths, date }) => paths.map((path) => [path, date] as const)));
  const { text, inProject } = await askAbout(checkout, ["ls-files", "--modified", "-z"], signal);
  for (const path of text.split("\0")) dates.delete(inProject(path));
  return dates;
}
