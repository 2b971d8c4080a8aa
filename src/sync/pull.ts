import { uniq } from "es-toolkit";
import { AmsError } from "../platform/errors.ts";
import type { Git } from "../platform/git.ts";
import { commitAll, gitIdentityEnv } from "../store/git/commit.ts";
import { fastForward } from "../store/git/fast-forward.ts";
import { readWithheld } from "../store/git/withheld.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { Proposals } from "../store/proposals/proposals.ts";
import type { FileProblem } from "../store/walk.ts";
import type { ConflictPreference } from "../text/merge/merge-note.ts";
import { findOverruledLocalDecisions, resolveContestedDecisions } from "./contested-decisions.ts";
import { beforeRewriteRef } from "./forced-push.ts";
import { mergeTrees } from "./merge.ts";
import { readRepoPolicyAt, requireMemoryRepository } from "./remote-contents.ts";
import type { OverruledDecision } from "./schemas.ts";
import { isOwnWithdrawal, listWithdrawals, recoverRejected } from "./withdraw.ts";

export interface PullResult {
  readonly merged: boolean;
  readonly paths: readonly string[];
  readonly overruled: readonly OverruledDecision[];
}

export interface PullOptions {
  /** The remote's branch. */
  readonly name: string;
  readonly tip: string;
  readonly keep?: ConflictPreference;
  /**
   * Set to follow a rewritten remote: the newest local commit that it once had. Only later commits are carried over.
   */
  readonly rebaseFrom?: string;
}

/**
 * Brings in a fetched commit by a fast-forward or a clean merge, or else not at all. The caller holds the `git` and
 * `files` locks.
 */
export async function pullCommit(store: MemoryStore, git: Git, incoming: PullOptions): Promise<PullResult> {
  const { tip, rebaseFrom } = incoming;
  const { blocked } = await commitAll(store, git);
  const before = await git.run(["rev-parse", "HEAD"]);
  const range = `${before}..${tip}`;
  const allWithdrawals = before === tip ? [] : await listWithdrawals(git, [range]);
  const withdrawals = allWithdrawals.filter((withdrawal) => isOwnWithdrawal(store, withdrawal));
  // A rewrite is also how Records are taken out of a remote's history.
  const ownWithheld = rebaseFrom ? readWithheld(git.root).filter((path) => path.startsWith(store.userPath(""))) : [];
  const keptPaths = [...withdrawals.map(({ path }) => path), ...ownWithheld];
  const steps: PullStep[] = [];
  // Withdrawn files are first brought up to date, so that this machine keeps their last synced version.
  for (const last of rebaseFrom ? [] : uniq(withdrawals.map((withdrawal) => withdrawal.last)))
    if (await git.isAncestor(last, tip))
      steps.push(await advanceTo(store, git, { ...incoming, tip: last }, blocked, []));
  steps.push(await advanceTo(store, git, incoming, blocked, keptPaths));

  const paths = uniq(steps.flatMap((step) => step.paths));
  if (paths.length > 0) await syncRejectedCandidates(store, git, range, paths);
  const overruledHere = findOverruledLocalDecisions(store, paths);
  const resolved = await commitContestedResolution(store, git);
  const overruled = [...overruledHere, ...resolved.filter(({ id }) => !overruledHere.some((other) => other.id === id))];
  return { merged: steps.some((step) => step.merged), paths, overruled };
}

type PullStep = Omit<PullResult, "overruled">;

