import type { OutputOf } from "../../registry/operations.ts";
import { formatTime, printable } from "../output/format.ts";
import { cyan, dim, success, table, yellow } from "../output/style.ts";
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

export const noteViews = {
  write: renderWrite,
  log: renderLog,
  restore: ({ path, rev, changed }) =>
    success(`${printable(path)} ${changed ? "is back" : "was already"} as in ${rev.slice(0, 8)}`),
} satisfies Partial<Views>;
