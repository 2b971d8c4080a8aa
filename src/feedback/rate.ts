import { findItems, findOneItem } from "../browse/find-item.ts";
import type { Context } from "../operations/operation.ts";
import { NamedItem } from "../operations/schemas.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint, randomId } from "../platform/hash.ts";
import { plural } from "../platform/strings.ts";
import { lastVerifiedAt, loadRatings, summarizeFeedback } from "../search/feedback.ts";
import { findItemRecords, type ItemRecord } from "../search/reader/items.ts";
import { type RecallLogEntry, readRecallLog } from "../search/recall-log.ts";
import { isAgent } from "../store/proposals/candidate.ts";
import { addRatings, type FeedbackSignal, type Rating } from "../store/records/feedback.ts";
import { today } from "../text/dates/calendar.ts";
import { type ReadContext, withReadContext } from "../transactions/read-context.ts";
import { type WriteContext, withWriteContext } from "../transactions/write-context.ts";
import { withUndoableWrite } from "../undo/undoable-write.ts";

/** An item, with the version that the rater saw. */
interface ItemToRate {
  readonly record: ItemRecord;
  readonly version: string;
}

type RecallFilter = Pick<RecallLogEntry, "task_id" | "agent">;

interface RatingInput {
  readonly signal: FeedbackSignal;
  readonly reason?: string;
  readonly task_id?: string;
  readonly dry_run?: boolean;
}

interface FeedbackRequest extends RatingInput {
  readonly target?: string;
  /** How many of the latest recalls to rate, if there is no target. */
  readonly last: number;
  readonly agent?: string;
}

/** Rates the named item, or all that the last searches and context packs returned. */
export function recordFeedback(context: Context, request: FeedbackRequest) {
  const { target, last, signal, task_id, dry_run, agent } = request;
  const rate = async (writeContext: WriteContext) => {
    const { readContext, store } = writeContext;
    const items = target
      ? [findItemToRate(readContext, target)]
      : requireRecalledItems(readContext, findLastRecalls(readContext, last, { task_id, agent }));
    const reason = store.sanitize(request.reason, "reason");
    const rated = await rateItems(writeContext, items, { signal, reason, task_id, dry_run });
    return {
      result: { signal, recorded: !dry_run, rated },
      message: `Rate ${plural(rated.length, "item")} ${signal}`,
    };
  };
  // Feedback through MCP or REST is an ordinary write. It must not wait for git, nor become what `ams undo` reverts.
  if (context.caller.channel !== "cli" && !dry_run) return withWriteContext(context, { agent }, rate);
  return withUndoableWrite(context, { action: "feedback", agent, isPreview: dry_run }, rate);
}

export function listRecalls(context: Context, count: number, filter: RecallFilter) {
  return withReadContext(context, (readContext) => ({
    recalls: findLastRecalls(readContext, count, filter).map((recall) => ({
      at: recall.at,
      operation: recall.operation,
      items: itemsOfRecalls(readContext, [recall]).map(({ record }) => NamedItem.parse(record)),
    })),
  }));
}

/** With several agents at work, the caller's own recalls count, if it has made any. */
function findLastRecalls(readContext: ReadContext, count: number, { task_id, agent }: RecallFilter): RecallLogEntry[] {
  const ofTask = readRecallLog(readContext).filter((recall) => task_id === undefined || recall.task_id === task_id);
  const own = ofTask.filter((recall) => agent !== undefined && recall.agent === agent);
  return (own.length > 0 ? own : ofTask).slice(0, count);
}

/** Returns the recalled items that still exist. */
function itemsOfRecalls({ db }: ReadContext, recalls: readonly RecallLogEntry[]): ItemToRate[] {
  const versions = new Map(recalls.toReversed().flatMap(({ items }) => items.map(([id, version]) => [id, version])));
  const sql = "id IN (SELECT item FROM names WHERE name = lower(?)) AND key = ?";
  return [...versions].flatMap(([id, version]) => {
    const [record] = findItemRecords(db, [{ sql, parameters: [id, id] }]);
    return record ? { record, version: version ?? record.version } : [];
  });
}

function requireRecalledItems(readContext: ReadContext, recalls: readonly RecallLogEntry[]): ItemToRate[] {
  const items = itemsOfRecalls(readContext, recalls);
  if (items.length > 0) return items;
  const fix = "Search first, or give an item's id or path.";
  const cause =
    recalls.length > 0
      ? "The last search or context pack gave no item"
      : "There was no recent search or context pack in this project";
  throw new AmsError("NOT_FOUND", `${cause}, so nothing was rated.`, fix);
}

/** The path of a file with many items means the item that was just recalled from it. */
function findItemToRate(readContext: ReadContext, reference: string): ItemToRate {
  const ids = new Set(findItems(readContext, reference).map(({ id }) => id));
  const latest = (ids.size > 1 && readRecallLog(readContext).find(({ items }) => items.length > 0)?.items) || [];
  const recalled = latest.filter(([id]) => ids.has(id));
  const record = findOneItem(readContext, (recalled.length === 1 && recalled[0]?.[0]) || reference);
  return { record, version: record.version };
}

/** A user's signal on one version counts once per task, or else once per day, so a retry adds nothing. */
async function rateItems(
  { store, readContext, actor }: WriteContext,
  items: readonly ItemToRate[],
  input: RatingInput,
) {
  const { signal, reason, task_id = today(), dry_run } = input;
  const ratings = loadRatings(readContext);
  const { by } = actor;
  const byAgent = isAgent(actor) && { agent: actor.agent ?? "an agent", project: readContext.scope.project?.keys[0] };
  // An agent's `wrong` applies only in its project, so a person's `wrong` is not a repeat of it.
  const ratedProject = signal === "wrong" && byAgent ? byAgent.project : undefined;
  const rated = items.map(({ record, version }) => {
    const identity = [record.id, version, lastVerifiedAt(record, ratings), signal, by, task_id, ratedProject];
    const id = fingerprint(JSON.stringify(identity)).slice(0, 14);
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
    const previous = ratings.get(record.id) ?? [];
    const repeated = previous.some((other) => other.id === id);
    const { reliability } = summarizeFeedback(
      record,
      new Map([[record.id, repeated ? previous : [...previous, rating]]]),
    );
    return {
      rating,
      summary: { id: record.id, path: record.path, title: record.title, version, repeated, reliability },
    };
  });
  const newRatings = rated.filter(({ summary }) => !summary.repeated).map(({ rating }) => rating);
  if (!dry_run) await addRatings(store, newRatings);
  return rated.map(({ summary }) => ({ ...summary, reliability: Number(summary.reliability.toFixed(2)) }));
}

/** Verifies items that AMS does not edit, such as chats, by adding a rating that answers the complaints. */
export async function clearComplaints({ store, actor }: WriteContext, records: readonly ItemRecord[]): Promise<void> {
  if (records.length > 0 && isAgent(actor))
    throw new AmsError("FORBIDDEN", `Only a person can verify ${records[0]?.path}.`, "Run `ams verify` on a terminal.");
  const at = new Date().toISOString();
  const { by } = actor;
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