async function advanceTo(
  store: MemoryStore,
  git: Git,
  incoming: PullOptions,
  blocked: readonly FileProblem[],
  keptPaths: readonly string[],
): Promise<PullStep> {
  const mine = await git.run(["rev-parse", "HEAD"]);
  const theirs = incoming.tip;
  const base = incoming.rebaseFrom ?? (await git.mergeBase(mine, theirs));
  if (base === theirs) return { merged: false, paths: [] };

  const target = base === mine ? theirs : await commitMerge(store, git, { base, mine, theirs }, incoming, keptPaths);
  const paths = await git.list(["diff-tree", "-r", "--name-only", "--no-renames", "-z", mine, target]);
  const inTheWay = blocked.find(({ path }) => paths.includes(path));
  if (inTheWay) {
    const message = `The remote changed ${inTheWay.path}, which is not committed here because it ${inTheWay.reason}.`;
    throw new AmsError("SYNC_FAILED", message, "Fix that in the file, and run `ams sync` again.");
  }
  if (incoming.rebaseFrom) await git.run(["update-ref", beforeRewriteRef, mine]);
  await fastForward(store, git, mine, target, keptPaths);
  return { merged: base !== mine, paths };
}

/** A rejected candidate is in no commit, so its file must be added and removed along with its decision. */
async function syncRejectedCandidates(
  store: MemoryStore,
  git: Git,
  range: string,
  pulled: readonly string[],
): Promise<void> {
  await recoverRejected(store, git, range);
  const proposals = new Proposals(store);
  const withheld = readWithheld(git.root);
  for (const path of pulled) {
    const id = /\/decisions\/([\w-]+)\.never\./.exec(path)?.[1];
    const file = id && !proposals.isDecided(id) && proposals.candidateFileOf(id);
    // A reopened decision brings its candidate back in the same pull, but a purged decision does not.
    if (file && withheld.includes(file) && !pulled.includes(file)) store.remove(file);
  }
}

async function commitContestedResolution(store: MemoryStore, git: Git): Promise<OverruledDecision[]> {
  store.changed.clear();
  const overruled = await resolveContestedDecisions(store);
  if (store.changed.size > 0)
    await commitAll(store, git, { message: "Let the earliest decision stand", paths: store.changed });
  return overruled;
}

async function commitMerge(
  store: MemoryStore,
  git: Git,
  commits: { base: string | undefined; mine: string; theirs: string },
  { name: branch, keep, rebaseFrom }: PullOptions,
  keptPaths: readonly string[],
): Promise<string> {
  const { refusal } = await readRepoPolicyAt(git, commits.theirs);
  if (refusal?.code === "READ_ONLY") throw refusal;
  // Two machines may each have started a memory.
  if (commits.base === undefined || rebaseFrom) await requireMemoryRepository(git, [commits.theirs]);
  const merged = await mergeTrees(git, commits, { keep, withheld: [...keptPaths, ...readWithheld(git.root)] });
  if ("conflicts" in merged) {
    const { conflicts } = merged;
    const fileList =
      conflicts.slice(0, 5).join(", ") + (conflicts.length > 5 ? ` and ${conflicts.length - 5} more` : "");
    const command = rebaseFrom ? "ams sync --rewritten follow" : "ams sync";
    throw new AmsError(
      "SYNC_CONFLICT",
      `This machine and the remote changed the same lines of ${fileList}. Both are as they were, and reads and writes go on.`,
      `In ${git.root}, \`git diff HEAD origin/${branch}\` shows the two. Then run \`${command} --keep mine\`, \`--keep theirs\` or \`--keep both\`; that settles only those lines, and git keeps the other version.`,
      { conflicts },
    );
  }
  const parents = rebaseFrom ? [commits.theirs] : [commits.mine, commits.theirs];
  const unsent = ["log", "--no-merges", "--reverse", "--format=%s", `${rebaseFrom}..${commits.mine}`, "--"];
  const keptSide = keep ? `, keeping ${keep}` : "";
  const input = rebaseFrom
    ? `Carry over unsent changes\n\n${await git.run(unsent)}`
    : `Merge origin/${branch}${keptSide}`;
  const args = ["commit-tree", merged.tree, ...parents.flatMap((parent) => ["-p", parent])];
  return git.run(args, { input: `${input}\n`, env: await gitIdentityEnv(store, git) });
}
