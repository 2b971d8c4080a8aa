import { sum } from "../../platform/collections.ts";
import type { OutputOf } from "../../registry/operations.ts";
import { formatCount, formatDuration, printable } from "../format.ts";
import { listProblems } from "./lists.ts";
import { bold, caution, cyan, dim, done, next, paragraph, preview, shortPath, table, yellow } from "./style.ts";

const maxListed = 20;

function describeUnknown(types: Record<string, number>): string[] {
  const names = Object.keys(types).slice(0, 5).map(printable).join(", ");
  return names
    ? [dim(`  ${formatCount(sum(Object.values(types)), "record")} of unknown types passed over (${names})`)]
    : [];
}

export function renderImport(report: OutputOf<"historyImport">, input: Record<string, unknown>): string {
  const { conversations, imported, updated, new_turns, redactions, candidates, other_sources, dry_run } = report;
  const news = `${formatCount(imported, "new chat")} and ${formatCount(updated)} that grew (${formatCount(new_turns, "turn")})`;
  const nothing =
    conversations > 0
      ? `Nothing is new in ${formatCount(conversations, "chat")}`
      : "No chats were found; `ams history status` shows where AMS looks";
  return [
    imported + updated === 0
      ? nothing
      : dry_run
        ? `Would import ${news}`
        : done(`${bold(`Imported ${news}`)} in ${formatDuration(report.elapsed_ms)}`),
    ...(redactions > 0 ? [`  ${formatCount(redactions, "secret")} redacted`] : []),
    ...describeUnknown(report.unknown_records),
    ...(other_sources > 0 && !input.all_projects
      ? [dim(`  Other projects have chats in ${formatCount(other_sources, "file")}; --all-projects takes those too.`)]
      : []),
    ...listProblems("Skipped", report.skipped),
    ...(candidates > 0 ? [next(`ams review, for ${formatCount(candidates, "candidate")}`)] : []),
  ].join("\n");
}

export function renderImportStatus(status: OutputOf<"historyStatus">): string {
  const rows = status.agents.map(({ agent, sources, waiting, conversations, folders }) => [
    agent,
    sources + conversations > 0 ? formatCount(conversations, "chat") : dim("none"),
    waiting > 0 ? yellow(`${formatCount(waiting, "file")} to read`) : "",
    dim(folders.slice(0, 1).map(shortPath).join()),
  ]);
  const forgotten = status.forgotten > 0 ? `; ${formatCount(status.forgotten)} forgotten` : "";
  return [
    `${bold(formatCount(status.conversations, "chat"))}, ${formatCount(status.turns, "turn")}${forgotten}`,
    table(rows, 4),
    ...describeUnknown(status.unknown_records),
    ...listProblems("Skipped", status.skipped),
  ].join("\n");
}

export function renderForget({ applied, changes, left, commits }: OutputOf<"forget">): string {
  const files = formatCount(changes.length, "file");
  const listed = changes
    .slice(0, maxListed)
    .flatMap(({ path, action, excerpt }) => [
      `  ${dim(action.padEnd(6))} ${cyan(printable(path))}`,
      ...(excerpt && !applied ? [dim(paragraph(printable(excerpt), 9))] : []),
    ]);
  return [
    changes.length === 0
      ? "Nothing in your folder holds that."
      : applied
        ? done(`Forgotten, in ${files}`)
        : `Would change ${files}`,
    ...listed,
    ...(changes.length > maxListed ? [dim(`  and ${changes.length - maxListed} more; --json lists them all`)] : []),
    ...left.map((path) => caution(`${path} holds it too, and is shared. Edit it yourself.`)),
    ...(commits.length > 0
      ? [caution("git still holds it, here and in any clone, from these commits on. AMS rewrites no history.")]
      : []),
    ...commits.map(({ rev, date, message }) => `  ${rev.slice(0, 10)} ${dim(date.slice(0, 10))} ${printable(message)}`),
    ...(applied || changes.length === 0 ? [] : [preview]),
  ].join("\n");
}
