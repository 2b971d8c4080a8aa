import { appraise, describeDoubts } from "../../search/appraise.ts";
import { ratingsOf, reputationOf } from "../../search/reputation.ts";
import { localDay } from "../../text/dates.ts";
import { dueAmong } from "../due.ts";
import { placeOfItem } from "../standing-items.ts";
import type { Check } from "./finding.ts";

export const overdue: Check = (items) =>
  dueAmong(items)
    .filter((due) => due.overdue)
    .map(({ record, review_after }) => ({
      ...placeOfItem(record),
      message: `It was due for review on ${review_after}.`,
      fix: `If it still holds, run \`ams verify ${record.id}\`.`,
    }));

export const drifted: Check = (items, readContext) =>
  appraise(
    readContext,
    items.map((record) => ({ record })),
    Number.POSITIVE_INFINITY,
  )
    .filter(({ drift }) => drift)
    .map(({ record, drift_files }) => ({
      ...placeOfItem(record),
      message: `Of the files that it cites, ${describeDoubts({ drift_files })}.`,
      fix: `Correct it, or if it still holds, run \`ams verify ${record.id}\`.`,
    }));

export const flagged: Check = (items, readContext) => {
  const ratings = ratingsOf(readContext);
  return items.flatMap((record) => {
    const { complaint } = reputationOf(record, ratings);
    const { id, pinned, details } = record;
    const problems = [
      complaint && {
        message: `${complaint.agent ?? complaint.by} reported it as ${complaint.signal} on ${localDay(complaint.at)}${complaint.reason ? `: ${complaint.reason}` : "."}`,
        fix: `Correct it, or if it still holds, run \`ams verify ${id}\`.`,
      },
      pinned &&
        details.expires_at && {
          message: `It is pinned, and will be hidden after ${localDay(details.expires_at)} all the same.`,
          fix: `Take its expires_at out, or run \`ams unpin ${id}\`.`,
        },
    ];
    return problems.flatMap((problem) => (problem ? { ...placeOfItem(record), ...problem } : []));
  });
};
