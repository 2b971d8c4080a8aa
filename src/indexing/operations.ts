import * as z from "zod";
import { updateGlobalConfig } from "../config/files/global-config.ts";
import { defineOperation } from "../operations/operation.ts";
import { count, FileProblems, flag } from "../operations/schemas.ts";
import { withIndex } from "./open-indexes.ts";

export const index = defineOperation({
  name: "index",
  summary: "Bring the index up to date with the Markdown files",
  command: "index",
  surfaces: ["cli", "rest"],
  effect: "index",
  input: z.strictObject({
    workers: count(256).optional().describe("the most worker threads to use (default: one a core, up to 8)"),
    rebuild: flag("start from an empty index; cached vectors are reused"),
    embed: z.boolean().default(true).describe("skip embedding, and stop once everything is searchable by keyword"),
  }),
  output: z.object({
    documents: z.int(),
    chunks: z.int(),
    tokens: z.int(),
    added: z.int(),
    updated: z.int(),
    removed: z.int(),
    unchanged: z.int(),
    embedded: z.int(),
    reused: z.int(),
    pending_vectors: z.int(),
    model: z.string(),
    model_reason: z.string().optional(),
    model_problem: z.string().optional(),
    workers: z.int(),
    threads: z.int(),
    elapsed_ms: z.int(),
    skipped: FileProblems,
    warnings: FileProblems,
  }),
  async run(input, context) {
    const { updateIndex } = await import("./update.ts");
    return withIndex(context, (indexFile) => updateIndex(indexFile, context, input, context.monitor));
  },
});

function definePauseSwitch(verb: "pause" | "resume", summary: string) {
  return defineOperation({
    name: `index_${verb}`,
    role: "admin",
    summary,
    command: `index ${verb}`,
    surfaces: ["cli", "rest"],
    effect: "write",
    input: z.strictObject({}),
    output: z.object({ paused: z.boolean() }),
    run: (_input, { settings }) =>
      updateGlobalConfig(settings.home, (config) => {
        const paused = verb === "pause";
        config.indexingPaused = paused || undefined;
        return { paused };
      }),
  });
}

export const indexPause = definePauseSwitch("pause", "Stop the daemon from embedding; keywords are still kept current");
export const indexResume = definePauseSwitch("resume", "Let the daemon embed again");
