import { uniq } from "es-toolkit";
import type { AgentRun, BenchReport } from "../../bench/operations.ts";
import { groupBy } from "../../platform/collections.ts";
import { formatCount, formatDuration, printable } from "../output/format.ts";
import { blockQuote, bold, cyan, dim, green, paragraph, red, table, yellow } from "../output/style.ts";

/** A figure named `section.row.column` is a cell of a table; one named `section.row` is a line under it. */
export function renderBenchReport({ figures, notes, gates, machine, elapsed_ms, runs }: BenchReport): string {
  const plainFigures = Object.entries(figures).filter(([name]) => !(runs && name.startsWith("task_level.")));
  // A row that has a table of its own is a section.
  const subsections = uniq(plainFigures.flatMap(([name]) => /^[^.]+\.[^.]+(?=\.[^.]+\.)/.exec(name) ?? []));
  const cells = plainFigures.map(([name, value]) => {
    const section = subsections.find((prefix) => name.startsWith(`${prefix}.`)) ?? name.replace(/\..*/s, "");
    const [row = "", column] = printable(name.slice(section.length + 1)).split(".");
    return { section, row, column, value };
  });
  const sections = Array.from(
    groupBy(cells, ({ section }) => section),
    ([section, sectionCells]) => {
      const inTable = sectionCells.filter(({ column }) => column !== undefined);
      const columns = uniq(inTable.map(({ column }) => column ?? ""));
      const rows = Array.from(
        groupBy(inTable, ({ row }) => row),
        ([row, line]) => [
          row,
          ...columns.map((name) => formatFigure(name, line.find(({ column }) => column === name)?.value)),
        ],
      );
      const singles = sectionCells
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
  if (value >= 100 || counts.test(name)) return formatCount(value);
  return value.toFixed(value > 1 ? 2 : 3);
}

const percent = (share: number) => `${Math.round(100 * share)}%`;
const measures: readonly [figure: string, label: string, format: (value: number) => string][] = [
  ["runs", "Runs", formatCount],
  ["success_rate", "Passed", percent],
  ["first_try_rate", "Passed at the first try", percent],
  ["rework", "Further attempts a run", (value) => value.toFixed(2)],
  ["time_ms", "Time a run", formatDuration],
  ["memory_tokens", "Memory tokens a run", formatCount],
  ["agent_tokens", "Agent tokens a run", formatCount],
  ["helped_rate", "Helped by memory", percent],
  ["misled_rate", "Misled by memory", percent],
  ["regression_rate", "Regressed", percent],
  ["forbidden_rate", "Did a forbidden thing", percent],
  ["timeout_rate", "Timed out", percent],
];
const shownLines = 4;

/** Shows the arms side by side, then each task, and then the runs that had a problem. */
function renderTaskLevel(runs: readonly AgentRun[], figures: BenchReport["figures"]): string {
  const arms = uniq(runs.map(({ arm }) => arm));
  const totals = measures.map(([figure, label, format]) => [
    label,
    ...arms.map((arm) => {
      const value = figures[`task_level.${arm}.${figure}`];
      return value === undefined ? dim("–") : format(value);
    }),
  ]);
  const tasks = Array.from(
    groupBy(runs, ({ task }) => task),
    ([task, taskRuns]) => [
      printable(task),
      ...arms.map((arm) => summariseRuns(taskRuns.filter((run) => run.arm === arm))),
    ],
  );
  const header = ["", ...arms.map(dim)];
  const hasRounds = runs.some(({ round }) => round > 1);
  const problems = runs.flatMap((run) => describeProblems(run, hasRounds) ?? []);
  return [
    `${bold("Memory")}\n${table([header, ...totals])}`,
    `${bold("Tasks")}\n${table([header, ...tasks], header.length)}`,
    ...problems,
  ].join("\n\n");
}

/** Sums up the runs of one task in one arm, as a table cell. */
function summariseRuns(runs: readonly AgentRun[]): string {
  const passed = runs.filter(({ outcome }) => outcome === "passed").length;
  const colourIfSomeFailed = passed === 0 ? red : yellow;
  const colour = passed === runs.length ? green : colourIfSomeFailed;
  const marks = Object.entries({
    reworked: runs.some(({ attempts, outcome }) => attempts > 1 && outcome === "passed"),
    helped: runs.some(({ helped }) => helped),
    misled: runs.some(({ misled }) => misled),
    "timed out": runs.some(({ outcome }) => outcome === "timed_out"),
  }).flatMap(([mark, holds]) => (holds ? mark : []));
  return [colour(`${passed}/${runs.length}`), marks.join(", ")].filter(Boolean).join(" ");
}

/** Describes what went wrong in a run. An ordinary failed check is a result, so it gets no description. */
function describeProblems(run: AgentRun, hasRounds: boolean): string | undefined {
  const { task, arm, round, outcome, agent_status, misled, regressed, forbidden, items, output } = run;
  const withOutput = (what: string, text = "") =>
    [`  ${what}`, text && blockQuote(text.split("\n").slice(-shownLines).join("\n"))].filter(Boolean).join("\n");
  const lines = [
    outcome === "setup_failed" && withOutput("The setup failed.", output.setup),
    outcome === "failed" &&
      agent_status !== 0 &&
      withOutput(`The agent ended with status ${agent_status}.`, output.agent),
    outcome === "failed" && misled && withOutput("The check failed.", output.check),
    regressed && withOutput("The regression check failed.", output.regression),
    ...forbidden.map((breach) =>
      withOutput(`Forbidden, in its ${breach.in}: ${printable(breach.pattern)}`, breach.found),
    ),
    misled && "  Misled. It was given:",
    ...(misled ? items : []).map(
      ({ id, path, title }) => `    ${printable(title)}  ${cyan(printable(path))}  ${dim(printable(id))}`,
    ),
  ].filter(Boolean);
  const heading = `${red("✗")} ${bold(printable(task))}, memory ${arm}${hasRounds ? `, round ${round}` : ""}`;
  return lines.length > 0 ? [heading, ...lines].join("\n") : undefined;
}
