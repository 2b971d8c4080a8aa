import { repoFileName } from "../config/files/repo-file.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import type { Monitor } from "../platform/progress.ts";
import { commitAll } from "../store/git/commit.ts";
import { commitLocalRecords } from "../store/git/local-records.ts";
import { requireMemory } from "../store/git/memory-tree.ts";
import { hasWithheldList, withholdsRecordsOf } from "../store/git/withheld.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { requireOwnUser } from "../store/namesakes.ts";
import { isOwned, takeOwnership } from "../store/repository.ts";
import type { ConflictPreference } from "../text/merge/merge-note.ts";
import { type Audience, audienceOf } from "./audience.ts";
import { type Incoming, takeIn } from "./pull.ts";
import { Remote } from "./remote.ts";
import { beforeRewriteRef, findRewrite, lastSeen, markSeen, type RewriteChoice, rewrittenError } from "./rewritten.ts";
import { addNews, recordAttempt } from "./sync-state.ts";
import { listWithheld, recoverRefused, recoverWithdrawn, withdraw } from "./withdraw.ts";

export interface SyncRequest {
  readonly pull: boolean;
  readonly push: boolean;
  readonly keep?: ConflictPreference;
  readonly rewritten?: RewriteChoice;
}

export interface Synced {
  /** Counts of files. */
  committed: number;
  pulled: number;
  merged: boolean;
  pushed: boolean;
}

/** Others may push between our fetch and our push. */
const maxRounds = 6;

/** A folder with no git becomes AMS's by being synced. One with a history of its own may be code, and must be handed over. */
export async function claim(store: MemoryStore, { adopt }: { adopt?: boolean }): Promise<void> {
  store.requireWritable();
  const git = new Git(store.root);
  if (git.exists && !isOwned(store.scope) && !adopt) {
    const message = `${store.root} is a git repository that AMS did not make, so AMS does not commit there.`;
    throw new AmsError("READ_ONLY", message, "If it holds only notes, hand it over with `ams sync --adopt`.");
  }
  await store.withLock("files", () => takeOwnership(store));
  if (!git.exists) await git.init();
}

/** Commits, pulls and pushes, and records how that ended. */
export function sync(store: MemoryStore, request: SyncRequest, monitor: Monitor): Promise<Synced> {
  const { signal } = monitor;
  async function recorded(): Promise<Synced> {
    try {
      const synced = await exchange(store, new Git(store.root, signal), request);
      recordAttempt(store);
      return synced;
    } catch (thrown) {
      const { code, message, fix, details } = toAmsError(thrown);
      if (code !== "INTERRUPTED") recordAttempt(store, { code, message, fix, ...details });
      throw thrown;
    }
  }
  return store.withLock("git", recorded, { signal, onWait: () => monitor.say?.("Waiting for another sync.") });
}

async function exchange(store: MemoryStore, git: Git, request: SyncRequest): Promise<Synced> {
  const { pull, push, keep, rewritten } = request;
  const { branch = "main", ready } = await store.withLock("files", () => commitAll(store, git));
  const synced: Synced = { committed: ready.length, pulled: 0, merged: false, pushed: false };
  const remote = await Remote.of(git);
  if (!remote || !(pull || push)) return synced;

  for (let round = 1; round <= (pull ? maxRounds : 1); round++) {
    const seen = await lastSeen(git, branch, (await remote.branchFor(branch)).tip);
    await remote.fetch();
    const { name, tip, allTips } = await remote.branchFor(branch);
    if (!tip) await requireMemory(git, allTips);
    const rewrite = await findRewrite(git, seen, tip ? [tip] : allTips);
    const rebaseFrom = rewritten === "follow" && pull && tip ? rewrite?.base : undefined;
    if (rewrite && !rebaseFrom && rewritten !== "restore") throw rewrittenError(rewrite, !tip);
    if (tip && !rewrite) await requireOwnUser(store, git, tip);

    await store.withLock("files", async () => {
      let audience = await prepare(store, git, allTips, pull ? tip : undefined);
      if (pull && tip) {
        const { merged, paths } = await pullIn(store, git, { name, tip, keep, rebaseFrom });
        synced.pulled += paths.length;
        synced.merged ||= merged;
        if (paths.includes(repoFileName)) audience = await audienceOf(git, allTips);
      }
      // Until a restored commit is on the remote again, a sync that was not asked to restore it must still stop.
      if (tip && tip !== seen && (!rewrite || rebaseFrom)) await markSeen(git, branch, tip);
      if (await withdraw(store, git, audience, tip)) addNews(store, { notices: [alreadySent] });
    });
    if (!push || (tip && (await git.run(["rev-list", "--count", "HEAD", `^${tip}`, "--"])) === "0")) return synced;
    if (!(await remote.push(branch, name))) continue;
    await markSeen(git, branch, `refs/heads/${branch}`);
    return { ...synced, pushed: true };
  }
  throw new AmsError(
    "SYNC_FAILED",
    "The remote has commits that this machine lacks, and AMS never forces a push.",
    "Run `ams sync`.",
  );
}

const alreadySent =
  "Records that you synced earlier leave the remote's newest commit and stay on your machines, but the remote's history still has them. To be rid of them there, move to a new remote with `ams sync --remote URL`, and delete the old one.";

/** Before a merge: decides whose Records are withheld, and saves this user's where no pull can change them. */
async function prepare(
  store: MemoryStore,
  git: Git,
  tips: readonly string[],
  incoming: string | undefined,
): Promise<Audience> {
  const { user } = store.scope;
  const audience = await audienceOf(git, tips, incoming);
  const [isFirst, wasWithheld] = [!hasWithheldList(git.root), withholdsRecordsOf(git.root, user)];
  if (await listWithheld(store, audience)) await commitAll(store, git);
  if (isFirst) await recoverWithdrawn(store, git);
  if (isFirst) await recoverRefused(store, git, "HEAD");
  await commitLocalRecords(store, git);
  if (!wasWithheld && audience.isShared && audience.withheld.includes(user)) {
    const others = audience.users.filter((name) => name !== user).join(", ") || "another person";
    const notice = `This remote is shared with ${others}, so only your notes and decisions are sent. Your Records stay on this machine; \`ams sync --records share\` sends them too. If that name was a mistake of yours, delete its folder under users/ and its entry in repo.json, sync, and then run \`ams sync --records auto\`.`;
    addNews(store, { notices: [notice] });
  }
  return audience;
}

async function pullIn(store: MemoryStore, git: Git, incoming: Incoming) {
  const pulled = await takeIn(store, git, incoming);
  const followed = `This machine now follows the rewritten remote. What was dropped is still in its own git, and \`git diff ${beforeRewriteRef} HEAD\` in ${git.root} shows it.`;
  addNews(store, { overruled: pulled.overruled, notices: incoming.rebaseFrom ? [followed] : [] });
  return pulled;
}

/** A new clone, or a restored one, has no earlier copies to recover, but `never` must hold in it from the start. */
export async function adoptClone(store: MemoryStore): Promise<void> {
  const git = new Git(store.root);
  if (!(await git.hasCommit())) return;
  await listWithheld(store, await audienceOf(git, []));
  await recoverRefused(store, git, "HEAD");
}
