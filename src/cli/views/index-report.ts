import type { IndexReport } from "../../indexing/update.ts";
import { formatCount, formatDuration, printable } from "../format.ts";
import { listProblems } from "./lists.ts";
import { bold, dim, done } from "./style.ts";

export function renderIndexReport(report: IndexReport): string {
  const { documents, chunks, tokens, workers, threads } = report;
  const counts = (labels: Record<string, number>) =>
    Object.entries(labels)
      .flatMap(([label, value]) => (value > 0 ? `${formatCount(value)} ${label}` : []))
      .join(", ");
  const { added, updated, removed, unchanged, embedded, reused } = report;
  const vectors = counts({ embedded, reused, pending: report.pending_vectors }) || "up to date";
  const size = `${formatCount(chunks, "chunk")}, ${formatCount(tokens, "token")}`;
  return [
    done(`${bold(`Indexed ${formatCount(documents, "note")}`)} (${size}) in ${formatDuration(report.elapsed_ms)}`),
    `  ${dim("files  ")} ${counts({ added, updated, removed, unchanged }) || "none yet; `ams recent` says where to save them"}`,
    `  ${dim("vectors")} ${report.model === "off" ? "off" : `${vectors} ${dim(`(${printable(report.model)})`)}`}`,
    ...(report.model_reason ? [`  ${dim("model  ")} chosen because ${report.model_reason}`] : []),
    ...(threads < workers ? [`  ${dim("workers")} ${threads} of the ${workers} allowed, one for each core`] : []),
    ...listProblems("Skipped", report.skipped),
    ...listProblems("Warnings", report.warnings),
  ].join("\n");
}
