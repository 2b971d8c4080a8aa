import * as z from "zod";
import { type Context, defineOperation } from "../../operations/operation.ts";
import { agent, count, flag, inclusions, NamedItem, oneOrMany, text, yes } from "../../operations/schemas.ts";
import { plural } from "../../platform/strings.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { Warnings } from "../../search/schemas.ts";
import { type ReadContext, withReadContext } from "../../transactions/read-context.ts";
import type { Amendment } from "./amend.ts";

const targets = oneOrMany(text(1000), 1000).describe("items' ids or titles; a path means each item in that note");
const AmendedItems = z.object({
  items: z.array(NamedItem.extend({ review_after: z.string().nullable(), pinned: z.boolean() })),
  commit: z.string().nullable(),
});
const amendsItems = { surfaces: ["cli", "rest"], effect: "write", output: AmendedItems } as const;
const load = () => import("./amend.ts");

/** Sets fields on the items that were named, as one action. */
async function setFields(
  context: Context,
  action: string,
  input: { targets: string[]; agent?: string },
  amend: (record: ItemRecord, readContext: ReadContext) => Amendment,
): Promise<z.output<typeof AmendedItems>> {
  const [
    { withUndoableWrite },
    { applyItemEdits, findTargets, requireKnowledge },
    { findFlaggedReadOnly },
    { reviewDateOf },
    { clearComplaints },
  ] = await Promise.all([
    import("../../undo/undoable-write.ts"),
    import("../../notes/items.ts"),
    load(),
    import("./due.ts"),
    import("../../feedback/rate.ts"),
  ]);
  return withUndoableWrite(context, { action, agent: input.agent }, async (writeContext) => {
    const records = findTargets(writeContext.readContext, input.targets);
    const uneditable = action === "verify" ? findFlaggedReadOnly(writeContext, records) : [];
    const editable = records.filter((record) => !uneditable.includes(record));
    requireKnowledge(editable);
    const edits = editable.map((record) => ({
      id: record.id,
      file: record.file,
      ...amend(record, writeContext.readContext),
    }));
    await clearComplaints(writeContext, uneditable);
    await applyItemEdits(writeContext, edits);
    const items = records.map((record) => {
      const details = { pinned: record.pinned, ...record.details, ...edits[editable.indexOf(record)]?.change };
      const { id, path, title } = record;
      return { id, path, title, review_after: reviewDateOf({ ...record, details }) ?? null, pinned: details.pinned };
    });
    const what = records.length === 1 ? `${records[0]?.id} in ${records[0]?.path}` : plural(records.length, "item");
    return { result: { items }, message: `${action[0]?.toUpperCase()}${action.slice(1)} ${what}` };
  });
}

const verify = defineOperation({
  ...amendsItems,
  name: "verify",
  summary:
    "Say that items still hold: it clears their drift and flags, updates renamed paths, and restarts their review period",
  command: "verify <targets...>",
  asFlag: "review --verify",
  input: z.strictObject({ targets, days: count(36_500).optional().describe("look again in this many days"), agent }),
  async run(input, context) {
    const { verifyItem } = await load();
    return setFields(context, "verify", input, (record, readContext) => verifyItem(readContext, record, input.days));
  },
});

const postpone = defineOperation({
  ...amendsItems,
  name: "postpone",
  summary: "Put off the review of items, without vouching for them",
  command: "postpone <targets...>",
  asFlag: "review --postpone",
  input: z.strictObject({ targets, days: count(36_500).default(180).describe("by how many days"), agent }),
  async run(input, context) {
    const { postponeItem } = await load();
    return setFields(context, "postpone", input, (record) => ({ change: postponeItem(record, input.days) }));
  },
});

const definePin = (action: "pin" | "unpin", summary: string) =>
  defineOperation({
    ...amendsItems,
    name: action,
    summary,
    command: `${action} <targets...>`,
    input: z.strictObject({ targets, agent }),
    run: (input, context) =>
      setFields(context, action, input, ({ pinned }) => ({
        change: pinned === (action === "pin") ? {} : { pinned: !pinned },
      })),
  });

const due = defineOperation({
  name: "review_due",
  summary: "List the items whose review date has passed, or is near",
  command: "due",
  asFlag: "review --due",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({
    within: z.int().min(0).max(36_500).default(14).describe("also those due within this many days"),
    limit: count(1000).default(50).describe("how many items"),
    all_projects: inclusions.all_projects,
  }),
  output: z.object({
    due: z.array(
      NamedItem.extend({
        type: z.string(),
        snippet: z.string(),
        review_after: z.string(),
        overdue: z.boolean(),
        ...Warnings.shape,
      }),
    ),
    total: z.int(),
  }),
  async run(input, context) {
    const { listDue } = await import("./due.ts");
    return withReadContext(context, (readContext) => listDue(readContext, input));
  },
});

const Expired = NamedItem.extend({ expires_at: z.string() });

const forgetSweep = defineOperation({
  name: "forget_sweep",
  summary: "Remove the items that have expired; git keeps them",
  command: "forget-sweep",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    apply: yes,
    yes: flag("the same as --apply"),
    all_projects: inclusions.all_projects,
    agent,
  }),
  output: z.object({
    applied: z.boolean(),
    expired: z.array(Expired),
    kept: z.array(Expired.extend({ reason: z.string() })),
    commit: z.string().nullable(),
  }),
  async run({ all_projects, agent, ...input }, context) {
    const [{ withUndoableWrite }, { sweepExpired }] = await Promise.all([
      import("../../undo/undoable-write.ts"),
      import("./sweep.ts"),
    ]);
    const apply = Boolean(input.apply || input.yes);
    return withUndoableWrite(context, { action: "forget-sweep", agent, isPreview: !apply }, async (writeContext) => {
      const result = await sweepExpired(writeContext, { apply, all_projects });
      return { result, message: `Remove ${plural(result.expired.length, "expired item")}` };
    });
  },
});

/** What keeps each item's standing up to date. */
export const reviewDateOperations = {
  due,
  verify,
  postpone,
  pin: definePin("pin", "Rank items higher, and tell every agent of them as it starts"),
  unpin: definePin("unpin", "Take items' pins off"),
  forgetSweep,
};
