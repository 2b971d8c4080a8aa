import type { BenchReport } from "../../bench/operations.ts";
import { groupBy, unique } from "../../platform/collections.ts";
import { formatCount, formatDuration, printable } from "../format.ts";
import { bold, dim, green, paragraph, red, table } from "./style.ts";
import { renderTaskLevel } from "./task-level.ts";

/** A figure named `section.row.column` is a cell of a table; one named `section.row` is a line under it. */
export function renderBenchReport({ figures, notes, gates, machine, elapsed_ms, runs }: BenchReport): string {
  const plainFigures = Object.entries(figures).filter(([name]) => !(runs && name.startsWith("task_level.")));
  // A row that has a table of its own is a section.
  const subsections = unique(plainFigures.flatMap(([name]) => /^[^.]+\.[^.]+(?=\.[^.]+\.)/.exec(name) ?? []));
  const cells = plainFigures.map(([name, value]) => {
    const section = subsections.find((one) => name.startsWith(`${one}.`)) ?? name.replace(/\..*/s, "");
    const [row = "", column] = printable(name.slice(section.length + 1)).split(".");
    return { section, row, column, value };
  });
  const sections = Array.from(
    groupBy(cells, ({ section }) => section),
    ([section, own]) => {
      const inTable = own.filter(({ column }) => column !== undefined);
      const columns = unique(inTable.map(({ column }) => column ?? ""));
      const rows = Array.from(
        groupBy(inTable, ({ row }) => row),
        ([row, line]) => [
          row,
          ...columns.map((name) => formatFigure(name, line.find(({ column }) => column === name)?.value)),
        ],
      );
      const singles = own
        .filter(({ column }) => column === undefined)
        .map(({ row, value }) => [dim(row), formatFigure(row, value)]);
      return [bold(printable(section)), rows.length > 0 && table([["", ...columns.map(dim)], ...rows]), table(singles)]
        .filter(Boolean)
        .join("\n");
    },
  );

  const verdicts = gates.map(({ figure, rule, value, passed }) => [
    `${passed ? green("✓") : red("✗")} ${printable(figure)}`,
    value === null ? "not measured" : formatFigure(figure, value),
    dim(printable(rule)),
  ]);
  const failed = gates.filter(({ passed }) => !passed).length;
  return [
    ...sections,
    ...(runs ? [renderTaskLevel(runs, figures)] : []),
    ...(gates.length > 0 ? [`${bold("Gates")}\n${table(verdicts)}`] : []),
    ...notes.map((note) => paragraph(dim(printable(note)))),
    `${gates.length - failed} passed, ${failed} failed\n${dim(`${formatDuration(elapsed_ms)} on ${machine}`)}`,
  ].join("\n\n");
}

/** Figures that count things, and so have no decimals. */
const counts = /(tasks|queries|chunks|files|notes|vectors|skills|lookups|outdated|edit|_runs|(chars|tokens)_\w+)$/;

function formatFigure(name: string, value: number | undefined): string {
  if (value === undefined) return "";
  return value >= 100 || counts.test(name) ? formatCount(value) : value.toFixed(value > 1 ? 2 : 3);
}
