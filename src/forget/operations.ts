import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, flag, text } from "../operations/schemas.ts";

export const forget = defineOperation({
  name: "forget",
  summary: "Remove a chat, or every trace of some text, so that no import brings it back",
  command: "forget [target]",
  surfaces: ["cli"],
  effect: "write",
  input: z.strictObject({
    target: text(1000).optional().describe("a chat or a record: its id, path or session id"),
    match: text(2000).optional().describe("text to remove from all of your folder; it needs --yes"),
    yes: flag("with --match, do it and do not only show it; a target is removed without this"),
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
    /** The shared notes that contain the text. They are left alone, because they are not this user's to change. */
    left: z.array(z.string()),
    commits: z.array(z.object({ rev: z.string(), date: z.string(), message: z.string(), paths: z.array(z.string()) })),
  }),
  async run(input, context) {
    const { forgetContent } = await import("./forget.ts");
    return forgetContent(context, input);
  },
});
