import { uniq } from "es-toolkit";
import { DriftChecker } from "../../drift/checker.ts";
import { citationsOf, pathsCitedBy } from "../../drift/citations.ts";
import { clearComplaints } from "../../feedback/rate.ts";
import { applyItemEdits, findTargets, requireKnowledge } from "../../notes/items.ts";
import type { Context } from "../../operations/operation.ts";
import { AmsError } from "../../platform/errors.ts";
import { plural } from "../../platform/strings.ts";
import { loadRatings, summarizeFeedback } from "../../search/feedback.ts";
import type { ItemRecord } from "../../search/reader/items.ts";
import { type ItemEdit, whyReadOnly } from "../../store/notes/item-edits.ts";
import { addDays, today } from "../../text/dates/calendar.ts";
import type { FieldEdits } from "../../text/markdown/edit.ts";
import { parseCitedEntries, renameCitedPath, toCitedEntry } from "../../text/notes/citations.ts";
import type { ReadContext } from "../../transactions/read-context.ts";
import type { WriteContext } from "../../transactions/write-context.ts";
import { withUndoableWrite } from "../../undo/undoable-write.ts";
import { reviewDateOf, reviewDaysOf } from "./due.ts";

// `ams verify`, `postpone`, `pin` and `unpin` set fields on items without changing their meaning.

const fallbackReviewDays = 365;

interface AmendRequest {
  readonly targets: string[];
  readonly agent?: string;
}

/** The fields to set on an item, and the new paths of any cited files that were renamed. */
type Amendment = { readonly change: FieldEdits } & Pick<ItemEdit, "renames">;

/** Records that the items still hold, which restarts their review period and clears their drift and complaints. */
export function verifyItems(context: Context, request: AmendRequest & { days?: number }) {
  return amendItems(context, "verify", request, (record, readContext) => verifyItem(readContext, record, request.days));
}

/** Moves each review date on by `days`, counting from today if the date has passed. */
export function postponeItems(context: Context, request: AmendRequest & { days: number }) {
  return amendItems(context, "postpone", request, (record) => {
    const reviewDate = reviewDateOf(record);
    const from = reviewDate && reviewDate > today() ? reviewDate : today();
    return { change: { review_after: addDays(from, request.days) } };
  });
}

export function setPinned(context: Context, action: "pin" | "unpin", request: AmendRequest) {
  const pinned = action === "pin";
  return amendItems(context, action, request, (record) => ({ change: record.pinned === pinned ? {} : { pinned } }));
}

/** Sets fields on all the named items, as one undoable action. */
function amendItems(
  context: Context,
  action: string,
  input: AmendRequest,
  amend: (record: ItemRecord, readContext: ReadContext) => Amendment,
) {
  return withUndoableWrite(context, { action, agent: input.agent }, async (writeContext) => {
    const records = findTargets(writeContext.readContext, input.targets);
    const readOnly = action === "verify" ? findFlaggedReadOnly(writeContext, records) : [];
    const editable = records.filter((record) => !readOnly.includes(record));
    requireKnowledge(editable);
    const edits = editable.map((record) => ({
      id: record.id,
      file: record.file,
      ...amend(record, writeContext.readContext),
    }));
    await clearComplaints(writeContext, readOnly);
    await applyItemEdits(writeContext, edits);
    const items = records.map((record) => {
      const details = { pinned: record.pinned, ...record.details, ...edits[editable.indexOf(record)]?.change };
      const { id, path, title } = record;
      return { id, path, title, review_after: reviewDateOf({ ...record, details }) ?? null, pinned: details.pinned };
    });
    const subject = records.length === 1 ? `${records[0]?.id} in ${records[0]?.path}` : plural(records.length, "item");
    return { result: { items }, message: `${action[0]?.toUpperCase()}${action.slice(1)} ${subject}` };
  });
}

/** Finds the items whose complaint no field can clear, because AMS edits neither Records nor outside notes. */
function findFlaggedReadOnly({ store, readContext }: WriteContext, records: readonly ItemRecord[]): ItemRecord[] {
  const ratings = loadRatings(readContext);
  return records.filter(
    (record) =>
      (record.tier !== "knowledge" || whyReadOnly(store, record.file)) && summarizeFeedback(record, ratings).complaint,
  );
}

function verifyItem(readContext: ReadContext, record: ItemRecord, days?: number): Amendment {
  const { type, details } = record;
  // An item whose date was set by hand gets a new one, even if its kind has no review period.
  const daysToNextReview = days ?? (details.review_after && !reviewDaysOf(type) ? fallbackReviewDays : undefined);
  const { change, renames } = refreshCitations(readContext, record);
  const review_after = daysToNextReview ? addDays(today(), daysToNextReview) : undefined;
  return { change: { verified: new Date().toISOString(), review_after, ...change }, renames };
}

/** Takes the cited files as they are now for the baseline that drift is measured against. */
function refreshCitations({ scope, settings: { checkout, home } }: ReadContext, record: ItemRecord): Amendment {
  const { project = "", isUnscoped, details, path } = record;
  if (pathsCitedBy(details).length === 0) return { change: { cited: undefined } };
  if (!isUnscoped && !(checkout && scope.project?.keys.includes(project))) {
    const message = `${path} cites files of a project other than this folder's.`;
    if (details.cited) throw new AmsError("INVALID_INPUT", message, "Verify it from that project's folder.");
  }
  if (!checkout) return { change: {} };
  const located = new DriftChecker(checkout, home).locateFiles(citationsOf(record, scope));
  const renames = new Map(located.flatMap(({ path, now }) => (now === path ? [] : [[path, now]])));
  const hashes = new Map([
    ...parseCitedEntries(details.cited),
    ...located.map(({ path, hash }) => [path, hash] as const),
  ]);
  const cited = [...hashes]
    .filter(([file]) => pathsCitedBy(details).includes(file))
    .map(([file, hash]) => toCitedEntry(renames.get(file) ?? file, hash));
  const files = details.files?.map((file) => renameCitedPath(file, renames));
  const hasNewFiles = files?.some((file, position) => file !== details.files?.[position]);
  return { change: { cited: cited.length > 0 ? uniq(cited) : undefined, ...(hasNewFiles && { files }) }, renames };
}
