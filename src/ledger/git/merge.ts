import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { groupBy } from "../../platform/collections.ts";
import type { Git } from "../../platform/git.ts";
import type { Keep } from "../../text/merge-note.ts";
import { type Content, mergeFile } from "./merge-file.ts";

interface Entry {
  readonly mode: string;
  readonly blob: string;
  /** 1 is the base, 2 mine and 3 theirs. */
  readonly stage: string;
  readonly path: string;
}

/**
 * Merges two commits in an index of its own. No file is touched, so a conflict or a kill leaves nothing
 * to clean up, and no note ever holds conflict markers.
 */
export async function mergeTrees(
  git: Git,
  commits: { base: string | undefined; mine: string; theirs: string },
  keep?: Keep,
): Promise<{ tree: string } | { conflicts: string[] }> {
  const scratch = mkdtempSync(join(tmpdir(), "ams-merge-"));
  const env = { GIT_INDEX_FILE: join(scratch, "index") };
  try {
    const base = commits.base ?? (await git.run(["hash-object", "-t", "tree", "-w", devNull]));
    await git.run(["read-tree", "-i", "-m", "--aggressive", base, commits.mine, commits.theirs], { env });
    const unmerged = (await git.list(["ls-files", "--unmerged", "-z"], { env })).map(toEntry);
    const conflicts: string[] = [];
    let resolutions = "";
    for (const [path, entries] of groupBy(unmerged, (entry) => entry.path)) {
      const merged = await mergeEntries(git, path, entries, keep);
      if (merged === "conflict") conflicts.push(path);
      else
        resolutions += `0 ${"0".repeat(base.length)}\t${path}\0${merged ? `${merged.mode} ${merged.blob}\t${path}\0` : ""}`;
    }
    if (conflicts.length > 0) return { conflicts };
    if (resolutions) await git.run(["update-index", "-z", "--index-info"], { env, input: resolutions });
    return { tree: await git.run(["write-tree"], { env }) };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function toEntry(line: string): Entry {
  const [, mode = "", blob = "", stage = "", path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
  return { mode, blob, stage, path };
}

async function mergeEntries(
  git: Git,
  path: string,
  entries: readonly Entry[],
  keep?: Keep,
): Promise<Pick<Entry, "mode" | "blob"> | undefined | "conflict"> {
  const [base, mine, theirs] = ["1", "2", "3"].map((stage) => entries.find((entry) => entry.stage === stage));
  const isLinkOrSubmodule = entries.some(({ mode }) => !mode.startsWith("100"));
  if (isLinkOrSubmodule) return keep ? { mine, theirs, both: mine ?? theirs }[keep] : "conflict";
  const read = async (entry?: Entry): Promise<Content> =>
    entry && (await git.require(["cat-file", "blob", entry.blob])).bytes;
  const merged = mergeFile(path, { base: await read(base), mine: await read(mine), theirs: await read(theirs) }, keep);
  if (merged === "conflict") return merged;
  if (!merged.content?.length) return undefined;
  return {
    mode: (mine ?? theirs)?.mode ?? "100644",
    blob: await git.run(["hash-object", "-w", "--stdin"], { input: merged.content }),
  };
}
