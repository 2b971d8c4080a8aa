import type { ReflectionReport } from "../../reflection/schemas.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, printable, printableLines } from "../output/format.ts";
import { blockQuote, bold, cyan, dim, success, table } from "../output/style.ts";
import { renderProposed } from "./review.ts";

export const reflectionViews = {
  distill: renderReflection,
  reflect: renderReflection,
  reflectionPrompt: ({ text }: OutputOf<"reflectionPrompt">) => printableLines(text),
};

const stopReasons = {
  queue: "The queue has no room for more: `ams review` makes some.",
  candidates: "That is as many candidates as one run adds; run it again for more.",
  tokens: "That is as much as one run reads; run it again for more.",
};

function renderReflection(output: OutputOf<"distill">): string {
  if (!("material" in output)) return renderReport(output);
  const rows = output.material.map(({ id, date, read, title }) => [
    cyan(id),
    dim(localDay(date)),
    read ? dim("read") : "new",
    printable(title),
  ]);
  return rows.length > 0 ? table(rows, 4) : "There are no sessions here.";
}

function renderReport(report: ReflectionReport): string {
  const { model, read, unread, requests, input_tokens, candidates, stopped_by, would_send, would_propose } = report;
  const how = model
    ? `with ${printable(model.name)} (${formatCount(requests, "request")}, ${formatCount(input_tokens, "token")})`
    : "with no model, for what recurs";
  const scope = `${formatCount(read, "source")} ${how}${unread > 0 ? `, leaving ${formatCount(unread)}` : ""}`;
  const dropped = Object.entries(report.dropped).map(([cause, count]) => `${count} ${cause.replace("_", " ")}`);
  const summary = [
    would_send || would_propose
      ? `Would read ${scope}. Nothing was sent or changed.`
      : success(`Read ${scope}, and proposed ${formatCount(candidates.length, "candidate")}`),
    dropped.length > 0 && dim(`  Left out: ${dropped.join(", ")}.`),
    ...(report.refused ?? []).map(({ id, reason }) => `  Skipped ${cyan(id)}. ${printable(reason)}`),
    report.shortened &&
      dim(
        `  Too long to send whole: ${report.shortened.join(", ")}. Raise llm.requestTokens, and name each with --session.`,
      ),
    stopped_by && dim(`  ${stopReasons[stopped_by]}`),
  ];
  return [
    ...(would_send ?? []).map(
      ({ system, user }) => `${bold(`To ${model?.base_url}`)}\n${printableLines(`${system}\n\n${user}`)}`,
    ),
    ...(would_propose ?? []).map(
      ({ target_path, content, reason }) => `→ ${cyan(target_path)} ${dim(printable(reason))}\n${blockQuote(content)}`,
    ),
    renderProposed({ candidates, not_proposed: [] }),
    summary.filter(Boolean).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
