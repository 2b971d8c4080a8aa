import { AmsError } from "../../platform/errors.ts";
import type { Git } from "../../platform/git.ts";
import type { Keep } from "../../text/merge-note.ts";
import { type Overruled, settleContested } from "../approved-items.ts";
import type { Ledger } from "../ledger.ts";
import { commitAll, identityFor } from "./commit.ts";
import { fastForward } from "./fast-forward.ts";
import { charterAt, requireMemory } from "./memory-tree.ts";
import { mergeTrees } from "./merge.ts";

export interface Pulled {
  readonly how: "fast_forward" | "merge" | undefined;
  readonly paths: readonly string[];
  readonly overruled: readonly Overruled[];
}

/** Brings in a fetched commit: by a fast-forward, else by a clean merge, else not at all. */
export async function takeIn(
  ledger: Ledger,
  git: Git,
  remote: { name: string; tip: string },
  keep?: Keep,
): Promise<Pulled> {
  return ledger.holding("files", async () => {
    const { held } = await commitAll(ledger, git);
    const [mine, theirs] = [await git.run(["rev-parse", "HEAD"]), remote.tip];
    const base = (await git.attempt(["merge-base", mine, theirs])).text || undefined;
    if (base === theirs) return { how: undefined, paths: [], overruled: await settle(ledger, git) };

    const target =
      base === mine ? theirs : await commitMerge(ledger, git, { base, mine, theirs }, { branch: remote.name, keep });
    const paths = await git.list(["diff-tree", "-r", "--name-only", "--no-renames", "-z", mine, target]);
    const inTheWay = held.find(({ path }) => paths.includes(path));
    if (inTheWay) {
      const message = `The remote changed ${inTheWay.path}, which is not committed here because it ${inTheWay.reason}.`;
      throw new AmsError("SYNC_FAILED", message, "Mend that in the file, and run `ams sync` again.");
    }
    await fastForward(ledger, git, mine, target);
    return { how: base === mine ? "fast_forward" : "merge", paths, overruled: await settle(ledger, git) };
  });
}

async function settle(ledger: Ledger, git: Git): Promise<Overruled[]> {
  ledger.changed.clear();
  const overruled = await settleContested(ledger);
  if (ledger.changed.size > 0)
    await commitAll(ledger, git, { message: "Let the earliest decision stand", paths: ledger.changed });
  return overruled;
}

async function commitMerge(
  ledger: Ledger,
  git: Git,
  commits: { base: string | undefined; mine: string; theirs: string },
  { branch, keep }: { branch: string; keep?: Keep },
): Promise<string> {
  const { refusal } = await charterAt(git, commits.theirs);
  if (refusal?.code === "READ_ONLY") throw refusal;
  // Two machines may each have started a memory.
  if (commits.base === undefined) await requireMemory(git, [commits.theirs]);
  const merged = await mergeTrees(git, commits, keep);
  if ("conflicts" in merged) {
    const { conflicts } = merged;
    const named = conflicts.slice(0, 5).join(", ") + (conflicts.length > 5 ? ` and ${conflicts.length - 5} more` : "");
    throw new AmsError(
      "SYNC_CONFLICT",
      `This machine and the remote changed the same lines of ${named}. Both are as they were, and reads and writes go on.`,
      `In ${git.root}, \`git diff HEAD origin/${branch}\` shows the two. Then run \`ams sync --keep mine\`, \`--keep theirs\` or \`--keep both\`; that settles only those lines, and git keeps the other version.`,
      { conflicts },
    );
  }
  const message = `Merge origin/${branch}${keep ? `, keeping ${keep}` : ""}`;
  const args = ["commit-tree", merged.tree, "-p", commits.mine, "-p", commits.theirs, "-m", message];
  return git.run(args, { env: await identityFor(ledger, git) });
}
