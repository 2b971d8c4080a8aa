import { sum } from "es-toolkit";
import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, formatDuration, printable } from "../output/format.ts";
import { listProblems, truncateLines } from "../output/lists.ts";
import {
  blockQuote,
  bold,
  cyan,
  dim,
  joinLines,
  nextStep,
  paragraph,
  previewNotice,
  shortPath,
  success,
  table,
  warningParagraph,
  yellow,
} from "../output/style.ts";
import type { Views } from "./view.ts";

const maxChangesListed = 20;

function describeUnknown(types: Record<string, number>): string[] {
  const names = Object.keys(types).slice(0, 5).map(printable).join(", ");
  return names
    ? [dim(`  ${formatCount(sum(Object.values(types)), "record")} of unknown types skipped (${names})`)]
    : [];
}

function renderImport(report: OutputOf<"historyImport">, input: Record<string, unknown>): string {
  const { conversations, imported, updated, new_turns, redactions, candidates, other_sources, dry_run } = report;
  const news = `${formatCount(imported, "new chat")} and ${formatCount(updated)} that grew (${formatCount(new_turns, "turn")})`;
  const outcome = dry_run
    ? `Would import ${news}`
    : success(`${bold(`Imported ${news}`)} in ${formatDuration(report.elapsed_ms)}`);
  const nothing =
    conversations > 0
      ? `Nothing is new in ${formatCount(conversations, "chat")}`
      : "No chats were found; `ams history status` shows where AMS looks";
  return [
    imported + updated === 0 ? nothing : outcome,
    ...(redactions > 0 ? [`  ${formatCount(redactions, "secret")} redacted`] : []),
    ...describeUnknown(report.unknown_records),
    ...(other_sources > 0 && !input.all_projects
      ? [dim(`  Other projects have chats in ${formatCount(other_sources, "file")}; --all-projects takes those too.`)]
      : []),
    ...listProblems("Skipped", report.skipped),
    ...(candidates > 0 ? [nextStep(`ams review, for ${formatCount(candidates, "candidate")}`)] : []),
  ].join("\n");
}

function renderImportStatus(status: OutputOf<"historyStatus">): string {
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

function renderForget({ applied, changes, left, commits }: OutputOf<"forget">): string {
  const files = formatCount(changes.length, "file");
  const outcome = applied ? success(`Forgotten, in ${files}`) : `Would change ${files}`;
  const listed = changes
    .slice(0, maxChangesListed)
    .flatMap(({ path, action, excerpt }) => [
      `  ${dim(action.padEnd(6))} ${cyan(printable(path))}`,
      ...(excerpt && !applied ? [dim(paragraph(printable(excerpt), 9))] : []),
    ]);
  return [
    changes.length === 0 ? "Nothing in your folder holds that." : outcome,
    ...listed,
    ...(changes.length > maxChangesListed
      ? [dim(`  and ${changes.length - maxChangesListed} more; --json lists them all`)]
      : []),
    ...left.map((path) => warningParagraph(`${path} holds it too, and is shared. Edit it yourself.`)),
    ...(commits.length > 0
      ? [warningParagraph("git still holds it, here and in any clone, from these commits on. AMS rewrites no history.")]
      : []),
    ...commits.map(({ rev, date, message }) => `  ${rev.slice(0, 10)} ${dim(date.slice(0, 10))} ${printable(message)}`),
    ...(applied || changes.length === 0 ? [] : [previewNotice]),
  ].join("\n");
}

type Imported = OutputOf<"bootstrap">["documents"];

const maxListed = 20;
const nothingWritten = dim("Nothing was written.");

const truncated = (lines: readonly string[]) => truncateLines(maxListed, lines);

const listSkipped = (skipped: Imported["skipped"]) =>
  truncated(skipped.map(({ path, reason }) => `${yellow("!")} ${printable(`${path}: ${reason}`)}`));

function headline({ found, imported }: Imported, isDryRun: boolean): string {
  if (found === 0) return "Found no Markdown documents to import.";
  const share = `${formatCount(imported.length)} of ${formatCount(found, "document")}`;
  if (imported.length === 0) return success(`Nothing new to import in ${formatCount(found, "document")}`);
  return isDryRun ? `Would import ${share}` : success(`Imported ${share}`);
}

function renderDocsImport(report: OutputOf<"docsImport">): string {
  const { imported, removed, remaining, candidates, skipped, dry_run } = report;
  return joinLines(
    headline(report, dry_run),
    ...truncated([
      ...imported.map(
        ({ path, date, replaced }) => `  ${replaced ? "~" : "+"} ${cyan(printable(path))} ${dim(localDay(date))}`,
      ),
      ...removed.map((path) => `  - ${printable(path)} ${dim("loses its summary")}`),
    ]),
    remaining > 0 && dim(`  ${formatCount(remaining)} more left by --since or --max`),
    ...listSkipped(skipped),
    candidates > 0 && `${success(`Proposed ${formatCount(candidates, "candidate")}`)}\n${nextStep("ams review")}`,
    dry_run && nothingWritten,
  );
}

function renderDocsStatus({
  found,
  summaries,
  pending,
  gone,
  last_import,
  candidates,
  skipped,
}: OutputOf<"docsStatus">): string {
  return joinLines(
    `${bold(formatCount(found, "document"))}, ${formatCount(summaries)} with a summary ${dim(last_import ? `(last import ${localDay(last_import)})` : "(never imported)")}`,
    ...truncated([
      ...pending.map((path) => `  ${cyan(printable(path))} ${dim("is new or changed")}`),
      ...gone.map((path) => `  ${printable(path)} ${dim("is gone")}`),
    ]),
    ...listSkipped(skipped),
    candidates > 0 && `${formatCount(candidates, "candidate")} from documents to review`,
    pending.length + gone.length > 0 && nextStep("ams docs import"),
  );
}

function renderBootstrap({ batch, added, documents, agent_files, commits, dry_run }: OutputOf<"bootstrap">): string {
  const entries = batch.map(({ id, title, content, target_path, reason }, index) =>
    joinLines(
      `${dim(`${index + 1}.`)} ${id ? `${bold(id)} ` : ""}→ ${cyan(printable(target_path))}  ${dim(printable(reason))}`,
      blockQuote(title ? `${title}\n${content}` : content),
    ),
  );
  const proposed = added > 0 ? `Proposed ${formatCount(added, "candidate")}` : "Nothing new to propose";
  const outcome = dry_run
    ? `Found ${formatCount(batch.length, "statement")} to propose, unless already decided or known. ${nothingWritten}`
    : success(proposed);
  const closing = [
    headline(documents, dry_run),
    `  Read ${formatCount(commits, "commit")}${agent_files.length > 0 ? ` and ${printable(agent_files.slice(0, maxListed).join(", "))}` : ""}`,
    ...listSkipped(documents.skipped),
    outcome,
    !dry_run && batch.length > 0 && nextStep("ams review"),
  ];
  return [...entries, joinLines(...closing)].join("\n\n");
}

export const importViews = {
  historyImport: renderImport,
  historyStatus: renderImportStatus,
  historyReset: ({ reset }) => success(`${formatCount(reset, "source")} will be read again. Nothing was removed.`),
  forget: renderForget,
  bootstrap: renderBootstrap,
  docsImport: renderDocsImport,
  docsStatus: renderDocsStatus,
  docsReset: ({ reset }) => success(`The next import reads ${formatCount(reset, "document")} again`),
} satisfies Partial<Views>;
