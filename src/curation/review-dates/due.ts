import { listActiveItems } from "../../knowledge/active-items.ts";
import { compareText } from "../../platform/collections.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { withScopedSnapshot } from "../../search/reader/snapshot.ts";
import { annotate } from "../../search/results/annotate.ts";
import { readPassage, toResult } from "../../search/results/passages.ts";
import { addDays, type DateText, localDay, today } from "../../text/dates/calendar.ts";
import { isKind, kindTraits } from "../../text/notes/kinds.ts";
import type { ReadContext } from "../../transactions/read-context.ts";

export interface DueItem {
  readonly record: ItemRecord;
  readonly review_after: DateText;
  readonly overdue: boolean;
}

export const reviewDaysOf = (type: string) => (isKind(type) ? kindTraits[type].reviewDays : undefined);

/** The last day on which it is trusted without another look. */
export function reviewDateOf({ type, date, details: { review_after, verified } }: ItemRecord): DateText | undefined {
  if (review_after) return localDay(review_after);
  const days = reviewDaysOf(type);
  return days ? addDays(localDay(verified && verified > date ? verified : date), days) : undefined;
}

/** Those whose day has passed, or comes within `days`. The longest overdue is first. */
export function findDue(records: readonly ItemRecord[], days = 0): DueItem[] {
  const [now, horizon] = [today(), addDays(today(), days)];
  return records
    .flatMap((record) => {
      const review_after = reviewDateOf(record);
      return review_after && review_after <= horizon ? { record, review_after, overdue: review_after < now } : [];
    })
    .sort((a, b) => compareText(a.review_after, b.review_after));
}

export function listDue(readContext: ReadContext, request: { within: number; limit: number; all_projects?: boolean }) {
  return withScopedSnapshot(readContext, (snapshot) => {
    const all = findDue(listActiveItems(readContext, request), request.within);
    const due = annotate(readContext, all.slice(0, request.limit)).map(({ record, reliability: _, ...marks }) => {
      const { id, path, title, type, snippet } = toResult(readPassage(snapshot, { item: record.row, score: 0 }));
      return { id, path, title, type, snippet, ...marks };
    });
    return { due, total: all.length };
  });
}
