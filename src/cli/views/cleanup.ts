import { sum } from "es-toolkit";
import type { LintKind } from "../../curation/schemas.ts";
import type { ItemLocation } from "../../knowledge/active-items.ts";
import { groupBy } from "../../platform/collections.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, printable } from "../output/format.ts";
import {
  bold,
  cyan,
  dim,
  green,
  nextStep,
  paragraph,
  previewNotice,
  red,
  success,
  table,
  yellow,
} from "../output/style.ts";

const headings: Record<LintKind, string> = {
  broken_link: "Broken links",
  duplicate: "Near-duplicates",
  contradiction: "Likely contradictions",
  overdue: "Overdue for review",
  drifted: "Drifted from the code",
  flagged: "Flagged by feedback",
  unsupported: "Unsupported",
};
const maxPerKind = 15;

const formatLocation = ({ id, path, line }: ItemLocation) =>
  `${cyan(printable(line > 1 ? `${path}:${line}` : path))}  ${dim(printable(id))}`;

function renderLint({ findings, checked, notices }: OutputOf<"lint">, input: Record<string, unknown>): string {
  const sections = Array.from(
    groupBy(findings, ({ kind }) => kind),
    ([kind, all]) => {
      const shown = input.kind ? all : all.slice(0, maxPerKind);
      // A fix that several findings share is printed once, below them.
      const fixes = groupBy(shown, ({ fix }) => fix);
      const advice = (fix: string | undefined, indent: number) => (fix ? dim(paragraph(printable(fix), indent)) : []);
      return [
        bold(`${headings[kind]} (${formatCount(all.length)})`),
        ...shown.flatMap((finding) => [
          `  ${formatLocation(finding)}`,
          paragraph(printable(finding.message), 4),
          fixes.get(finding.fix)?.length === 1 ? advice(finding.fix, 4) : [],
        ]),
        all.length > shown.length
          ? dim(`  … and ${formatCount(all.length - shown.length)} more: ams lint --kind ${kind}`)
          : [],
        ...Array.from(fixes, ([fix, sharing]) => (sharing.length > 1 ? advice(fix, 2) : [])),
      ]
        .flat()
        .join("\n");
    },
  );
  const items = formatCount(checked, "item");
  const total =
    findings.length > 0
      ? `${formatCount(findings.length, "finding")} in ${items}.`
      : success(`No findings in ${items}`);
  const notes = notices.map(({ message, fix = "" }) => yellow(`${message} ${fix}`.trim()));
  return [...sections, [total, ...notes].join("\n")].join("\n\n");
}

function renderDedup(output: OutputOf<"dedup">): string {
  const groups = output.groups.map(({ kept, removed, text }) =>
    [
      paragraph(printable(text)),
      `  ${green("keep")}    ${formatLocation(kept)}`,
      ...removed.map((copy) => `  ${red("remove")}  ${formatLocation(copy)}`),
    ].join("\n"),
  );
  return renderRemoval(groups, sum(output.groups.map(({ removed }) => removed.length)), "duplicate", output);
}

function renderDenoise(output: OutputOf<"denoise">): string {
  const lines = output.removed.map(
    (item) =>
      `${red("remove")}  ${formatLocation(item)}\n        ${item.noise}${item.text && `: ${printable(item.text)}`}`,
  );
  return renderRemoval(lines.length > 0 ? [lines.join("\n")] : [], lines.length, "noisy item", output);
}

function renderRemoval(
  sections: readonly string[],
  count: number,
  noun: string,
  { left, applied }: Pick<OutputOf<"dedup">, "left" | "applied">,
): string {
  const leftAlone = left.map((item) => `  ${formatLocation(item)}\n${paragraph(printable(item.reason), 4)}`);
  const removed = formatCount(count, noun);
  const outcome = applied
    ? `${success(`Removed ${removed}`)}\n${nextStep("ams undo, to take it back")}`
    : `Would remove ${removed}.\n${previewNotice}`;
  return [
    ...sections,
    ...(leftAlone.length > 0 ? [[bold("Left alone"), ...leftAlone].join("\n")] : []),
    count > 0 ? outcome : success(`No ${noun}s to remove`),
  ].join("\n\n");
}

export const cleanupViews = {
  lint: renderLint,
  dedup: renderDedup,
  denoise: renderDenoise,
  curate: renderCurate,
  undo: renderUndo,
};

function renderCurate({ path, listed, left_out, changed, passed }: OutputOf<"curate">): string {
  if (passed === false) return `${path} is out of date.\n${nextStep("ams curate")}`;
  const more = left_out > 0 ? ` of ${formatCount(listed + left_out)}` : "";
  return success(`${changed ? `Wrote ${path}` : `${path} is up to date`}: ${formatCount(listed, "item")}${more}`);
}

function renderUndo(output: OutputOf<"undo">): string {
  if ("undone" in output) {
    const { undone, files } = output;
    const outcome = files.length > 0 ? `Undone, in ${formatCount(files.length, "file")}` : "It was undone already";
    return success(`${outcome}: ${printable(undone.message)}`);
  }
  const rows = output.actions.map(({ rev, date, message, undone }) => [
    cyan(rev.slice(0, 8)),
    dim(localDay(date)),
    undone ? dim(`${printable(message)} (undone)`) : printable(message),
  ]);
  return rows.length > 0 ? table(rows, 3) : "You have made no maintenance action here.";
}
