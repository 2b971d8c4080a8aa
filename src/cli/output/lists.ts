import type { FileProblem } from "../../store/walk.ts";
import type { Hunk } from "../../text/merge/line-diff.ts";
import { formatCount, printable } from "./format.ts";
import { bold, cyan, dim, green, paragraph, red, yellow } from "./style.ts";

/** The first `maxLines` lines, and a count of the rest. */
export function truncateLines(maxLines: number, lines: readonly string[], hint = ""): string[] {
  const more = lines.length - maxLines;
  return [...lines.slice(0, maxLines), ...(more > 0 ? [dim(`  and ${formatCount(more)} more${hint}`)] : [])];
}

export function listPaths(label: string, paths: readonly string[]): string[] {
  const lines = paths.map((path) => `  ${label && `${dim(label)} `}${cyan(printable(path))}`);
  return truncateLines(15, lines);
}

export function listProblems(heading: string, problems: readonly FileProblem[]): string[] {
  const lines = problems.map(({ path, reason }) => paragraph(`${cyan(printable(path))}: ${printable(reason)}`, 2));
  return lines.length > 0 ? ["", yellow(heading), ...truncateLines(10, lines, "; --json lists them all")] : [];
}

const lineStyles = {
  same: (text: string) => `  ${text}`,
  added: (text: string) => green(`+ ${text}`),
  removed: (text: string) => red(`- ${text}`),
};

export function renderHunks(heading: string, hunks: readonly Hunk[], show = printable): string {
  const shown = hunks.map(({ lines }) => lines.map(({ change, text }) => lineStyles[change](show(text))).join("\n"));
  return `${bold(printable(heading))}\n${shown.join(`\n${dim("  …")}\n`) || dim("No text changes.")}`;
}
