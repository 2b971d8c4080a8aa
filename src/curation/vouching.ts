import { AmsError } from "../platform/errors.ts";
import { citationsOf, pathsCitedBy } from "../retrieval/drift/citations.ts";
import { Inspector } from "../retrieval/drift/inspector.ts";
import { findItems } from "../retrieval/find-item.ts";
import type { ItemRecord } from "../retrieval/item-record.ts";
import type { Memory } from "../retrieval/memory.ts";
import { readCited, toCitedEntry } from "../text/citations.ts";
import { addDays, today } from "../text/dates.ts";
import type { FieldEdits } from "../text/item-fields.ts";
import { reviewDateOf, reviewDaysOf } from "./due.ts";

// What a person says of an item without changing its text. Each gives the fields to set.

const fallbackReviewDays = 365;

export function findKnowledge(memory: Memory, references: readonly string[]): ItemRecord[] {
  const records = references.flatMap((reference) => findItems(memory, reference));
  const other = records.find(({ tier }) => tier !== "knowledge");
  const fix = "Give a note or an approved item; `ams remember` proposes one.";
  if (other) throw new AmsError("INVALID_INPUT", `${other.path} is a record of what happened, not Knowledge.`, fix);
  return [...new Map(records.map((record) => [record.row, record])).values()];
}

/** It still holds, and the files that it cites are now the ones to compare with. */
export function verified(memory: Memory, record: ItemRecord, days?: number): FieldEdits {
  const { type, details } = record;
  // A date that was set by hand must not lapse for want of a default.
  const untilNext = days ?? (details.review_after && !reviewDaysOf(type) ? fallbackReviewDays : undefined);
  return {
    verified: new Date().toISOString(),
    review_after: untilNext ? addDays(today(), untilNext) : undefined,
    ...citedAfresh(memory, record),
  };
}

function citedAfresh({ scope, settings: { checkout, home } }: Memory, record: ItemRecord): FieldEdits {
  const { project = "", isUnscoped, details, path } = record;
  if (pathsCitedBy(details).length === 0) return { cited: undefined };
  if (!isUnscoped && !(checkout && scope.project?.keys.includes(project))) {
    const message = `${path} cites files of a project other than this folder's.`;
    if (details.cited) throw new AmsError("INVALID_INPUT", message, "Verify it from that project's folder.");
  }
  if (!checkout) return {};
  const inspector = new Inspector(checkout, home);
  const entries = readCited([...(details.cited ?? []), ...inspector.entriesFor(citationsOf(record, scope))]);
  const kept = [...entries].filter(([file]) => pathsCitedBy(details).includes(file));
  return { cited: kept.length > 0 ? kept.map((entry) => toCitedEntry(...entry)) : undefined };
}

/** From today, or from its present date if that is still to come. */
export function postponed(record: ItemRecord, days: number): FieldEdits {
  const from = [today(), reviewDateOf(record) ?? ""].sort().at(-1) ?? today();
  return { review_after: addDays(from, days) };
}
