import { availableParallelism } from "node:os";
import * as z from "zod";
import { withIndex } from "../indexing/open-indexes.ts";
import { refreshAllTiers } from "../indexing/refresh.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { agent, flag, text, yes } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { sharedFolder } from "../store/layout.ts";
import type { MemoryStore } from "../store/memory-store.ts";
import { describeActor } from "../store/proposals/candidate.ts";
import { type ReadContext, withReadContext } from "../transactions/read-context.ts";

const load = async () => ({
  ...(await import("../transactions/write-context.ts")),
  ...(await import("./item.ts")),
  ...(await import("./text.ts")),
  ...(await import("./erasure.ts")),
  ...(await import("../store/git/versions.ts")),
});

export const forget = defineOperation({
  name: "forget",
  summary: "Remove a chat, or every trace of some text, so that no import brings it back",
  command: "forget [target]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    target: text(1000).optional().describe("a chat or a record: its id, path or session id"),
    match: text(2000).optional().describe("text to remove from all of your folder; it needs --yes"),
    yes,
    dry_run: flag("only show what would be removed"),
    agent,
  }),
  output: z.object({
    applied: z.boolean(),
    changes: z.array(
      z.object({
        path: z.string(),
        kind: z.enum(["chat", "record", "note", "candidate", "usage"]),
        action: z.enum(["remove", "edit"]),
        excerpt: z.string().optional(),
      }),
    ),
    /** Shared notes that hold the text, which are not yours alone to change. */
    left: z.array(z.string()),
    commits: z.array(z.object({ rev: z.string(), date: z.string(), message: z.string(), paths: z.array(z.string()) })),
  }),
  async run({ target, match, yes, dry_run, agent }, context) {
    if ((target === undefined) === (match === undefined) || (match !== undefined && Array.from(match).length < 2))
      throw new AmsError(
        "INVALID_INPUT",
        "Give either a chat, or --match and at least two characters.",
        "See `ams help forget`.",
      );
    const { openStore, withWriteContext, planForgetItem, planForgetText, applyErasure, findCommitsContaining } =
      await load();
    const { eraseCopies } = await import("./erasure.ts");
    const { requireOwnRecords } = await import("../knowledge/authority.ts");
    const { redactMessage } = await import("../operations/failure.ts");
    const store = await openStore(context, context.scope);
    const applied = !dry_run && (yes === true || target !== undefined);
    if (target !== undefined) await refreshAllTiers(context);

    const plan = (store: MemoryStore, readContext: ReadContext) =>
      match === undefined
        ? { ...planForgetItem(store, readContext, target ?? ""), left: [] }
        : planForgetText(store, match);
    const erase = () =>
      withWriteContext(context, { agent }, async (writeContext) => {
        const erasure = plan(writeContext.store, writeContext.readContext);
        requireOwnRecords(
          writeContext,
          "ams forget",
          erasure.steps.map(({ file }) => file),
        );
        await applyErasure(writeContext, erasure);
        eraseCopies(writeContext.store);
        // The message must not say what was forgotten.
        return {
          result: erasure,
          message: `Forget ${match === undefined ? "a chat" : "some text"} (${describeActor(writeContext.actor)})`,
        };
      });
    const { steps, left } = applied
      ? await store.withLock("import", erase, { signal: context.monitor.signal })
      : await withReadContext(context, (readContext) => plan(store, readContext));
    if (applied && steps.length > 0) await scrubIndex(context);

    const files = steps.flatMap(({ file, kind }) => (kind === "candidate" ? [] : file));
    // On a server, a match in another user's folder would tell what they wrote.
    const within = context.caller.channel === "cli" ? undefined : [store.userPath(""), sharedFolder];
    return {
      applied,
      changes: steps.map(({ file, kind, action, excerpt }) => ({
        path: file.slice(store.userPath("").length),
        kind,
        action,
        ...(excerpt && { excerpt: redactMessage(excerpt) }),
      })),
      left,
      commits: await findCommitsContaining(store, match === undefined ? { files } : { text: match, within }),
    };
  },
});

/** SQLite keeps what was deleted in its free pages and its log, so only a new index is without the text. */
async function scrubIndex(context: Context): Promise<void> {
  const { rebuildIndex } = await import("../indexing/rebuild.ts");
  await withIndex(context, (index) =>
    rebuildIndex(index, context, Math.min(availableParallelism(), 4), context.monitor),
  );
}
