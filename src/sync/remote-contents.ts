import { parseRepoPolicy, type RepoPolicy, repoFileName } from "../config/files/repo-file.ts";
import { AmsError } from "../platform/errors.ts";
import type { Git } from "../platform/git.ts";

// Reads what a fetched commit holds, before anything is merged or pushed.

/** Matches the files that a folder of notes may hold. */
const belongsWithNotes = /\.(md|markdown|mdx|txt|png|jpe?g|gif|svg|webp|pdf)$|^(LICENSE$|\.|users\/[^/]+\/memory\/)/i;

export async function readRepoPolicyAt(git: Git, commit: string): Promise<RepoPolicy> {
  const { ok, bytes } = await git.tryRun(["cat-file", "blob", `${commit}:${repoFileName}`]);
  return ok ? parseRepoPolicy(bytes, `the remote's ${repoFileName}`) : {};
}

/**
 * A mistyped URL must not push a memory into somebody's code, so one of the commits must be a memory or hold only
 * notes.
 */
export async function requireMemoryRepository(git: Git, commits: readonly string[]): Promise<void> {
  let foreignFile: string | undefined;
  for (const commit of commits) {
    const { file, refusal } = await readRepoPolicyAt(git, commit);
    if (file || refusal) return;
    const files = await git.list(["ls-tree", "-r", "--name-only", "-z", commit]);
    foreignFile = files.find((name) => !belongsWithNotes.test(name));
    if (foreignFile === undefined) return;
  }
  if (foreignFile === undefined) return;
  throw new AmsError(
    "SYNC_FAILED",
    `The remote does not look like a memory: it has ${foreignFile} and no ${repoFileName}.`,
    "Check the URL. If it is right, clone it with git, and run `ams repo add` and `ams sync --adopt`.",
  );
}
