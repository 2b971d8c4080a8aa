import { uniq } from "es-toolkit";
import { DriftChecker } from "../../drift/checker.ts";
import { citationsOf, pathsCitedBy } from "../../drift/citations.ts";
import { AmsError } from "../../platform/errors.ts";
import { loadRatings, summarizeFeedback } from "../../search/feedback.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { type ItemEdit, whyReadOnly } from "../../store/notes/item-edits.ts";
import { addDays, today } from "../../text/dates/calendar.ts";
import type { FieldEdits } from "../../text/markdown/edit.ts";
import { parseCitedEntries, renameCitedPath, toCitedEntry } from "../../text/notes/citations.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { WriteContext } from "../../transactions/write-context.ts";
import { reviewDateOf, reviewDaysOf } from "./due.ts";

// What a person says of an item without changing its meaning.

const fallbackReviewDays = 365;

/** The fields to set, and the cited files that have new names. */
export type Amendment = { readonly change: FieldEdits } & Pick<ItemEdit, "renames">;

/** Those with a complaint that no field can answer, since AMS does not edit a record or a note outside its folders. */
export function findFlaggedReadOnly(
  { store, readContext }: WriteContext,
  records: readonly ItemRecord[],
): ItemRecord[] {
  const ratings = loadRatings(readContext);
  return records.filter(
    (record) =>
      (record.tier !== "knowledge" || whyReadOnly(store, record.file)) && summarizeFeedback(record, ratings).complaint,
  );
}

/** It still holds, and the files that it cites are now the ones to compare with. */
export function verifyItem(readContext: ReadContext, record: ItemRecord, days?: number): Amendment {
  const { type, details } = record;
  // A date that was set by hand must not lapse for want of a default.
  const untilNext = days ?? (details.review_after && !reviewDaysOf(type) ? fallbackReviewDays : undefined);
  const { change, renames } = refreshCitations(readContext, record);
  const review_after = untilNext ? addDays(today(), untilNext) : undefined;
  return { change: { verified: new Date().toISOString(), review_after, ...change }, renames };
}

function refreshCitations({ scope, settings: { checkout, home } }: ReadContext, record: ItemRecord): Amendment {
  const { project = "", isUnscoped, details, path } = record;
  if (pathsCitedBy(details).length === 0) return { change: { cited: undefined } };
  if (!isUnscoped && !(checkout && scope.project?.keys.includes(project))) {
    const message = `${path} cites files of a project other than this folder's.`;
    if (details.cited) throw new AmsError("INVALID_INPUT", message, "Verify it from that project's folder.");
  }
  if (!checkout) return { change: {} };
  const current = new DriftChecker(checkout, home).locateFiles(citationsOf(record, scope));
  const renames = new Map(current.flatMap(({ path, now }) => (now === path ? [] : [[path, now]])));
  const hashes = new Map([
    ...parseCitedEntries(details.cited),
    ...current.map(({ path, hash }) => [path, hash] as const),
  ]);
  const cited = [...hashes]
    .filter(([file]) => pathsCitedBy(details).includes(file))
    .map(([file, hash]) => toCitedEntry(renames.get(file) ?? file, hash));
  const files = details.files?.map((file) => renameCitedPath(file, renames));
  const hasNewFiles = files?.some((file, position) => file !== details.files?.[position]);
  return { change: { cited: cited.length > 0 ? uniq(cited) : undefined, ...(hasNewFiles && { files }) }, renames };
}

/** From today, or from its present date if that is still to come. */
export function postponeItem(record: ItemRecord, days: number): FieldEdits {
  const from = [today(), reviewDateOf(record) ?? ""].sort().at(-1) ?? today();
  return { review_after: addDays(from, days) };
}
