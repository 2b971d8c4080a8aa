import * as z from "zod";
import { defineOperation } from "../operations/operation.ts";
import { agent, flag, inclusions, oneOrMany, target, yes } from "../operations/schemas.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { undo } from "../undo/operations.ts";
import { LintIssue, lintKinds, noiseKinds, ReportedItem } from "./schemas.ts";

const IssueKind = z.enum(lintKinds);

const lint = defineOperation({
  name: "lint",
  summary: "Report broken links, duplicates, contradictions and items that may no longer hold",
  command: "lint",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({
    kind: z
      .union([z.array(IssueKind), IssueKind.transform((kind) => [kind])], `must be one of ${lintKinds.join(", ")}`)
      .optional()
      .describe(`only ${lintKinds.join(", ")}; may be repeated`),
    all_projects: inclusions.all_projects,
    strict: flag("exit 1 if there is a finding"),
  }),
  output: z.object({
    findings: z.array(LintIssue),
    checked: z.int(),
    notices: z.array(z.object({ code: z.string(), message: z.string(), fix: z.string().optional() })),
    passed: z.boolean().optional(),
  }),
  async run(input, context) {
    const { lintMemory } = await import("./lint/lint.ts");
    return withReadContext(context, (readContext) => lintMemory(readContext, input));
  },
});

const CleanupInput = z.strictObject({
  items: oneOrMany(target, 1000).optional().describe("consider only these items, by path or id"),
  apply: yes,
  yes: flag("the same as --apply"),
  all_projects: inclusions.all_projects,
  agent,
});

const cleanupOutput = {
  left: z.array(ReportedItem.extend({ reason: z.string() })),
  applied: z.boolean(),
  commit: z.string().nullable(),
};

const dedup = defineOperation({
  name: "dedup",
  summary: "List duplicate items, or remove them",
  command: "dedup [items...]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: CleanupInput,
  output: z.object({
    groups: z.array(z.object({ kept: ReportedItem, removed: z.array(ReportedItem), text: z.string() })),
    ...cleanupOutput,
  }),
  run: async (input, context) => (await import("./cleanup/dedup.ts")).removeDuplicates(context, input),
});

const denoise = defineOperation({
  name: "denoise",
  summary: "List empty or meaningless items and sessions, or remove them",
  command: "denoise [items...]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: CleanupInput,
  output: z.object({
    removed: z.array(ReportedItem.extend({ noise: z.enum(noiseKinds), text: z.string() })),
    ...cleanupOutput,
  }),
  run: async (input, context) => (await import("./cleanup/denoise.ts")).removeNoise(context, input),
});

const curate = defineOperation({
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
    const { withUndoableWrite } = await import("../undo/undoable-write.ts");
    const { updateOverview } = await import("../knowledge/overview.ts");
    return withUndoableWrite(context, { action: "curate", agent, isPreview: check }, async (writeContext) => {
      const { isStale, ...curated } = await updateOverview(writeContext, { check });
      return {
        result: { ...curated, changed: isStale && !check, ...(check && { passed: !isStale }) },
        message: "Curate MEMORY.md",
      };
    });
  },
});

export const curationOperations = { lint, dedup, denoise, curate, undo };
