import type { OutputOf } from "../../registry/operations.ts";
import { localDay } from "../../text/dates/calendar.ts";
import { formatCount, formatTime, printable, printableLines } from "../output/format.ts";
import {
  blockQuote,
  bold,
  cyan,
  dim,
  joinLines,
  nextStep,
  paragraph,
  success,
  table,
  yellow,
} from "../output/style.ts";
import { howToDecide, renderCandidate } from "./review.ts";
import type { Views } from "./view.ts";

function renderWrite({ path, status, candidates = [] }: OutputOf<"write">): string {
  const words = { created: "Created", updated: "Updated", unchanged: "No change to", pending_review: "Proposed for" };
  return [
    success(`${words[status]} ${cyan(printable(path))}`),
    ...candidates.flatMap((candidate) => [renderCandidate(candidate), howToDecide]),
  ].join("\n\n");
}

function renderLog({ path, versions, uncommitted }: OutputOf<"log">): string {
  const rows = versions.map(({ rev, date, author, message }) => [
    yellow(rev.slice(0, 8)),
    dim(formatTime(date)),
    printable(author),
    printable(message),
  ]);
  return [
    cyan(printable(path)),
    ...(uncommitted ? [dim("  It has changes that no version holds yet; `ams sync` commits them.")] : []),
    ...(rows.length > 0 ? [table(rows, 4)] : []),
  ].join("\n");
}

function renderList({ results, total }: OutputOf<"list">, input: Record<string, unknown>): string {
  if (total === 0) {
    const isFiltered = input.type || input.pinned || input.retired;
    return isFiltered
      ? "No note matches."
      : `There are no notes here yet.\n${nextStep('ams review, or ams remember "TEXT"')}`;
  }
  const blocks = results.map(
    ({ id, path, type, title, snippet, pinned, status, flagged, expires_at, retired_reason }) => {
      const marks = [pinned && "pinned", status, flagged, expires_at && `until ${localDay(expires_at)}`].filter(
        Boolean,
      );
      // An item without a heading has its file's name as its title, which the path already shows.
      const hasOwnTitle = !snippet.startsWith(title) && !path.includes(`${title}.`);
      const text = [hasOwnTitle && title, snippet].filter(Boolean).join(": ") || title;
      return joinLines(
        `${bold(printable(id))}  ${cyan(printable(path))}  ${dim(printable(type))}  ${yellow(marks.join(", "))}`.trimEnd(),
        paragraph(printable(text), 2),
        retired_reason && paragraph(dim(`Retired because: ${printable(retired_reason)}`), 2),
      );
    },
  );
  const shown = results.length < total ? `${formatCount(results.length)} of ` : "";
  return joinLines(
    blocks,
    dim(`${shown}${formatCount(total, "note")}`),
    input.retired === true && dim("`ams retire ID --restore` brings one back."),
  );
}

const undoHint = (commit: string | null) => commit !== null && dim("  `ams undo` takes it back.");

function renderEdit({ id, path, text, changed, commit }: OutputOf<"edit">, input: Record<string, unknown>): string {
  if (input.show) return printableLines(text);
  const item = `${printable(id)} in ${cyan(printable(path))}`;
  return changed ? joinLines(success(`Edited ${item}`), blockQuote(text), undoHint(commit)) : `No change to ${item}.`;
}

function renderRetire({ id, path, changed, commit }: OutputOf<"retire">, input: Record<string, unknown>): string {
  const item = `${printable(id)} in ${cyan(printable(path))}`;
  if (input.restore) return changed ? success(`Brought back ${item}`) : `${item} is not retired.`;
  return changed ? joinLines(success(`Retired ${item}`), undoHint(commit)) : `${item} is already retired.`;
}

export const noteViews = {
  list: renderList,
  edit: renderEdit,
  retire: renderRetire,
  write: renderWrite,
  log: renderLog,
  restore: ({ path, rev, changed }) =>
    success(`${printable(path)} ${changed ? "is back" : "was already"} as in ${rev.slice(0, 8)}`),
} satisfies Partial<Views>;
