import { availableParallelism } from "node:os";
import * as z from "zod";
import { describeWitness } from "../ledger/candidate.ts";
import { sharedFolder } from "../ledger/layout.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { AmsError } from "../platform/errors.ts";
import type { Memory } from "../retrieval/memory.ts";
import { agent, yes } from "./ledger-schemas.ts";
import { catchUpWithEveryFile, withIndex, withMemory } from "./open-memory.ts";
import { type Context, defineOperation } from "./operation.ts";
import { flag, text } from "./schemas.ts";

const load = async () => ({
  ...(await import("./open-ledger.ts")),
  ...(await import("../importing/forgetting/chat.ts")),
  ...(await import("../importing/forgetting/text.ts")),
  ...(await import("../importing/forgetting/apply.ts")),
  ...(await import("../ledger/git/holding-commits.ts")),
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
    const { openLedger, withDesk, planForgetItem, planForgetText, applyErasure, commitsHolding } = await load();
    const { eraseCopies } = await import("../continuity/erase-copies.ts");
    const { requireOwnRecords } = await import("../review/authority.ts");
    const { safeToShow } = await import("./failure.ts");
    const ledger = await openLedger(context, context.scope);
    const applied = !dry_run && (yes === true || target !== undefined);
    if (target !== undefined) await catchUpWithEveryFile(context);

    const plan = (ledger: Ledger, memory: Memory) =>
      match === undefined
        ? { ...planForgetItem(ledger, memory, target ?? ""), left: [] }
        : planForgetText(ledger, match);
    const erase = () =>
      withDesk(context, { agent }, async (desk) => {
        const erasure = plan(desk.ledger, desk.memory);
        requireOwnRecords(
          desk,
          "ams forget",
          erasure.steps.map(({ file }) => file),
        );
        await applyErasure(desk, erasure);
        eraseCopies(desk.ledger);
        // The message must not say what was forgotten.
        return {
          result: erasure,
          message: `Forget ${match === undefined ? "a chat" : "some text"} (${describeWitness(desk.witness)})`,
        };
      });
    const { steps, left } = applied
      ? await ledger.holding("import", erase, { signal: context.monitor.signal })
      : await withMemory(context, (memory) => plan(ledger, memory));
    if (applied && steps.length > 0) await scrubIndex(context);

    const files = steps.flatMap(({ file, kind }) => (kind === "candidate" ? [] : file));
    // On a server, a match in another user's folder would tell what they wrote.
    const within = context.caller.channel === "cli" ? undefined : [ledger.own(""), sharedFolder];
    return {
      applied,
      changes: steps.map(({ file, kind, action, excerpt }) => ({
        path: file.slice(ledger.own("").length),
        kind,
        action,
        ...(excerpt && { excerpt: safeToShow(excerpt) }),
      })),
      left,
      commits: await commitsHolding(ledger, match === undefined ? { files } : { text: match, within }),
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
