import * as z from "zod";
import { storeOf } from "../operations/context.ts";
import { type Context, defineOperation } from "../operations/operation.ts";
import { agent, flag, inclusions, oneOrMany, target, yes } from "../operations/schemas.ts";
import { plural } from "../platform/strings.ts";
import { withReadContext } from "../transactions/read-context.ts";
import { undo } from "../undo/operations.ts";
import type { UndoableWrite } from "../undo/undoable-write.ts";
import type { CleanupPlan, CleanupSelection } from "./cleanup/cleanup.ts";
import { lintKinds } from "./lint/issue.ts";

export const Location = z.object({ id: z.string(), path: z.string(), line: z.int() });

const IssueKind = z.enum(lintKinds);

export const lint = defineOperation({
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
    findings: z.array(
      z.object({
        kind: IssueKind,
        ...Location.shape,
        message: z.string(),
        others: z.array(Location).optional(),
        fix: z.string().optional(),
      }),
    ),
    checked: z.int(),
    notices: z.array(z.object({ code: z.string(), message: z.string(), fix: z.string().optional() })),
    passed: z.boolean().optional(),
  }),
  async run({ strict, ...request }, context) {
    const [{ findLintIssues }, { isOverviewStale }] = await Promise.all([
      import("./lint/lint.ts"),
      import("../knowledge/overview.ts"),
    ]);
    return withReadContext(context, async (readContext) => {
      const report = findLintIssues(readContext, request);
      const stale = { code: "curated_stale", message: "MEMORY.md is out of date.", fix: "Run `ams curate`." };
      const isStale = isOverviewStale(storeOf(readContext), readContext);
      return {
        ...report,
        notices: [...readContext.notices, ...(isStale ? [stale] : [])],
        ...(strict && { passed: report.findings.length === 0 }),
      };
    });
  },
});

const CleanupInput = z.strictObject({
  items: oneOrMany(target, 1000).optional().describe("remove none but these, by path or id"),
  apply: yes,
  yes: flag("the same as --apply"),
  all_projects: inclusions.all_projects,
  agent,
});

const cleanupOutput = {
  left: z.array(Location.extend({ reason: z.string() })),
  applied: z.boolean(),
  commit: z.string().nullable(),
};

export const dedup = defineOperation({
  name: "dedup",
  summary: "Show the items that only repeat another, or remove them",
  command: "dedup [items...]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: CleanupInput,
  output: z.object({
    groups: z.array(z.object({ kept: Location, removed: z.array(Location), text: z.string() })),
    ...cleanupOutput,
  }),
  async run(input, context) {
    const { planDedup } = await import("./cleanup/dedup.ts");
    return runCleanup(context, { action: "dedup", noun: "duplicate" }, input, planDedup);
  },
});

export const denoise = defineOperation({
  name: "denoise",
  summary: "Show the items and sessions that say nothing, or remove them",
  command: "denoise [items...]",
  surfaces: ["cli", "rest"],
  effect: "write",
  input: CleanupInput,
  output: z.object({
    removed: z.array(Location.extend({ noise: z.enum(["empty", "acknowledgement", "echo"]), text: z.string() })),
    ...cleanupOutput,
  }),
  async run(input, context) {
    const { planDenoise } = await import("./cleanup/denoise.ts");
    return runCleanup(context, { action: "denoise", noun: "noisy item" }, input, planDenoise);
  },
});

async function runCleanup<Report>(
  context: Context,
  { action, noun }: { action: string; noun: string },
  { apply, yes, agent, ...selection }: z.output<typeof CleanupInput>,
  plan: (writeContext: UndoableWrite, selection: CleanupSelection) => CleanupPlan<Report>,
) {
  const [{ withUndoableWrite }, { applyItemEdits }] = await Promise.all([
    import("../undo/undoable-write.ts"),
    import("../notes/items.ts"),
  ]);
  const applied = Boolean(apply || yes);
  return withUndoableWrite(context, { action, agent, isPreview: !applied }, async (writeContext) => {
    const { report, edits } = plan(writeContext, selection);
    if (applied) await applyItemEdits(writeContext, edits);
    const count = edits.filter(({ change }) => change === "remove").length;
    return { result: { ...report, applied }, message: `Remove ${plural(count, noun)}` };
  });
}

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
    const [{ withUndoableWrite }, { updateOverview }] = await Promise.all([
      import("../undo/undoable-write.ts"),
      import("../knowledge/overview.ts"),
    ]);
    return withUndoableWrite(context, { action: "curate", agent, isPreview: check }, async (writeContext) => {
      const { isStale, ...curated } = await updateOverview(writeContext, { check });
      return {
        result: { ...curated, changed: isStale && !check, ...(check && { passed: !isStale }) },
        message: "Curate MEMORY.md",
      };
    });
  },
});

/** What finds and clears away whatever has gone bad in a memory. */
export const cleanupOperations = { lint, dedup, denoise, curate, undo };
