import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, printable } from "../output/format.ts";
import { blockQuote, bold, cyan, dim, paragraph, table } from "../output/style.ts";
import { renderOneHandoff } from "./handoffs.ts";
import { describeResult, renderCaveats } from "./search.ts";
import type { Views } from "./view.ts";

function renderContext(pack: OutputOf<"contextPack"> & Partial<OutputOf<"beginTask">>): string {
  const { context_pack, recent_sessions, memory_prompt_overhead, task_id } = pack;
  const sections = context_pack.sections.map((section) =>
    [...describeResult({ ...section, snippet: "" }, new Map()), blockQuote(section.text)].join("\n"),
  );
  const sessions = recent_sessions.map(
    ({ date, title, path, summary }) =>
      `${dim(localDay(date))} ${printable(title)}  ${cyan(printable(path))}\n${blockQuote(summary)}`,
  );
  const footer = [task_id, context_pack.omitted > 0 && `${formatCount(context_pack.omitted)} left out`].filter(Boolean);
  return [
    ...(memory_prompt_overhead.included ? [dim(context_pack.notice)] : []),
    ...(pack.handoff ? [`${bold("Hand-off")} ${renderOneHandoff(pack.handoff)}`] : []),
    ...sections,
    ...renderCaveats(pack),
    ...(sessions.length > 0 ? [[bold("Recent sessions"), ...sessions].join("\n")] : []),
    ...(pack.usage_report_notice ? [dim(pack.usage_report_notice.message)] : []),
    ...(pack.skills_notice ? [printable(pack.skills_notice)] : []),
    footer.map((part) => dim(`${part} · `)).join("") + memory_prompt_overhead.report,
  ].join("\n\n");
}

function renderPhases({ phases, task }: OutputOf<"phases">): string {
  const rows = phases.map(({ phase, name, when, favours, items, chars }) => [
    `${bold(phase)} ${name}`,
    when,
    printable(favours.join(", ")),
    String(items),
    formatCount(chars),
  ]);
  const shared = `Searches with one --task-id share ${formatCount(task.chars)} characters, and a repeat within ${formatCount(task.cooldown_minutes, "minute")} is skipped.`;
  return `${table([["Phase", "When", "Favours", "Items", "Characters"].map(dim), ...rows], 3)}\n\n${paragraph(dim(shared), 2)}`;
}

export const contextViews = {
  beginTask: renderContext,
  contextPack: renderContext,
  phases: renderPhases,
} satisfies Partial<Views>;
