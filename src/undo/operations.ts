import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, flag } from "../operations/schemas.ts";

const ActionSummary = z.object({
  rev: z.string(),
  name: z.string(),
  date: z.string(),
  message: z.string(),
  undone: z.boolean(),
});

export const undo = defineOperation({
  name: "undo",
  summary: "Undo your latest edit, retirement, pin or cleanup",
  command: "undo [rev]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: z.strictObject({
    rev: z
      .string()
      .regex(/^[\da-f]{4,64}$/i, "must be a commit's id")
      .optional()
      .describe("an earlier action's commit, from --list"),
    list: flag("only list the actions"),
    agent,
  }),
  output: z.union([
    z.object({ undone: ActionSummary, files: z.array(z.string()), commit: z.string().nullable() }),
    z.object({ actions: z.array(ActionSummary) }),
  ]),
  async run({ rev, list, agent }, context) {
    const { listUndoableActions, undoAction } = await import("./undo.ts");
    return list ? { actions: await listUndoableActions(context) } : undoAction(context, { rev, agent });
  },
});
