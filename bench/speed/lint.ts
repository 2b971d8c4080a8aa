import { rmSync } from "node:fs";
import type { LintIssue } from "../../src/curation/schemas.ts";
import { generateLintCorpus } from "../generators/lint-corpus.ts";
import { type Measurement, medianOfRounds } from "../support/measurement.ts";
import { fillWithGeneratedVectors, type SpeedContext, withDatabase } from "./setup.ts";
import { amsBinary, timeNode } from "./timing.ts";

const sizeRatio = 5;

/** Times the whole `ams lint` command on a memory and on another a fifth of its size. */
export async function measureLint(context: SpeedContext): Promise<Measurement> {
  const smaller = await measureLintAt(context, context.sizes.lintedItems / sizeRatio);
  const larger = await measureLintAt(context, context.sizes.lintedItems);
  const times = larger.seconds / smaller.seconds;
  return {
    figures: {
      ...larger,
      smaller_items: smaller.items,
      smaller_seconds: smaller.seconds,
      growth: times,
      all_pairs_growth: sizeRatio ** 2,
      share_of_all_pairs_growth: times / sizeRatio ** 2,
    },
    notes: [
      "Lint is timed from start to exit on an index that is up to date. Its faults and its vectors are generated.",
      "Generated sentences share their frames, so a few contradict each other by chance: those are the unplanted findings.",
    ],
  };
}

async function measureLintAt(context: SpeedContext, count: number) {
  const { workspace, sizes, model } = context;
  const { files, planted } = generateLintCorpus(count);
  rmSync(workspace.notes, { recursive: true });
  workspace.deleteIndex();
  workspace.write(files);
  await timeNode(context, [amsBinary, "index", "--no-embed"]);
  await withDatabase(context, (db) => fillWithGeneratedVectors(db, model));

  return medianOfRounds(sizes.rounds, async () => {
    const { ms, stdout } = await timeNode(context, [amsBinary, "lint"]);
    const { findings, checked }: { findings: LintIssue[]; checked: number } = JSON.parse(stdout);
    const reports = planted.map((issue) =>
      findings.find(
        ({ kind, id, others = [] }) =>
          kind === issue.kind && issue.items.every((item) => item === id || others.some((other) => other.id === item)),
      ),
    );
    return {
      items: checked,
      seconds: ms / 1000,
      planted: planted.length,
      planted_found: reports.filter(Boolean).length / planted.length,
      // An overdue item follows from its date, so it is never a false positive.
      unplanted_per_item:
        findings.filter((finding) => finding.kind !== "overdue" && !reports.includes(finding)).length / checked,
    };
  });
}
