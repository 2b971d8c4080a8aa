import * as z from "zod";
import { defineOperation } from "../../operations/operation.ts";
import { agent, flag } from "../../operations/schemas.ts";

export const curate = defineOperation({
  name: "curate",
  summary: "Write a short, linked index of the memory into MEMORY.md",
  command: "curate",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    check: flag("change nothing, and exit 1 if it is out of date"),
    agent,
  }),
  output: z.object({
    path: z.string(),
    listed: z.int(),
    left_out: z.int(),
    changed: z.boolean(),
    commit: z.string().nullable(),
    passed: z.boolean().optional(),
  }),
  async run({ check, agent }, context) {
    const [{ withUndoableWrite }, { curate }] = await Promise.all([
      import("../../transactions/undoable-write.ts"),
      import("../curate.ts"),
    ]);
    return withUndoableWrite(context, { action: "curate", agent, isPreview: check }, async (writeContext) => {
      const { isStale, ...curated } = await curate(writeContext, { check });
      return {
        result: { ...curated, changed: isStale && !check, ...(check && { passed: !isStale }) },
        message: "Curate MEMORY.md",
      };
    });
  },
});
