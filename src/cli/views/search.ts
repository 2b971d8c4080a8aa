import { weighTerms } from "../../search/query/terms.ts";
import { summarizeWarnings } from "../../search/results/annotate.ts";
import type {
  BudgetReport,
  Diagnostics,
  ResultList,
  SearchResponse,
  SearchResult,
  Warnings,
} from "../../search/schemas.ts";
import { findMatches, type TermWeights } from "../../text/analysis/snippet.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, printable } from "../output/format.ts";
import { bold, cyan, dim, paragraph, yellow } from "../output/style.ts";
import type { Views } from "./view.ts";

export function renderAnswer(answer: SearchResponse, input: Record<string, unknown>): string {
  const { results, corrections = [], diagnostics, budget, memory_prompt_overhead } = answer;
  const weights = weighTerms(
    [input.query ?? "", input.alt_queries ?? "", ...corrections.map(({ to }) => to)].join(" "),
  );
  const blocks: string[] = [];
  if (corrections.length > 0) {
    blocks.push(dim(`Also searched for ${corrections.map(({ from, to }) => `${to} (for ${from})`).join(", ")}.`));
  }
  const numberWidth = String(results.length).length;
  results.forEach((result, index) => {
    const number = `${String(index + 1).padStart(numberWidth)}. `;
    const explanation = diagnostics?.results[index];
    const body = [...describeResult(result, weights), ...(explanation ? [dim(explainScore(result, explanation))] : [])];
    blocks.push(dim(number) + paragraph(body.join("\n"), number.length).trimStart());
  });
  if (diagnostics) blocks.push(paragraph(dim(describeDiagnostics(diagnostics))));
  blocks.push(...renderCaveats(answer));
  if (budget) blocks.push(`${dim(`${describeBudget(budget, results.length)} ·`)} ${memory_prompt_overhead?.report}`);
  return blocks.join("\n\n");
}

/** Explains why an answer is empty, and lists its notices. */
export function renderCaveats({ why_empty, notices = [] }: Omit<ResultList, "results">): string[] {
  const blocks = notices
    .filter(({ message }) => !why_empty?.message.includes(message))
    .map(({ message, fix }) =>
      paragraph(`${yellow("!")} ${dim(printable(why_empty ? message : `${message} ${fix}`))}`),
    );
  if (!why_empty) return blocks;
  const nearby = (why_empty.unknown_words ?? []).flatMap(({ word, nearest }) =>
    nearest.length > 0 ? dim(printable(`  Near ${word}: ${nearest.join(", ")}`)) : [],
  );
  const suggestions = why_empty.suggestions.map((suggestion) => `  ${dim("→")} ${printable(suggestion)}`);
  return [[paragraph(printable(why_empty.message)), ...nearby, ...suggestions].join("\n"), ...blocks];
}

function describeBudget(
  { phase, items, chars, used_chars, omitted, task_chars_left }: BudgetReport,
  shown: number,
): string {
  return [
    phase,
    `${shown}/${items} items`,
    `${formatCount(used_chars)}/${formatCount(chars)} characters`,
    omitted > 0 && `${formatCount(omitted)} left out`,
    task_chars_left !== undefined && `${formatCount(task_chars_left)} left in the task`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The id of a whole file is not shown, because its path names it. */
const idOfWholeFile = /^[\da-f]{12}$/;

export function describeResult(result: Omit<SearchResult, "score" | "scope">, weights: TermWeights): string[] {
  const { id, title, heading, status, path, lines, type, date, snippet, superseded_by, pinned, repository } = result;
  const { outcome, confidence, expires_at, found_by, drift } = result;
  const location = `${repository ? dim(`${repository}: `) : ""}${cyan(printable(path))}${dim(`:${lines[0]}${lines[1] > lines[0] ? `-${lines[1]}` : ""}`)}`;
  const facts = [
    type,
    outcome,
    confidence !== undefined && `confidence ${confidence}`,
    localDay(date),
    expires_at && `until ${localDay(expires_at)}`,
    !idOfWholeFile.test(id) && id,
    found_by && `by ${found_by.replace("_", " ")}`,
  ];
  const warnings = summarizeWarnings(result);
  const successor = superseded_by ? ` by ${printable(superseded_by)}` : "";
  return [
    bold(highlight(title, weights)) +
      (heading ? ` ${dim("›")} ${highlight(heading, weights)}` : "") +
      (status ? yellow(` (${status}${successor})`) : "") +
      (drift ? yellow(` (${drift})`) : "") +
      (pinned ? dim(" (pinned)") : ""),
    location + dim(printable(["", ...facts.filter(Boolean)].join(" · "))),
    ...(snippet && snippet !== title ? [highlight(snippet, weights)] : []),
    ...(warnings ? [`${yellow("!")} ${printable(warnings)}`] : []),
  ];
}

/** Returns a warning line if the item no longer holds or is in doubt, and otherwise no line. */
export function describeWarnings(
  item: Warnings & Pick<SearchResult, "status" | "superseded_by">,
  subject = "",
): string[] {
  const { status, superseded_by } = item;
  const reasons = [status && `${status}${superseded_by ? ` by ${superseded_by}` : ""}`, summarizeWarnings(item)];
  const text = reasons.filter(Boolean).join("; ");
  return text ? [yellow(`! ${subject}${printable(text)}`)] : [];
}

function highlight(raw: string, weights: TermWeights): string {
  const text = printable(raw);
  let position = 0;
  let marked = "";
  for (const { start, end } of findMatches(text, weights)) {
    marked += text.slice(position, start) + yellow(text.slice(start, end));
    position = end;
  }
  return marked + text.slice(position);
}

function explainScore(
  { score }: SearchResult,
  { streams, lifts, reliability }: Diagnostics["results"][number],
): string {
  const votes = Object.entries(streams).map(([name, vote]) => `${name} #${vote.rank} (${vote.score.toFixed(2)})`);
  const factors = Object.entries(lifts).map(([name, factor]) => ` × ${factor} ${name}`);
  return `${score.toFixed(3)} from ${votes.join(" + ") || "a substring"}${factors.join("")}${reliability ? `; reliability ${reliability}` : ""}`;
}

function describeDiagnostics({ terms, streams }: Diagnostics): string {
  return [
    `Terms: ${terms.map(({ term, chunks }) => `${term} (${formatCount(chunks)})`).join(", ") || "none"}`,
    `Retrievers: ${streams.map(({ name, weight, hits }) => `${name} (weight ${weight.toFixed(2)}, ${formatCount(hits, "hit")})`).join(", ")}`,
  ].join("\n");
}

export const searchViews = {
  search: renderAnswer,
  recent: renderAnswer,
  related: renderAnswer,
} satisfies Partial<Views>;
