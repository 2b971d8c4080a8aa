import type { Problem } from "../../store/walk.ts";
import { formatCount, printable } from "../format.ts";
import { cyan, dim, paragraph, yellow } from "./style.ts";

/** The first `most` lines, and a count of the rest. */
export function atMost(most: number, lines: readonly string[], hint = ""): string[] {
  const more = lines.length - most;
  return [...lines.slice(0, most), ...(more > 0 ? [dim(`  and ${formatCount(more)} more${hint}`)] : [])];
}

export function listPaths(label: string, paths: readonly string[]): string[] {
  const lines = paths.map((path) => `  ${label && `${dim(label)} `}${cyan(printable(path))}`);
  return atMost(15, lines);
}

export function listProblems(heading: string, problems: readonly Problem[]): string[] {
  const lines = problems.map(({ path, reason }) => paragraph(`${cyan(printable(path))}: ${printable(reason)}`, 2));
  return lines.length > 0 ? ["", yellow(heading), ...atMost(10, lines, "; --json lists them all")] : [];
}
