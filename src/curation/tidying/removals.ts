import * as z from "zod";
import { type Context, defineOperation } from "../../operations/operation.ts";
import { agent, flag, inclusions, listOf, target, yes } from "../../operations/schemas.ts";
import { plural } from "../../text/plural.ts";
import type { UndoableWrite } from "../../transactions/undoable-write.ts";
import type { Selection, Tidying } from "../tidying.ts";
import { ItemPlace } from "./lint.ts";

const Input = z.strictObject({
  items: listOf(target, 1000).optional().describe("remove none but these, by path or id"),
  apply: yes,
  yes: flag("the same as --apply"),
  all_projects: inclusions.all_projects,
  agent,
});

const outcome = {
  left: z.array(ItemPlace.extend({ reason: z.string() })),
  applied: z.boolean(),
  commit: z.string().nullable(),
};

export const dedup = defineOperation({
  name: "dedup",
  summary: "Show the items that only repeat another, or remove them",
  command: "dedup [items...]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: Input,
  output: z.object({
    groups: z.array(z.object({ kept: ItemPlace, removed: z.array(ItemPlace), text: z.string() })),
    ...outcome,
  }),
  async run(input, context) {
    const { planDedup } = await import("../dedup/plan.ts");
    return tidy(context, { action: "dedup", noun: "duplicate" }, input, planDedup);
  },
});

export const denoise = defineOperation({
  name: "denoise",
  summary: "Show the items and sessions that say nothing, or remove them",
  command: "denoise [items...]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: Input,
  output: z.object({
    removed: z.array(ItemPlace.extend({ noise: z.enum(["empty", "acknowledgement", "echo"]), text: z.string() })),
    ...outcome,
  }),
  async run(input, context) {
    const { planDenoise } = await import("../denoise.ts");
    return tidy(context, { action: "denoise", noun: "noisy item" }, input, planDenoise);
  },
});

async function tidy<Report>(
  context: Context,
  { action, noun }: { action: string; noun: string },
  { apply, yes, agent, ...selection }: z.output<typeof Input>,
  plan: (writeContext: UndoableWrite, selection: Selection) => Tidying<Report>,
) {
  const [{ withUndoableWrite }, { changeItems }] = await Promise.all([
    import("../../transactions/undoable-write.ts"),
    import("../action-desk.ts"),
  ]);
  const applied = Boolean(apply || yes);
  return withUndoableWrite(context, { action, agent, isPreview: !applied }, async (writeContext) => {
    const { report, edits } = plan(writeContext, selection);
    if (applied) await changeItems(writeContext, edits);
    const count = edits.filter(({ change }) => change === "remove").length;
    return { result: { ...report, applied }, message: `Remove ${plural(count, noun)}` };
  });
}
