import { addRatings, type Rating, readRatings, type Signal } from "../ledger/feedback.ts";
import { AmsError } from "../platform/errors.ts";
import { fingerprint } from "../platform/hash.ts";
import { findItems, findOneItem } from "../retrieval/find-item.ts";
import { type ItemRecord, recordsWhere } from "../retrieval/item-record.ts";
import type { Memory } from "../retrieval/memory.ts";
import { type Recall, recentRecalls } from "../retrieval/recall-log.ts";
import { reputationOf } from "../retrieval/reputation.ts";
import type { Desk } from "../review/desk.ts";
import { today } from "../text/dates.ts";

/** An item, and the version of it that was seen. */
export interface Seen {
  readonly record: ItemRecord;
  readonly version: string;
}

/** With several agents at work, the last recall is the caller's own if it has made one. */
export function lastRecalls(
  memory: Memory,
  count: number,
  { task_id, agent }: Pick<Recall, "task_id" | "agent">,
): Recall[] {
  const ofTask = recentRecalls(memory).filter((recall) => task_id === undefined || recall.task_id === task_id);
  const own = ofTask.filter((recall) => agent !== undefined && recall.agent === agent);
  return (own.length > 0 ? own : ofTask).slice(0, count);
}

/** Those that are still there. */
export function itemsGivenBy({ db }: Memory, recalls: readonly Recall[]): Seen[] {
  const versions = new Map(recalls.toReversed().flatMap(({ items }) => items.map(([id, version]) => [id, version])));
  const sql = "id IN (SELECT item FROM names WHERE name = lower(?)) AND key = ?";
  return [...versions].flatMap(([id, version]) => {
    const [record] = recordsWhere(db, [{ sql, parameters: [id, id] }]);
    return record ? { record, version: version ?? record.version } : [];
  });
}

export function itemsLastGiven(memory: Memory, recalls: readonly Recall[]): Seen[] {
  const seen = itemsGivenBy(memory, recalls);
  if (seen.length > 0) return seen;
  const fix = "Search first, or give an item's id or path.";
  throw new AmsError("NOT_FOUND", "No recent search or context pack in this project gave an item.", fix);
}

/** The path of a file with many items means the one of them that was just given. */
export function itemMeant(memory: Memory, reference: string): Seen {
  const ids = new Set(findItems(memory, reference).map(({ id }) => id));
  const latest =
    ids.size > 1
      ? recentRecalls(memory)
          .slice(0, 1)
          .flatMap(({ items }) => items)
      : [];
  const given = latest.filter(([id]) => ids.has(id));
  const record = findOneItem(memory, (given.length === 1 && given[0]?.[0]) || reference);
  return { record, version: record.version };
}

export interface Opinion {
  readonly signal: Signal;
  readonly reason?: string;
  readonly task_id?: string;
  readonly dry_run?: boolean;
}

/** One user's signal on one version counts once a task, or else once a day, so a retry adds nothing. */
export async function rate({ ledger, witness: { by, agent } }: Desk, items: readonly Seen[], opinion: Opinion) {
  const { signal, reason, task_id = today(), dry_run } = opinion;
  const earlier = readRatings(ledger.root);
  const rated = items.map(({ record, version }) => {
    const id = fingerprint(JSON.stringify([record.id, version, record.details.verified, signal, by, task_id])).slice(
      0,
      14,
    );
    const rating: Rating = { id, at: new Date().toISOString(), item: record.id, version, signal, by, agent, reason };
    const had = earlier.get(record.id) ?? [];
    const repeated = had.some((other) => other.id === id);
    const { reliability } = reputationOf(record, new Map([[record.id, repeated ? had : [...had, rating]]]));
    return { rating, shown: { id: record.id, path: record.path, title: record.title, version, repeated, reliability } };
  });
  if (!dry_run)
    await addRatings(
      ledger,
      rated.flatMap(({ rating, shown }) => (shown.repeated ? [] : rating)),
    );
  return rated.map(({ shown }) => ({ ...shown, reliability: Number(shown.reliability.toFixed(2)) }));
}
