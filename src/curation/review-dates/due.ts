import { listActiveItems } from "../../knowledge/active-items.ts";
import { compareText } from "../../platform/collections.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { withScopedSnapshot } from "../../search/reader/snapshot.ts";
import { annotate } from "../../search/results/annotate.ts";
import { readPassage, toResult } from "../../search/results/passages.ts";
import { addDays, type DateText, localDay, today } from "../../text/dates/calendar.ts";
import { isKind, kindTraits } from "../../text/notes/kinds.ts";
import type { ReadContext } from "../../transactions/read-context.ts";

interface DueItem {
  readonly record: ItemRecord;
  readonly review_after: DateText;
  readonly overdue: boolean;
}

export const reviewDaysOf = (type: string) => (isKind(type) ? kindTraits[type].reviewDays : undefined);

/** Returns the last day on which the item is trusted without a review, if it has such a day. */
export function reviewDateOf({ type, date, details: { review_after, verified } }: ItemRecord): DateText | undefined {
  if (review_after) return localDay(review_after);
  const days = reviewDaysOf(type);
  const lastConfirmed = verified && verified > date ? verified : date;
  return days ? addDays(localDay(lastConfirmed), days) : undefined;
}

/** Finds the items whose review date has passed or comes within `days`, the longest overdue first. */
export function findDue(records: readonly ItemRecord[], days = 0): DueItem[] {
  const now = today();
  const horizon = addDays(now, days);
  return records
    .flatMap((record) => {
      const review_after = reviewDateOf(record);
      return review_after && review_after <= horizon ? { record, review_after, overdue: review_after < now } : [];
    })
    .sort((a, b) => compareText(a.review_after, b.review_after));
}

export function listDue(readContext: ReadContext, request: { within: number; limit: number; all_projects?: boolean }) {
  return withScopedSnapshot(readContext, (snapshot) => {
    const allDue = findDue(listActiveItems(readContext, request), request.within);
    const due = annotate(readContext, allDue.slice(0, request.limit)).map(({ record, reliability: _, ...warnings }) => {
      const { id, path, title, type, snippet } = toResult(readPassage(snapshot, { item: record.row, score: 0 }));
      return { id, path, title, type, snippet, ...warnings };
    });
    return { due, total: allDue.length };
  });
}
