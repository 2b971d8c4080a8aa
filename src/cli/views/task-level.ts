import type { AgentRun, BenchReport } from "../../bench/operations.ts";
import { groupBy, unique } from "../../platform/collections.ts";
import { formatCount, formatDuration, printable } from "../format.ts";
import { bold, cyan, dim, green, quoted, red, table, yellow } from "./style.ts";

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

/** The arms side by side, then each task, then the runs that need a look. */
export function renderTaskLevel(runs: readonly AgentRun[], figures: BenchReport["figures"]): string {
  const arms = unique(runs.map(({ arm }) => arm));
  const totals = measures.map(([figure, label, format]) => [
    label,
    ...arms.map((arm) => {
      const value = figures[`task_level.${arm}.${figure}`];
      return value === undefined ? dim("–") : format(value);
    }),
  ]);
  const tasks = Array.from(
    groupBy(runs, ({ task }) => task),
    ([task, own]) => [printable(task), ...arms.map((arm) => cellOf(own.filter((run) => run.arm === arm)))],
  );
  const header = ["", ...arms.map(dim)];
  const hasRounds = runs.some(({ round }) => round > 1);
  const troubles = runs.flatMap((run) => troubleOf(run, hasRounds) ?? []);
  return [
    `${bold("Memory")}\n${table([header, ...totals])}`,
    `${bold("Tasks")}\n${table([header, ...tasks], header.length)}`,
    ...troubles,
  ].join("\n\n");
}

/** The runs of one task in one arm. */
function cellOf(runs: readonly AgentRun[]): string {
  const passed = runs.filter(({ outcome }) => outcome === "passed").length;
  const colour = passed === runs.length ? green : passed === 0 ? red : yellow;
  const marks = Object.entries({
    reworked: runs.some(({ attempts, outcome }) => attempts > 1 && outcome === "passed"),
    helped: runs.some(({ helped }) => helped),
    misled: runs.some(({ misled }) => misled),
    "timed out": runs.some(({ outcome }) => outcome === "timed_out"),
  }).flatMap(([mark, holds]) => (holds ? mark : []));
  return [colour(`${passed}/${runs.length}`), marks.join(", ")].filter(Boolean).join(" ");
}

/** A plain failure is a result, and needs no more than its cell. */
function troubleOf(run: AgentRun, hasRounds: boolean): string | undefined {
  const { task, arm, round, outcome, agent_status, misled, regressed, forbidden, items, output } = run;
  const said = (what: string, text = "") =>
    [`  ${what}`, text && quoted(text.split("\n").slice(-shownLines).join("\n"))].filter(Boolean).join("\n");
  const lines = [
    outcome === "setup_failed" && said("The setup failed.", output.setup),
    outcome === "failed" && agent_status !== 0 && said(`The agent ended with status ${agent_status}.`, output.agent),
    outcome === "failed" && misled && said("The check failed.", output.check),
    regressed && said("The regression check failed.", output.regression),
    ...forbidden.map((breach) => said(`Forbidden, in its ${breach.in}: ${printable(breach.pattern)}`, breach.found)),
    misled && "  Misled. It was given:",
    ...(misled ? items : []).map(
      ({ id, path, title }) => `    ${printable(title)}  ${cyan(printable(path))}  ${dim(printable(id))}`,
    ),
  ].filter(Boolean);
  const heading = `${red("✗")} ${bold(printable(task))}, memory ${arm}${hasRounds ? `, round ${round}` : ""}`;
  return lines.length > 0 ? [heading, ...lines].join("\n") : undefined;
}
