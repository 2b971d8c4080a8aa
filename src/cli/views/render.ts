import type * as z from "zod";
import type { Operation } from "../../operations/operation.ts";
import { type Operations, operations } from "../../operations/registry.ts";
import type { AmsError } from "../../platform/errors.ts";
import { printable } from "../format.ts";
import { renderBenchReport } from "./bench-report.ts";
import { renderGraph } from "./graph.ts";
import { renderIndexReport } from "./index-report.ts";
import { renderAnswer } from "./results.ts";
import { bold, dim, green, red, shortPath } from "./style.ts";

type View<Output> = (output: Output, input: Record<string, unknown>) => string;

/** The type makes an operation without a view, or with the wrong one, a compile error. */
const views: { [Key in keyof Operations]: View<z.output<Operations[Key]["output"]>> } = {
  search: renderAnswer,
  recent: renderAnswer,
  related: renderAnswer,
  graph: renderGraph,
  index: renderIndexReport,
  bench: renderBenchReport,
  repoAdd: ({ name, memory_dir, created }) =>
    `${done(created ? "Created" : "Adopted", name, memory_dir)}\n${dim(`  Next: ams repo use ${name} && ams index`)}`,
  repoUse: ({ name, memory_dir }) => done("Now using", name, memory_dir),
};

function done(verb: string, name: string, folder: string): string {
  return `${green("✓")} ${verb} ${bold(name)} at ${printable(shortPath(folder))}`;
}

export function render(operation: Operation, output: unknown, input: Record<string, unknown>): string {
  const key = (Object.keys(operations) as (keyof Operations)[]).find(
    (name) => operations[name].name === operation.name,
  );
  return (views[key as keyof Operations] as View<unknown>)(output, input);
}

export function renderError({ code, message, fix }: Pick<AmsError, "code" | "message" | "fix">): string {
  return `${red("✗")} ${printable(message)} ${dim(`(${code})`)}\n  ${dim("→")} ${printable(fix)}`;
}
