import { findItems, findOneItem } from "../browse/find-item.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint, randomId } from "../platform/hash.ts";
import { lastVerifiedAt, loadRatings, summarizeFeedback } from "../search/feedback.ts";
import { findItemRecords, type ItemRecord } from "../search/reader/items.ts";
import { type RecallLogEntry, readRecallLog } from "../search/recall-log.ts";
import { isAgent } from "../store/proposals/candidate.ts";
import { addRatings, type FeedbackSignal, type Rating } from "../store/records/feedback.ts";
import { today } from "../text/dates/calendar.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { WriteContext } from "../transactions/write-context.ts";

/** An item, and the version of it that was seen. */
export interface RecalledItem {
  readonly record: ItemRecord;
  readonly version: string;
}

/** With several agents at work, the last recall is the caller's own if it has made one. */
export function lastRecalls(
  readContext: ReadContext,
  count: number,
  { task_id, agent }: Pick<RecallLogEntry, "task_id" | "agent">,
): RecallLogEntry[] {
  const ofTask = readRecallLog(readContext).filter((recall) => task_id === undefined || recall.task_id === task_id);
  const own = ofTask.filter((recall) => agent !== undefined && recall.agent === agent);
  return (own.length > 0 ? own : ofTask).slice(0, count);
}

/** Those that are still there. */
export function itemsOfRecalls({ db }: ReadContext, recalls: readonly RecallLogEntry[]): RecalledItem[] {
  const versions = new Map(recalls.toReversed().flatMap(({ items }) => items.map(([id, version]) => [id, version])));
  const sql = "id IN (SELECT item FROM names WHERE name = lower(?)) AND key = ?";
  return [...versions].flatMap(([id, version]) => {
    const [record] = findItemRecords(db, [{ sql, parameters: [id, id] }]);
    return record ? { record, version: version ?? record.version } : [];
  });
}

export function requireRecalledItems(readContext: ReadContext, recalls: readonly RecallLogEntry[]): RecalledItem[] {
  const seen = itemsOfRecalls(readContext, recalls);
  if (seen.length > 0) return seen;
  const fix = "Search first, or give an item's id or path.";
  const cause =
    recalls.length > 0
      ? "The last search or context pack gave no item"
      : "There was no recent search or context pack in this project";
  throw new AmsError("NOT_FOUND", `${cause}, so nothing was rated.`, fix);
}

/** The path of a file with many items means the one of them that was just given. */
export function findItemToRate(readContext: ReadContext, reference: string): RecalledItem {
  const ids = new Set(findItems(readContext, reference).map(({ id }) => id));
  const latest = (ids.size > 1 && readRecallLog(readContext).find(({ items }) => items.length > 0)?.items) || [];
  const given = latest.filter(([id]) => ids.has(id));
  const record = findOneItem(readContext, (given.length === 1 && given[0]?.[0]) || reference);
  return { record, version: record.version };
}

export interface RatingInput {
  readonly signal: FeedbackSignal;
  readonly reason?: string;
  readonly task_id?: string;
  readonly dry_run?: boolean;
}

/** One user's signal on one version counts once a task, or else once a day, so a retry adds nothing. */
export async function rateItems(
  { store, readContext, actor }: WriteContext,
  items: readonly RecalledItem[],
  opinion: RatingInput,
) {
  const { signal, reason, task_id = today(), dry_run } = opinion;
  const earlier = loadRatings(readContext);
  const { by } = actor;
  const byAgent = isAgent(actor) && { agent: actor.agent ?? "an agent", project: readContext.scope.project?.keys[0] };
  // An agent's `wrong` reaches less far than a person's, so the one is no repeat of the other.
  const reach = signal === "wrong" && byAgent ? byAgent.project : undefined;
  const rated = items.map(({ record, version }) => {
    const occasion = [record.id, version, lastVerifiedAt(record, earlier), signal, by, task_id, reach];
    const id = fingerprint(JSON.stringify(occasion)).slice(0, 14);
    const rating: Rating = {
      id,
      at: new Date().toISOString(),
      item: record.id,
      version,
      signal,
      by,
      ...byAgent,
      reason,
    };
    const had = earlier.get(record.id) ?? [];
    const repeated = had.some((other) => other.id === id);
    const { reliability } = summarizeFeedback(record, new Map([[record.id, repeated ? had : [...had, rating]]]));
    return { rating, shown: { id: record.id, path: record.path, title: record.title, version, repeated, reliability } };
  });
  if (!dry_run)
    await addRatings(
      store,
      rated.flatMap(({ rating, shown }) => (shown.repeated ? [] : rating)),
    );
  return rated.map(({ shown }) => ({ ...shown, reliability: Number(shown.reliability.toFixed(2)) }));
}

/** Verifies items whose files AMS does not edit, such as chats, by answering the complaints about them. */
export async function clearComplaints({ store, actor }: WriteContext, records: readonly ItemRecord[]): Promise<void> {
  if (records.length > 0 && isAgent(actor))
    throw new AmsError("FORBIDDEN", `Only a person can verify ${records[0]?.path}.`, "Run `ams verify` on a terminal.");
  const [at, { by }] = [new Date().toISOString(), actor];
  await addRatings(
    store,
    records.map(({ id: item, version }) => ({
      id: randomId(14),
      at,
      item,
      version,
      signal: "used",
      by,
      verifies: true,
    })),
  );
}
