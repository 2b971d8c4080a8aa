import { withIndex } from "../indexing/open-indexes.ts";
import { refreshIndex } from "../indexing/refresh.ts";
import { refreshOverview } from "../knowledge/overview.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import { actionTrailers, recordsTrailer, undoTrailers } from "../store/git/actions.ts";
import { commitAll, commitIndex, commitLocalRecords } from "../store/git/commit.ts";
import { readWorktree } from "../store/git/worktree.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { isManaged, registerUserIfManaged } from "../store/repository.ts";
import { markdownExtension } from "../text/markdown/links.ts";
import { actorOf, indexChangedFiles, openStore, type WriteContext } from "../transactions/write-context.ts";

/** The context of one maintenance action, which becomes one commit. */
export interface UndoableWrite extends WriteContext {
  /** The command, as a person would type it after `ams`. */
  readonly action: string;
  /** Says why git does not have this file as it is now, or returns undefined if git has it. */
  readonly whyUncommitted: (file: string) => string | undefined;
}

export interface UndoableWriteOptions {
  /** The command, such as `forget-sweep`. */
  readonly action: string;
  readonly agent?: string;
  /** The work only says what it would do, so nothing is committed. */
  readonly isPreview?: boolean;
}

export interface UndoableWriteResult<T> {
  readonly result: T;
  /** The commit's subject. */
  readonly message: string;
  /** The commit that the work took back, if it is an undo. */
  readonly undoes?: string;
}

/**
 * Runs a maintenance action as exactly one commit: whatever else was waiting is committed first. `commit` is null if
 * nothing changed, or if the repository is not one in which AMS may run git.
 */
export async function withUndoableWrite<T extends object>(
  context: Context,
  { action, agent, isPreview }: UndoableWriteOptions,
  work: (writeContext: UndoableWrite) => Promise<UndoableWriteResult<T>>,
): Promise<T & { commit: string | null }> {
  const { scope, settings, monitor } = context;
  const store = await openStore(context, scope);
  const actor = actorOf(context, scope, agent);
  const git = new Git(store.root);
  const { signal } = monitor;
  const locked = <R>(inside: () => Promise<R>) =>
    isPreview ? inside() : store.withGitAndFilesLocks(inside, { signal });
  if (!isPreview) store.requireWritable();

  return withIndex(context, (index) =>
    index.withRecovery(async () => {
      // The bulk of the indexing is done before other writers must wait, and the rest under the lock.
      if (!isPreview) await refreshIndex(index, context, monitor);
      const outcome = await locked(async () => {
        if (!(await refreshIndex(index, context, monitor)))
          throw new AmsError("BUSY", "Another process is still indexing.", "Try again when it has finished.");
        const whyUncommitted = await (isPreview ? previewPendingChanges : commitPendingChanges)(store, git);
        const readContext = { db: index.db, scope, settings, notices: [] };
        const writeContext = { store, readContext, actor, action, whyUncommitted };
        const { result, message, undoes } = await work(writeContext);
        // An undo must put back exactly what was there.
        if (!undoes && [...store.changed].some((path) => markdownExtension.test(path)))
          await refreshOverview(writeContext);
        if (store.changed.size === 0 || !isManaged(scope)) return { ...result, commit: null };
        const trailers = undoes ? undoTrailers(undoes, scope.user) : actionTrailers(action, scope.user);
        const commit = await commitAction(store, git, `${message} (${describeActor(actor)})`, trailers);
        return { ...result, commit };
      });
      await indexChangedFiles(context, index, store);
      return outcome;
    }),
  );
}

async function commitAction(
  store: MemoryStore,
  git: Git,
  message: string,
  baseTrailers: string[],
): Promise<string | null> {
  const { rev } = await commitLocalRecords(store, git);
  const trailers = rev ? [...baseTrailers, recordsTrailer(rev)] : baseTrailers;
  const { committable } = await commitAll(store, git, { message, paths: store.changed, trailers });
  if (committable.length === 0 && !rev) return null;
  if (committable.length === 0) await commitIndex(store, git, [message, "", ...trailers], "--allow-empty");
  return git.run(["rev-parse", "HEAD"]);
}

type WhyUncommitted = UndoableWrite["whyUncommitted"];

const notManaged: WhyUncommitted = () => "AMS does not run git in this repository; `ams sync --adopt` lets it";

async function commitPendingChanges(store: MemoryStore, git: Git): Promise<WhyUncommitted> {
  await registerUserIfManaged(store);
  store.changed.clear();
  if (!isManaged(store.scope)) return notManaged;
  return explainBlocked([...(await commitAll(store, git)).blocked, ...(await commitLocalRecords(store, git)).blocked]);
}

/** Returns what `commitPendingChanges` would, without committing. */
async function previewPendingChanges(store: MemoryStore, git: Git): Promise<WhyUncommitted> {
  if (!git.exists) return () => undefined;
  store.changed.clear();
  return isManaged(store.scope)
    ? explainBlocked((await readWorktree(git, store.scope.allowedSecrets)).blocked)
    : notManaged;
}

function explainBlocked(blocked: readonly { path: string; reason: string }[]): WhyUncommitted {
  return (file) => {
    const reason = blocked.find(({ path }) => path === file || (path.endsWith("/") && file.startsWith(path)))?.reason;
    return reason && `git does not have it, because it ${reason}`;
  };
}
