import { Git } from "../../platform/git.ts";
import type { MemoryStore } from "../memory-store.ts";

export interface HoldingCommit {
  readonly rev: string;
  readonly date: string;
  readonly message: string;
  readonly paths: string[];
}

const maxCommits = 100;

/** The commits that brought in this text, or these files. Each later one has it too, until it was removed. */
export async function commitsHolding(
  { root }: MemoryStore,
  wanted: { text: string; within?: readonly string[] } | { files: readonly string[] },
): Promise<HoldingCommit[]> {
  const git = new Git(root);
  if (("files" in wanted && wanted.files.length === 0) || !(await git.hasCommit())) return [];
  const filter =
    "text" in wanted
      ? ["--regexp-ignore-case", `-S${wanted.text}`, "--", ...(wanted.within ?? [])]
      : ["--", ...wanted.files];
  const log = await git.run([
    "log",
    "--all",
    "--diff-filter=d",
    "--no-renames",
    "--name-only",
    "-z",
    "--format=%x01%H%x00%aI%x00%s",
    `--max-count=${maxCommits}`,
    ...filter,
  ]);
  const commits: HoldingCommit[] = [];
  for (const entry of log.split("\x01").slice(1)) {
    const [rev = "", date = "", message = "", ...names] = entry.split("\0");
    const paths = names.map((name) => name.trim()).filter(Boolean);
    // The search finds the commit that took the text out, too.
    const holds =
      "files" in wanted ||
      (await git.tryRun(["grep", "-i", "-F", "--name-only", "-e", wanted.text, rev, "--", ...paths])).ok;
    if (holds) commits.push({ rev, date: new Date(date).toISOString(), message, paths });
  }
  return commits;
}
