import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { groupBy } from "../platform/collections.ts";
import type { Git } from "../platform/git.ts";
import { mergeFile, type OptionalBytes } from "../store/git/merge-file.ts";
import { isUnderAny } from "../store/git/withheld.ts";
import type { ConflictPreference } from "../text/merge/merge-note.ts";

interface TreeEntry {
  readonly mode: string;
  readonly blob: string;
}

interface UnmergedEntry extends TreeEntry {
  /** git's stage: 1 is the base, 2 is ours and 3 is theirs. */
  readonly stage: string;
  readonly path: string;
}

/**
 * Merges two commits in a temporary git index. No file is touched, so a conflict or a kill leaves nothing
 * to clean up, and no note ever holds conflict markers.
 */
export async function mergeTrees(
  git: Git,
  commits: { base: string | undefined; mine: string; theirs: string },
  { keep, withheld }: { keep?: ConflictPreference; withheld: readonly string[] },
): Promise<{ tree: string } | { conflicts: string[] }> {
  const scratch = mkdtempSync(join(tmpdir(), "ams-merge-"));
  const env = { GIT_INDEX_FILE: join(scratch, "index") };
  try {
    const base = commits.base ?? (await git.run(["hash-object", "-t", "tree", "-w", devNull]));
    await git.run(["read-tree", "-i", "-m", "--aggressive", base, commits.mine, commits.theirs], { env });
    const unmerged = (await git.list(["ls-files", "--unmerged", "-z"], { env })).map(parseUnmergedEntry);
    const entriesByPath = groupBy(unmerged, (entry) => entry.path);
    const conflicts: string[] = [];
    const resolved = new Map<string, TreeEntry>();
    for (const [path, entries] of entriesByPath) {
      const merged =
        isUnderAny(withheld, path) && isOnOneSide(entries)
          ? entries.find(({ stage }) => stage === "3")
          : await mergeEntries(git, path, entries, keep);
      if (merged === "conflict") conflicts.push(path);
      else if (merged) resolved.set(path, merged);
    }
    // Where one side has a file and the other a folder, git would silently drop whichever came first.
    for (const file of [...resolved.keys()]) {
      const inFolder = [...resolved.keys()].filter((path) => path.startsWith(`${file}/`));
      if (inFolder.length === 0) continue;
      const isTheirs = entriesByPath.get(file)?.some(({ stage }) => stage === "3");
      if (!keep) conflicts.push(file);
      else for (const path of isTheirs === (keep === "theirs") ? inFolder : [file]) resolved.delete(path);
    }
    if (conflicts.length > 0) return { conflicts };
    const input = [
      ...Array.from(entriesByPath.keys(), (path) => `0 ${"0".repeat(base.length)}\t${path}\0`),
      ...Array.from(resolved, ([path, { mode, blob }]) => `${mode} ${blob}\t${path}\0`),
    ].join("");
    if (input) await git.run(["update-index", "-z", "--index-info"], { env, input });
    return { tree: await git.run(["write-tree"], { env }) };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** If one side took a withheld file out of the branch, the other side's change to it is not a conflict. */
const isOnOneSide = (entries: readonly UnmergedEntry[]) => entries.filter(({ stage }) => stage !== "1").length < 2;

function parseUnmergedEntry(line: string): UnmergedEntry {
  const [, mode = "", blob = "", stage = "", path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
  return { mode, blob, stage, path };
}

async function mergeEntries(
  git: Git,
  path: string,
  entries: readonly UnmergedEntry[],
  keep?: ConflictPreference,
): Promise<TreeEntry | undefined | "conflict"> {
  const [base, mine, theirs] = ["1", "2", "3"].map((stage) => entries.find((entry) => entry.stage === stage));
  // git also leaves unmerged what only one side changed, if it is in the way of a file or a folder.
  const isUnchanged = (side?: UnmergedEntry) => side?.mode === base?.mode && side?.blob === base?.blob;
  if (isUnchanged(mine)) return theirs;
  if (isUnchanged(theirs)) return mine;
  const isLinkOrSubmodule = entries.some(({ mode }) => !mode.startsWith("100"));
  if (isLinkOrSubmodule) return keep ? { mine, theirs, both: mine ?? theirs }[keep] : "conflict";
  const read = async (entry?: UnmergedEntry): Promise<OptionalBytes> =>
    entry && (await git.runOrThrow(["cat-file", "blob", entry.blob])).bytes;
  const merged = mergeFile(path, { base: await read(base), mine: await read(mine), theirs: await read(theirs) }, keep);
  if (merged === "conflict") return merged;
  if (!merged.content?.length) return undefined;
  return {
    mode: (mine ?? theirs)?.mode ?? "100644",
    blob: await git.run(["hash-object", "-w", "--stdin"], { input: merged.content }),
  };
}
