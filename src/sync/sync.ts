import { repoFileName } from "../config/files/repo-file.ts";
import { AmsError, toAmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import type { Monitor } from "../platform/progress.ts";
import { commitAll, commitLocalRecords } from "../store/git/commit.ts";
import { hasWithheldList, withholdsRecordsOf } from "../store/git/withheld.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { ensureManaged, isManaged } from "../store/repository.ts";
import type { ConflictPreference } from "../text/merge/merge-note.ts";
import { type RemoteAudience, readAudience } from "./audience.ts";
import {
  beforeRewriteRef,
  findRewrite,
  lastSeen,
  markSeen,
  type RewriteChoice,
  remoteRewrittenError,
} from "./forced-push.ts";
import { type PullOptions, pullCommit } from "./pull.ts";
import { Remote } from "./remote.ts";
import { requireMemoryRepository } from "./remote-contents.ts";
import { addSyncNotices, recordAttempt } from "./status.ts";
import { requireOwnUser } from "./user-identity.ts";
import { recoverRejected, recoverWithdrawn, updateWithheldList, withdrawPrivateFiles } from "./withdraw.ts";

export interface SyncRequest {
  readonly pull: boolean;
  readonly push: boolean;
  readonly keep?: ConflictPreference;
  readonly rewritten?: RewriteChoice;
}

export interface SyncResult {
  /** `committed` and `pulled` count files. */
  committed: number;
  pulled: number;
  merged: boolean;
  pushed: boolean;
}

/** A sync is retried, because another machine may push between its fetch and its push. */
const maxRounds = 6;

/** Makes the repository managed. A git repository that AMS did not make may be code, so it needs `adopt`. */
export async function prepareForSync(store: MemoryStore, { adopt }: { adopt?: boolean }): Promise<void> {
  store.requireWritable();
  const git = new Git(store.root);
  if (git.exists && !isManaged(store.scope) && !adopt) {
    const message = `${store.root} is a git repository that AMS did not make, so AMS does not commit there.`;
    throw new AmsError("READ_ONLY", message, "If it holds only notes, hand it over with `ams sync --adopt`.");
  }
  await store.withLock("files", () => ensureManaged(store));
  if (!git.exists) await git.init();
}

/** Commits, pulls and pushes, and records how that ended. */
export function syncRepository(store: MemoryStore, request: SyncRequest, monitor: Monitor): Promise<SyncResult> {
  const { signal } = monitor;
  async function exchangeAndRecord(): Promise<SyncResult> {
    try {
      const result = await exchange(store, new Git(store.root, signal), request);
      recordAttempt(store);
      return result;
    } catch (thrown) {
      const { code, message, fix, details } = toAmsError(thrown);
      if (code !== "INTERRUPTED") recordAttempt(store, { code, message, fix, ...details });
      throw thrown;
    }
  }
  return store.withLock("git", exchangeAndRecord, { signal, onWait: () => monitor.say?.("Waiting for another sync.") });
}

async function exchange(store: MemoryStore, git: Git, request: SyncRequest): Promise<SyncResult> {
  const { pull, push, keep, rewritten } = request;
  const { branch = "main", committable } = await store.withLock("files", () => commitAll(store, git));
  const result: SyncResult = { committed: committable.length, pulled: 0, merged: false, pushed: false };
  const remote = await Remote.of(git);
  if (!remote || !(pull || push)) return result;

  for (let round = 1; round <= (pull ? maxRounds : 1); round++) {
    const seen = await lastSeen(git, branch, (await remote.branchFor(branch)).tip);
    await remote.fetch();
    const { name, tip, allTips } = await remote.branchFor(branch);
    if (!tip) await requireMemoryRepository(git, allTips);
    const rewrite = await findRewrite(git, seen, tip ? [tip] : allTips);
    const rebaseFrom = rewritten === "follow" && pull && tip ? rewrite?.base : undefined;
    if (rewrite && !rebaseFrom && rewritten !== "restore") throw remoteRewrittenError(rewrite, !tip);
    if (tip && !rewrite) await requireOwnUser(store, git, tip);

    await store.withLock("files", async () => {
      let audience = await prepareWithheldRecords(store, git, allTips, pull ? tip : undefined);
      if (pull && tip) {
        const { merged, paths } = await pullWithNotices(store, git, { name, tip, keep, rebaseFrom });
        result.pulled += paths.length;
        result.merged ||= merged;
        if (paths.includes(repoFileName)) audience = await readAudience(git, allTips);
      }
      // Until a restored commit is on the remote again, a sync that was not asked to restore it must still stop.
      if (tip && tip !== seen && (!rewrite || rebaseFrom)) await markSeen(git, branch, tip);
      if (await withdrawPrivateFiles(store, git, audience, tip))
        addSyncNotices(store, { notices: [alreadySentNotice] });
    });
    if (!push || (tip && (await git.run(["rev-list", "--count", "HEAD", `^${tip}`, "--"])) === "0")) return result;
    if (!(await remote.push(branch, name))) continue;
    await markSeen(git, branch, `refs/heads/${branch}`);
    return { ...result, pushed: true };
  }
  throw new AmsError(
    "SYNC_FAILED",
    "The remote has commits that this machine lacks, and AMS never forces a push.",
    "Run `ams sync`.",
  );
}

const alreadySentNotice =
  "Records that you synced earlier leave the remote's newest commit and stay on your machines, but the remote's history still has them. To be rid of them there, move to a new remote with `ams sync --remote URL`, and delete the old one.";

/** Before a merge, decides whose Records are withheld, and commits this user's to a ref that no pull can change. */
async function prepareWithheldRecords(
  store: MemoryStore,
  git: Git,
  tips: readonly string[],
  incoming: string | undefined,
): Promise<RemoteAudience> {
  const { user } = store.scope;
  const audience = await readAudience(git, tips, incoming);
  const isFirstSync = !hasWithheldList(git.root);
  const wasWithheld = withholdsRecordsOf(git.root, user);
  if (await updateWithheldList(store, audience)) await commitAll(store, git);
  if (isFirstSync) {
    await recoverWithdrawn(store, git);
    await recoverRejected(store, git, "HEAD");
  }
  await commitLocalRecords(store, git);
  if (!wasWithheld && audience.isShared && audience.withheld.includes(user)) {
    const others = audience.users.filter((name) => name !== user).join(", ") || "another person";
    const notice = `This remote is shared with ${others}, so only your notes and decisions are sent. Your Records stay on this machine; \`ams sync --records share\` sends them too. If that name was a mistake of yours, delete its folder under users/ and its entry in repo.json, sync, and then run \`ams sync --records auto\`.`;
    addSyncNotices(store, { notices: [notice] });
  }
  return audience;
}

async function pullWithNotices(store: MemoryStore, git: Git, incoming: PullOptions) {
  const pulled = await pullCommit(store, git, incoming);
  const followNotice = `This machine now follows the rewritten remote. What was dropped is still in its own git, and \`git diff ${beforeRewriteRef} HEAD\` in ${git.root} shows it.`;
  addSyncNotices(store, { overruled: pulled.overruled, notices: incoming.rebaseFrom ? [followNotice] : [] });
  return pulled;
}

/**
 * Prepares a new or restored clone. It has no earlier Records to recover, but rejections must hold in it from the
 * start.
 */
export async function adoptClone(store: MemoryStore): Promise<void> {
  const git = new Git(store.root);
  if (!(await git.hasCommit())) return;
  await updateWithheldList(store, await readAudience(git, []));
  await recoverRejected(store, git, "HEAD");
}
