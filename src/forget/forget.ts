import { availableParallelism } from "node:os";
import { withIndex } from "../indexing/open-indexes.ts";
import { rebuildIndex } from "../indexing/rebuild.ts";
import { refreshAllTiers } from "../indexing/refresh.ts";
import { requireOwnRecords } from "../knowledge/authority.ts";
import { redactMessage } from "../operations/failure.ts";
import type { Context } from "../operations/operation.ts";
import { AmsError } from "../platform/errors.ts";
import { findCommitsContaining } from "../store/git/versions.ts";
import { sharedFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { type ReadContext, withReadContext } from "../transactions/read-context.ts";
import { openStore, withWriteContext } from "../transactions/write-context.ts";
import { applyErasure, type Erasure, eraseCopies } from "./erasure.ts";
import { planForgetItem } from "./item.ts";
import { planForgetText } from "./text.ts";

interface ForgetRequest {
  /** A chat or a record to remove. */
  readonly target?: string;
  /** Text to remove from every file. */
  readonly match?: string;
  readonly yes?: boolean;
  readonly dry_run?: boolean;
  readonly agent?: string;
}

const maxRebuildThreads = 4;

/** Plans the erasure, applies it, rebuilds the index, and reports the git commits that still have the content. */
export async function forgetContent(context: Context, request: ForgetRequest) {
  const { target, match, yes, dry_run } = request;
  if ((target === undefined) === (match === undefined) || (match !== undefined && Array.from(match).length < 2))
    throw new AmsError(
      "INVALID_INPUT",
      "Give either a chat, or --match and at least two characters.",
      "See `ams help forget`.",
    );
  const store = await openStore(context, context.scope);
  // Without --yes, --match only shows what it would remove.
  const applied = !dry_run && (yes === true || target !== undefined);
  if (target !== undefined) await refreshAllTiers(context);

  // The `import` lock keeps an import from writing the content again meanwhile.
  const { steps, sharedNotes } = applied
    ? await store.withLock("import", () => erase(context, request), { signal: context.monitor.signal })
    : await withReadContext(context, (readContext) => planErasure(store, readContext, request));
  if (applied && steps.length > 0) await scrubIndex(context);

  const files = steps.flatMap(({ file, kind }) => (kind === "candidate" ? [] : file));
  // On a server, a match in another user's folder would reveal what they wrote.
  const within = context.caller.channel === "cli" ? undefined : [store.userPath(""), sharedFolder];
  return {
    applied,
    changes: steps.map(({ file, kind, action, excerpt }) => ({
      path: file.slice(store.userPath("").length),
      kind,
      action,
      ...(excerpt && { excerpt: redactMessage(excerpt) }),
    })),
    left: sharedNotes,
    commits: await findCommitsContaining(store, match === undefined ? { files } : { text: match, within }),
  };
}

function planErasure(store: MemoryStore, readContext: ReadContext, { target = "", match }: ForgetRequest): Erasure {
  return match === undefined ? planForgetItem(store, readContext, target) : planForgetText(store, match);
}

function erase(context: Context, request: ForgetRequest): Promise<Erasure> {
  return withWriteContext(context, { agent: request.agent }, async (writeContext) => {
    const erasure = planErasure(writeContext.store, writeContext.readContext, request);
    const files = erasure.steps.map(({ file }) => file);
    requireOwnRecords(writeContext, "ams forget", files);
    await applyErasure(writeContext, erasure);
    eraseCopies(writeContext.store);
    // The commit message must not say what was forgotten.
    const subject = request.match === undefined ? "a chat" : "some text";
    return { result: erasure, message: `Forget ${subject} (${describeActor(writeContext.actor)})` };
  });
}

/** SQLite keeps deleted text in its free pages and its log, so only a new index is rid of it. */
async function scrubIndex(context: Context): Promise<void> {
  const threads = Math.min(availableParallelism(), maxRebuildThreads);
  await withIndex(context, (index) => rebuildIndex(index, context, threads, context.monitor));
}
