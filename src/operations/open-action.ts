import type { ActionDesk } from "../curation/action-desk.ts";
import { keepCurated } from "../curation/curate.ts";
import { refreshIndex } from "../indexing/refresh.ts";
import { describeWitness } from "../ledger/candidate.ts";
import { actionTrailers, recordsTrailer, undoTrailers } from "../ledger/git/actions.ts";
import { commitAll, commitIndex } from "../ledger/git/commit.ts";
import { commitLocalRecords } from "../ledger/git/local-records.ts";
import { readWorktree } from "../ledger/git/worktree.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { enrol, isOwned } from "../ledger/repository.ts";
import { AmsError } from "../platform/errors.ts";
import { Git } from "../platform/git.ts";
import { markdownExtension } from "../text/links.ts";
import { catchUpWithWrites, openLedger, witnessOf } from "./open-ledger.ts";
import { withIndex } from "./open-memory.ts";
import type { Context } from "./operation.ts";

export interface Acting {
  /** The command, such as `forget-sweep`. */
  readonly action: string;
  readonly agent?: string;
  /** The work only says what it would do, so nothing is committed. */
  readonly isPreview?: boolean;
}

export interface Done<T> {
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
export async function withAction<T extends object>(
  context: Context,
  { action, agent, isPreview }: Acting,
  work: (desk: ActionDesk) => Promise<Done<T>>,
): Promise<T & { commit: string | null }> {
  const { scope, settings, monitor } = context;
  const ledger = await openLedger(context, scope);
  const witness = witnessOf(context, scope, agent);
  const git = new Git(ledger.root);
  const { signal } = monitor;
  const locked = <R>(inside: () => Promise<R>) =>
    isPreview ? inside() : ledger.holding("git", () => ledger.holding("files", inside, { signal }), { signal });
  if (!isPreview) ledger.requireWritable();

  return withIndex(context, (index) =>
    index.recovering(async () => {
      // Once to do any bulk of it before other writers must wait, and again for what they wrote meanwhile.
      if (!isPreview) await refreshIndex(index, context, monitor);
      const outcome = await locked(async () => {
        if (!(await refreshIndex(index, context, monitor)))
          throw new AmsError("BUSY", "Another process is still indexing.", "Try again when it has finished.");
        const whyUnkept = await (isPreview ? foreseeUnkept : commitWhatWaits)(ledger, git);
        const memory = { db: index.db, scope, settings, notices: [] };
        const desk = { ledger, memory, witness, action, whyUnkept };
        const { result, message, undoes } = await work(desk);
        // An undo must put back exactly what was there.
        if (!undoes && [...ledger.changed].some((path) => markdownExtension.test(path))) await keepCurated(desk);
        if (ledger.changed.size === 0 || !isOwned(scope)) return { ...result, commit: null };
        const trailers = undoes ? undoTrailers(undoes, scope.user) : actionTrailers(action, scope.user);
        const commit = await commitAction(ledger, git, `${message} (${describeWitness(witness)})`, trailers);
        return { ...result, commit };
      });
      await catchUpWithWrites(context, index, ledger);
      return outcome;
    }),
  );
}

async function commitAction(ledger: Ledger, git: Git, message: string, named: string[]): Promise<string | null> {
  const { rev } = await commitLocalRecords(ledger, git);
  const trailers = rev ? [...named, recordsTrailer(rev)] : named;
  const { ready } = await commitAll(ledger, git, { message, paths: ledger.changed, trailers });
  if (ready.length === 0 && !rev) return null;
  if (ready.length === 0) await commitIndex(ledger, git, [message, "", ...trailers], "--allow-empty");
  return git.run(["rev-parse", "HEAD"]);
}

type WhyUnkept = ActionDesk["whyUnkept"];

const notOwned: WhyUnkept = () => "AMS does not run git in this repository; `ams sync --adopt` lets it";

async function commitWhatWaits(ledger: Ledger, git: Git): Promise<WhyUnkept> {
  await enrol(ledger);
  ledger.changed.clear();
  if (!isOwned(ledger.scope)) return notOwned;
  return whyHeld([...(await commitAll(ledger, git)).held, ...(await commitLocalRecords(ledger, git)).held]);
}

/** What `commitWhatWaits` would answer, with nothing committed. */
async function foreseeUnkept(ledger: Ledger, git: Git): Promise<WhyUnkept> {
  if (!git.exists) return () => undefined;
  ledger.changed.clear();
  return isOwned(ledger.scope) ? whyHeld((await readWorktree(git, ledger.scope.allowedSecrets)).held) : notOwned;
}

function whyHeld(held: readonly { path: string; reason: string }[]): WhyUnkept {
  return (file) => {
    const reason = held.find(({ path }) => path === file || (path.endsWith("/") && file.startsWith(path)))?.reason;
    return reason && `git does not have it, because it ${reason}`;
  };
}
