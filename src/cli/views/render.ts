import type { Operation } from "../../operations/operation.ts";
import { type Operations, type OutputOf, operations } from "../../operations/registry.ts";
import type { AmsError } from "../../platform/errors.ts";
import { printable } from "../format.ts";
import { renderBenchReport } from "./bench-report.ts";
import { renderContext, renderPhases } from "./context.ts";
import { renderGraph } from "./graph.ts";
import { renderIndexReport } from "./index-report.ts";
import { renderChoice, renderModels, renderPulled } from "./models.ts";
import { renderAnswer } from "./results.ts";
import { bold, dim, green, red, shortPath } from "./style.ts";

type View<Output> = (output: Output, input: Record<string, unknown>) => string;

/** The type makes an operation without a view, or with the wrong one, a compile error. */
const views: { [Key in keyof Operations]: View<OutputOf<Key>> } = {
  search: renderAnswer,
  recent: renderAnswer,
  related: renderAnswer,
  beginTask: renderContext,
  contextPack: renderContext,
  phases: renderPhases,
  modelsList: renderModels,
  modelsPull: renderPulled,
  modelsUse: renderChoice,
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
