import type { Diagnostics } from "../../retrieval/diagnostics.ts";
import { weighTerms } from "../../retrieval/query-terms.ts";
import type { Result } from "../../retrieval/results.ts";
import type { SearchAnswer } from "../../retrieval/search.ts";
import { localDay } from "../../text/dates.ts";
import { findMatches, type TermWeights } from "../../text/snippet.ts";
import { formatCount, printable } from "../format.ts";
import { bold, cyan, dim, paragraph, yellow } from "./style.ts";

export function renderAnswer(
  { results, why_empty, corrections = [], notices = [], diagnostics }: SearchAnswer,
  input: Record<string, unknown>,
): string {
  const weights = weighTerms([input.query ?? "", ...corrections.map(({ to }) => to)].join(" "));
  const blocks: string[] = [];
  if (corrections.length > 0) {
    blocks.push(dim(`Also searched for ${corrections.map(({ from, to }) => `${to} (for ${from})`).join(", ")}.`));
  }
  const numberWidth = String(results.length).length;
  results.forEach((result, index) => {
    const number = `${String(index + 1).padStart(numberWidth)}. `;
    const explanation = diagnostics?.results[index];
    const body = [...describe(result, weights), ...(explanation ? [dim(explain(result, explanation))] : [])];
    blocks.push(dim(number) + paragraph(body.join("\n"), number.length).trimStart());
  });
  if (why_empty) {
    const suggestions = why_empty.suggestions.map((suggestion) => `  ${dim("→")} ${printable(suggestion)}`);
    blocks.push([paragraph(printable(why_empty.message)), ...suggestions].join("\n"));
  }
  if (diagnostics) blocks.push(paragraph(dim(summarise(diagnostics))));
  for (const { message, fix } of notices) {
    if (!why_empty?.message.includes(message))
      blocks.push(paragraph(`${yellow("!")} ${dim(printable(`${message} ${fix}`))}`));
  }
  return blocks.join("\n\n");
}

function describe(
  { title, heading, status, path, lines, type, date, snippet }: Result,
  weights: TermWeights,
): string[] {
  const place = `${cyan(printable(path))}${dim(`:${lines[0]}${lines[1] > lines[0] ? `-${lines[1]}` : ""}`)}`;
  return [
    bold(highlight(title, weights)) +
      (heading ? ` ${dim("›")} ${highlight(heading, weights)}` : "") +
      (status ? yellow(` (${status})`) : ""),
    `${place}${dim(` · ${printable(type)} · ${localDay(date)}`)}`,
    ...(snippet && snippet !== title ? [highlight(snippet, weights)] : []),
  ];
}

function highlight(raw: string, weights: TermWeights): string {
  const text = printable(raw);
  let done = 0;
  let marked = "";
  for (const { start, end } of findMatches(text, weights)) {
    marked += text.slice(done, start) + yellow(text.slice(start, end));
    done = end;
  }
  return marked + text.slice(done);
}

function explain({ score }: Result, { streams, lifts }: Diagnostics["results"][number]): string {
  const votes = Object.entries(streams).map(([name, vote]) => `${name} #${vote.rank} (${vote.score.toFixed(2)})`);
  const factors = Object.entries(lifts).map(([name, factor]) => ` × ${factor} ${name}`);
  return `${score.toFixed(3)} from ${votes.join(" + ")}${factors.join("")}`;
}

function summarise({ terms, streams }: Diagnostics): string {
  return [
    `Terms: ${terms.map(({ term, chunks }) => `${term} (${formatCount(chunks)})`).join(", ") || "none"}`,
    `Streams: ${streams.map(({ name, weight, hits }) => `${name} (weight ${weight.toFixed(2)}, ${formatCount(hits, "hit")})`).join(", ")}`,
  ].join("\n");
}
