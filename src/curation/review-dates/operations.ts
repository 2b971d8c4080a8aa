import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { agent, count, flag, inclusions, NamedItem, oneOrMany, text, yes } from "../../operations/schemas.ts";
import { Warnings } from "../../search/schemas.ts";
import { withReadContext } from "../../transactions/read-context.ts";

const targets = oneOrMany(text(1000), 1000).describe("items' ids or titles; a path means each item in that note");
const AmendedItems = z.object({
  items: z.array(NamedItem.extend({ review_after: z.string().nullable(), pinned: z.boolean() })),
  commit: z.string().nullable(),
});
const amendsItems = { surfaces: ["cli", "rest"], effect: "write", output: AmendedItems } as const;

const verify = defineOperation({
  ...amendsItems,
  name: "verify",
  summary: "Confirm that items are still true, which clears their warnings and sets a new review date",
  command: "verify <targets...>",
  asFlag: "review --verify",
  input: z.strictObject({
    targets,
    days: count(36_500).optional().describe("review them again in this many days"),
    agent,
  }),
  run: async (input, context) => (await import("./amend.ts")).verifyItems(context, input),
});

const postpone = defineOperation({
  ...amendsItems,
  name: "postpone",
  summary: "Move items' review dates later, without confirming them",
  command: "postpone <targets...>",
  asFlag: "review --postpone",
  input: z.strictObject({ targets, days: count(36_500).default(180).describe("by how many days"), agent }),
  run: async (input, context) => (await import("./amend.ts")).postponeItems(context, input),
});

const definePin = (action: "pin" | "unpin", summary: string) =>
  defineOperation({
    ...amendsItems,
    name: action,
    summary,
    command: `${action} <targets...>`,
    input: z.strictObject({ targets, agent }),
    run: async (input, context) => (await import("./amend.ts")).setPinned(context, action, input),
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
  async run({ apply, yes, ...request }, context) {
    const { sweepExpired } = await import("./sweep.ts");
    return sweepExpired(context, { ...request, apply: Boolean(apply || yes) });
  },
});

export const reviewDateOperations = {
  due,
  verify,
  postpone,
  pin: definePin("pin", "Pin items, so that they rank higher and every new chat gets them"),
  unpin: definePin("unpin", "Unpin items"),
  forgetSweep,
};
