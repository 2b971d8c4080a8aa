import type { OutputOf } from "../../registry/operations.ts";
import { summarizeWarnings } from "../../search/results/annotate.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, formatTime, printable } from "../output/format.ts";
import { blockQuote, bold, cyan, dim, nextStep, paragraph, success, yellow } from "../output/style.ts";
import { renderProposed } from "./review.ts";

const itemLabel = ({ id, path, title }: { id: string; path: string; title: string }) =>
  `${bold(printable(title))}  ${cyan(printable(path))} ${dim(printable(id))}`;
const howToUndo = (commit?: string | null) => (commit ? [dim("  `ams undo` takes it back.")] : []);

const renderChanged =
  (verb: string, showsDate = false) =>
  ({ items, commit }: OutputOf<"verify">) =>
    [
      ...items.map((item) =>
        success(
          `${verb} ${itemLabel(item)}${showsDate && item.review_after ? dim(` · next review ${item.review_after}`) : ""}`,
        ),
      ),
      ...howToUndo(commit),
    ].join("\n");

export const reviewDateViews = {
  remember: renderRemembered,
  promote: renderProposed,
  feedback: renderFeedback,
  due: renderDue,
  verify: renderChanged("Verified", true),
  postpone: renderChanged("Postponed", true),
  pin: renderChanged("Pinned"),
  unpin: renderChanged("Unpinned"),
  forgetSweep: renderSweep,
};

function renderRemembered({ duplicate_of, ...proposed }: OutputOf<"remember">): string {
  if (!duplicate_of) return renderProposed(proposed);
  return [
    success(`It is known already: ${itemLabel(duplicate_of)}`),
    blockQuote(duplicate_of.snippet),
    dim(`  To replace that, add --supersedes ${printable(duplicate_of.id)}.`),
  ].join("\n");
}

function renderFeedback(output: OutputOf<"feedback">): string {
  if ("recalls" in output) {
    const blocks = output.recalls.map(({ at, operation, items }, index) =>
      [`${index + 1}. ${operation} ${dim(formatTime(at))}`, ...items.map((item) => `   ${itemLabel(item)}`)].join("\n"),
    );
    return blocks.join("\n\n") || "No recent search or context pack in this project gave an item.";
  }
  const { signal, recorded, rated, commit } = output;
  const lines = rated.map((item) => {
    const what = `${signal.replace("_", " ")}: ${itemLabel(item)}${dim(` · reliability ${item.reliability}`)}`;
    if (item.repeated) return success(`Already rated ${what}`);
    return recorded ? success(`Rated ${what}`) : `Would rate ${what}`;
  });
  return [...lines, ...howToUndo(commit)].join("\n");
}

function renderDue({ due, total }: OutputOf<"due">): string {
  if (total === 0) return "Nothing is due for review.";
  const blocks = due.map((item) => {
    const warnings = summarizeWarnings(item);
    const when = item.overdue ? yellow(`overdue since ${item.review_after}`) : dim(`due ${item.review_after}`);
    return [
      `${itemLabel(item)} ${dim(`· ${printable(item.type)} ·`)} ${when}`,
      paragraph(printable(item.snippet), 2),
      ...(warnings ? [`  ${yellow("!")} ${printable(warnings)}`] : []),
    ].join("\n");
  });
  const footer = `${due.length} of ${formatCount(total, "item")}.\n${nextStep("ams verify ID, or ams postpone ID [--days N]")}`;
  return [...blocks, footer].join("\n\n");
}

function renderSweep({ applied, expired, kept, commit }: OutputOf<"forgetSweep">): string {
  const count = formatCount(expired.length, "expired item");
  const outcome = applied
    ? success(`Removed ${count}. git keeps them.`)
    : `${count} would go. ${dim("Add --apply to do it.")}`;
  const nothingExpired = kept.length > 0 ? "Nothing else has expired." : "Nothing has expired.";
  return [
    ...expired.map((item) => `  ${itemLabel(item)} ${dim(`· expired ${localDay(item.expires_at)}`)}`),
    ...kept.map((item) => `${yellow("!")} ${itemLabel(item)} stays: ${printable(item.reason)}.`),
    expired.length > 0 ? outcome : nothingExpired,
    ...howToUndo(commit),
  ].join("\n");
}
