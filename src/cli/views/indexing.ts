import type { IndexReport } from "../../indexing/update.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, formatDuration, printable } from "../output/format.ts";
import { listProblems } from "../output/lists.ts";
import { bold, dim, green, success, table } from "../output/style.ts";
import type { Views } from "./view.ts";

function renderIndexReport(report: IndexReport): string {
  const { documents, chunks, tokens, workers, threads } = report;
  const counts = (labels: Record<string, number>) =>
    Object.entries(labels)
      .flatMap(([label, value]) => (value > 0 ? `${formatCount(value)} ${label}` : []))
      .join(", ");
  const { added, updated, removed, unchanged, embedded, reused } = report;
  const vectors = counts({ embedded, reused, pending: report.pending_vectors }) || "up to date";
  const size = `${formatCount(chunks, "chunk")}, ${formatCount(tokens, "token")}`;
  return [
    success(`${bold(`Indexed ${formatCount(documents, "note")}`)} (${size}) in ${formatDuration(report.elapsed_ms)}`),
    `  ${dim("files  ")} ${counts({ added, updated, removed, unchanged }) || "none yet; `ams recent` says where to save them"}`,
    `  ${dim("vectors")} ${report.model === "off" ? "off" : `${vectors} ${dim(`(${printable(report.model)})`)}`}`,
    ...(report.model_reason ? [`  ${dim("model  ")} chosen because ${report.model_reason}`] : []),
    ...(threads < workers ? [`  ${dim("workers")} ${threads} of the ${workers} allowed, one for each core`] : []),
    ...listProblems("Skipped", report.skipped),
    ...listProblems("Warnings", report.warnings),
  ].join("\n");
}

type Model = OutputOf<"modelsPull">;

const languagesOf = ({ scripts }: Model) => (scripts.length > 1 ? `${scripts.length} scripts` : "English");

function renderModels({ models, setting, active, reason }: OutputOf<"modelsList">): string {
  const rows = models.map((model) => [
    model.name === active ? `${green("●")} ${bold(printable(model.name))}` : `  ${printable(model.name)}`,
    dim(model.id === model.name ? "" : model.id),
    languagesOf(model),
    model.installed ? "installed" : dim(`${formatCount(model.download_bytes / 1e6)} MB download`),
  ]);
  return `${table(rows, 4)}\n\n  ${describeChoice({ setting, active, reason })}`;
}

function renderPulled(model: Model): string {
  const { name, dimensions, max_tokens, pooling, prefixes } = model;
  const facts = [
    languagesOf(model),
    `${max_tokens} tokens at a time`,
    dimensions && `${dimensions} dimensions, ${pooling} pooling`,
    prefixes?.query && `queries start with ${JSON.stringify(prefixes.query)}`,
  ];
  return success(`${bold(printable(name))} is ready\n  ${dim(printable(facts.filter(Boolean).join(" · ")))}`);
}

function renderChoice(choice: OutputOf<"modelsUse">): string {
  return success(`${describeChoice(choice)}${choice.active === "off" ? "" : `\n${dim("  Next: ams index")}`}`);
}

function describeChoice({ setting, active, reason }: OutputOf<"modelsUse">): string {
  if (active === "off") return "The model is off, so search is by keyword.";
  return `Using ${bold(printable(active))}${setting === "auto" ? `, which auto chose because ${reason}` : ""}.`;
}

export const indexingViews = {
  index: renderIndexReport,
  indexPause: () => success("The daemon embeds nothing until `ams index resume`"),
  indexResume: () => success("The daemon may embed again"),
  modelsList: renderModels,
  modelsPull: renderPulled,
  modelsUse: renderChoice,
} satisfies Partial<Views>;
