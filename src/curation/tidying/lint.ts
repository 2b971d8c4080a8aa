import * as z from "zod";
import { storeOf } from "../../operations/context.ts";
import { defineOperation } from "../../operations/operation.ts";
import { flag, inclusions } from "../../operations/schemas.ts";
import { withReadContext } from "../../transactions/read-context.ts";
import { findingKinds } from "../lint/finding.ts";

export const ItemPlace = z.object({ id: z.string(), path: z.string(), line: z.int() });

const Kind = z.enum(findingKinds);

export const lint = defineOperation({
  name: "lint",
  summary: "Report broken links, duplicates, contradictions and items that may no longer hold",
  command: "lint",
  surfaces: ["cli", "rest"],
  effect: "read",
  input: z.strictObject({
    kind: z
      .union([z.array(Kind), Kind.transform((kind) => [kind])], `must be one of ${findingKinds.join(", ")}`)
      .optional()
      .describe(`only ${findingKinds.join(", ")}; may be repeated`),
    all_projects: inclusions.all_projects,
    strict: flag("exit 1 if there is a finding"),
  }),
  output: z.object({
    findings: z.array(
      z.object({
        kind: Kind,
        ...ItemPlace.shape,
        message: z.string(),
        others: z.array(ItemPlace).optional(),
        fix: z.string().optional(),
      }),
    ),
    checked: z.int(),
    notices: z.array(z.object({ code: z.string(), message: z.string(), fix: z.string().optional() })),
    passed: z.boolean().optional(),
  }),
  async run({ strict, ...request }, context) {
    const [{ lint }, { isCuratedStale }] = await Promise.all([import("../lint/lint.ts"), import("../curate.ts")]);
    return withReadContext(context, async (readContext) => {
      const report = lint(readContext, request);
      const stale = { code: "curated_stale", message: "MEMORY.md is out of date.", fix: "Run `ams curate`." };
      const isStale = isCuratedStale(storeOf(readContext), readContext);
      return {
        ...report,
        notices: [...readContext.notices, ...(isStale ? [stale] : [])],
        ...(strict && { passed: report.findings.length === 0 }),
      };
    });
  },
});
