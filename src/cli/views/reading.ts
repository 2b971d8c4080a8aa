import { shellWord } from "../../platform/paths.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { printable } from "../format.ts";
import { describe, describeWarnings } from "./results.ts";
import { dim, quoted } from "./style.ts";

export function renderReading(reading: OutputOf<"read">): string {
  const { notice, text, next, doubtful_items = [], memory_prompt_overhead } = reading;
  const command = next && [
    "ams read",
    shellWord(next.target),
    next.lines && `--lines ${next.lines}`,
    next.offset && `--offset ${next.offset}`,
  ];
  return [
    dim(notice),
    [
      ...describe({ ...reading, snippet: "" }, new Map()),
      ...doubtful_items.flatMap((item) => describeWarnings(item, `${printable(item.id)}, line ${item.line}: `)),
      quoted(text),
    ].join("\n"),
    (command ? dim(`More: ${printable(command.filter(Boolean).join(" "))} · `) : "") + memory_prompt_overhead.report,
  ].join("\n\n");
}
