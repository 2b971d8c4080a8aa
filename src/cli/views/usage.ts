import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, printable } from "../output/format.ts";
import { bold, cyan, dim, success, table } from "../output/style.ts";
import type { Views } from "./view.ts";

function renderUsage(usage: OutputOf<"usage">, input: Record<string, unknown>): string {
  const { from, to, calls, total_tokens, average_tokens, max_tokens, tokenizer, days, top_tasks } = usage;
  if (input.enable_report || input.disable_report)
    return success(`The daily report is ${usage.daily_report ? "on" : "off"}`);
  if (!usage.enabled) return "Usage is not recorded: usageStats.enabled is false.";
  const row = (label: string, totals: { calls: number; total_tokens: number }) => [
    label,
    formatCount(totals.total_tokens),
    dim(formatCount(totals.calls, "call")),
  ];
  const headline = `${bold(from === to ? from : `${from} to ${to}`)}  ${formatCount(calls, "call")}, mem:${total_tokens} tkns`;
  if (calls === 0) return headline;
  return [
    `${headline}\n${dim(`  ${formatCount(average_tokens)} on average, ${formatCount(max_tokens)} at most, in ${printable(tokenizer)}`)}`,
    ...(from === to ? [] : [table(days.map((day) => row(day.date, day)))]),
    table(top_tasks.map((task) => row(cyan(printable(task.task)), task))),
  ].join("\n\n");
}

function renderBreakdown({ from, to, total_tokens, days, projects, agents }: OutputOf<"usageBreakdown">): string {
  const byDay = days.filter(({ calls }) => calls > 0).map((day) => ({ ...day, name: day.date }));
  const tables = Object.entries({ Day: byDay, Project: projects, Agent: agents }).map(([heading, shares]) =>
    table([
      [heading, "Calls", "Tokens"],
      ...shares.map((share) => [
        printable(share.name ?? "(none)"),
        formatCount(share.calls),
        formatCount(share.total_tokens),
      ]),
    ]),
  );
  return [
    `${bold(formatCount(total_tokens, "token"))} from ${from} to ${to}`,
    ...(byDay.length > 0 ? tables : []),
  ].join("\n\n");
}

export const usageViews = {
  usage: renderUsage,
  usageBreakdown: renderBreakdown,
  usageNotice: ({ usage_report_notice }) => usage_report_notice?.message ?? "There is no notice today.",
} satisfies Partial<Views>;
