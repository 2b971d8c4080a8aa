import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates.ts";
import { formatCount, printable } from "../format.ts";
import { atMost } from "./lists.ts";
import { bold, cyan, dim, done, next, quoted, yellow } from "./style.ts";

type Imported = OutputOf<"bootstrap">["documents"];

const maxListed = 20;
const nothingWritten = dim("Nothing was written.");

const listed = (lines: readonly string[]) => atMost(maxListed, lines);

const problems = (skipped: Imported["skipped"]) =>
  listed(skipped.map(({ path, reason }) => `${yellow("!")} ${printable(`${path}: ${reason}`)}`));
const joined = (lines: readonly (string | false)[], gap = "\n") => lines.filter(Boolean).join(gap);

function headline({ found, imported }: Imported, isDry: boolean): string {
  if (found === 0) return "Found no Markdown documents to import.";
  const share = `${formatCount(imported.length)} of ${formatCount(found, "document")}`;
  if (imported.length === 0) return done(`Nothing new to import in ${formatCount(found, "document")}`);
  return isDry ? `Would import ${share}` : done(`Imported ${share}`);
}

export function renderDocsImport(report: OutputOf<"docsImport">): string {
  const { imported, removed, remaining, candidates, skipped, dry_run } = report;
  return joined([
    headline(report, dry_run),
    ...listed([
      ...imported.map(
        ({ path, date, replaced }) => `  ${replaced ? "~" : "+"} ${cyan(printable(path))} ${dim(localDay(date))}`,
      ),
      ...removed.map((path) => `  - ${printable(path)} ${dim("loses its summary")}`),
    ]),
    remaining > 0 && dim(`  ${formatCount(remaining)} more left by --since or --max`),
    ...problems(skipped),
    candidates > 0 && `${done(`Proposed ${formatCount(candidates, "candidate")}`)}\n${next("ams review")}`,
    dry_run && nothingWritten,
  ]);
}

export function renderDocsStatus({
  found,
  summaries,
  pending,
  gone,
  last_import,
  candidates,
  skipped,
}: OutputOf<"docsStatus">): string {
  return joined([
    `${bold(formatCount(found, "document"))}, ${formatCount(summaries)} with a summary ${dim(last_import ? `(last import ${localDay(last_import)})` : "(never imported)")}`,
    ...listed([
      ...pending.map((path) => `  ${cyan(printable(path))} ${dim("is new or changed")}`),
      ...gone.map((path) => `  ${printable(path)} ${dim("is gone")}`),
    ]),
    ...problems(skipped),
    candidates > 0 && `${formatCount(candidates, "candidate")} from documents to review`,
    pending.length + gone.length > 0 && next("ams docs import"),
  ]);
}

export function renderBootstrap({
  batch,
  added,
  documents,
  agent_files,
  commits,
  dry_run,
}: OutputOf<"bootstrap">): string {
  const entries = batch.map(({ id, title, content, target_path, reason }, index) =>
    joined([
      `${dim(`${index + 1}.`)} ${id ? `${bold(id)} ` : ""}→ ${cyan(printable(target_path))}  ${dim(printable(reason))}`,
      quoted(title ? `${title}\n${content}` : content),
    ]),
  );
  const outcome = dry_run
    ? `Found ${formatCount(batch.length, "statement")} to propose, unless already decided or known. ${nothingWritten}`
    : done(added > 0 ? `Proposed ${formatCount(added, "candidate")}` : "Nothing new to propose");
  const closing = [
    headline(documents, dry_run),
    `  Read ${formatCount(commits, "commit")}${agent_files.length > 0 ? ` and ${printable(agent_files.slice(0, maxListed).join(", "))}` : ""}`,
    ...problems(documents.skipped),
    outcome,
    !dry_run && batch.length > 0 && next("ams review"),
  ];
  return joined([...entries, joined(closing)], "\n\n");
}
