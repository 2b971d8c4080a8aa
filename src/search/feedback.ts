import { sum, uniq } from "es-toolkit";
import type { Scope } from "../config/scope.ts";
import { readMeta } from "../indexing/db/index-file.ts";
import { groupBy } from "../platform/collections.ts";
import { statement } from "../platform/sqlite/connection.ts";
import { type FeedbackSignal, type Rating, type Ratings, readRatings } from "../store/records/feedback.ts";
import { toTimestamp } from "../text/dates/calendar.ts";
import { isWholeFile } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import type { Filter } from "./filters.ts";
import { findItemRecords, type ItemRecord } from "./reader/items.ts";

export const flags = ["stale", "wrong"] as const;

/** What feedback says of an item as it is now. */
export interface Reputation {
  /** The smoothed share of good outcomes. With no feedback it is a half. */
  readonly reliability: number;
  /** The gravest complaint since a person last verified it. */
  readonly complaint?: Rating & { signal: (typeof flags)[number] };
}

/** Being used says nothing of being useful. */
const worthOf: Record<FeedbackSignal, number> = {
  helpful: 1,
  worked: 1,
  used: 0,
  not_helpful: -1,
  failed: -1,
  stale: -2,
  wrong: -2,
};
/** Results with this share of one's score are about as relevant as it is. */
const bandShare = 0.8;

const isComplaint = (rating: Rating): rating is NonNullable<Reputation["complaint"]> =>
  rating.signal === "stale" || rating.signal === "wrong";

const followed = new WeakMap<Ratings, { revision: string; ratings: Ratings }>();

/** A note's id comes from its path, so the ratings of a note that was moved pass to the one that now has its text. */
export function loadRatings({ db, scope }: Pick<ReadContext, "db" | "scope">): Ratings {
  const stored = readRatings(scope.repository.root);
  if (stored.size === 0) return stored;
  const [revision, known] = [`${db.name} ${readMeta(db, "revision")}`, followed.get(stored)];
  if (known?.revision === revision) return known.ratings;
  const all = [...stored.values()].flat();
  const rated = uniq(all.map(({ item, version }) => JSON.stringify([item, version])));
  const sql = `
    SELECT value ->> 0 AS former, items.key AS id, file FROM json_each(?) CROSS JOIN items ON version = value ->> 1
    WHERE tier = 'knowledge' AND NOT EXISTS (SELECT 1 FROM names WHERE name = lower(value ->> 0))`;
  const moves = statement<Record<"former" | "id" | "file", string>>(db, sql).all(`[${rated}]`);
  const newIds = new Map(moves.filter(isWholeFile).map(({ former, id }) => [former, id]));
  const ratings = groupBy(all, ({ item }) => newIds.get(item) ?? item);
  followed.set(stored, { revision, ratings });
  return ratings;
}

/** When the item was last verified, in milliseconds; 0 if it never was. */
export function lastVerifiedAt({ id, details }: ItemRecord, ratings: Ratings): number {
  const recorded = (ratings.get(id) ?? []).flatMap(({ verifies, at }) => (verifies ? Date.parse(at) : []));
  return Math.max(toTimestamp(details.verified) ?? 0, ...recorded);
}

/** The ratings of its present text, less the complaints that a verification has answered. */
export function ratingsInForce(record: ItemRecord, ratings: Ratings): Rating[] {
  const verified = lastVerifiedAt(record, ratings);
  return (ratings.get(record.id) ?? []).filter(
    (rating) => rating.version === record.version && !(isComplaint(rating) && Date.parse(rating.at) <= verified),
  );
}

export function summarizeFeedback(record: ItemRecord, ratings: Ratings): Reputation {
  const standing = ratingsInForce(record, ratings);
  const worths = standing.map(({ signal }) => worthOf[signal]);
  const [good, all] = [sum(worths.filter((worth) => worth > 0)), sum(worths.map(Math.abs))];
  const complaints = standing.filter(isComplaint);
  return {
    reliability: (good + 1) / (all + 2),
    complaint: complaints.findLast(({ signal }) => signal === "wrong") ?? complaints.at(-1),
  };
}

/**
 * Orders each band of about equal relevance by reliability. It is given the results that were already chosen, so
 * feedback can neither drop an item nor crowd a new one out. The scores stay where they were, and so still fall.
 */
export function orderByFeedback<Found extends { score: number; reliability: number }>(
  results: readonly Found[],
): Found[] {
  const bands: Found[][] = [];
  for (const result of results) {
    const band = bands.at(-1);
    if (band && result.score >= bandShare * (band[0]?.score ?? 0)) band.push(result);
    else bands.push([result]);
  }
  return bands.flatMap((band) =>
    band
      .toSorted((a, b) => b.reliability - a.reliability)
      .map((result, place) => (result === band[place] ? result : { ...result, score: band[place]?.score })),
  );
}

const list = "(SELECT value FROM json_each(?))";
const withIds = `id IN (SELECT item FROM names WHERE name IN (SELECT lower(value) FROM json_each(?))) AND key IN ${list}`;
const ofTheirChats = `session IS NOT NULL AND session IN (SELECT session FROM items WHERE ${withIds})`;

/** An agent alone never changes what other people or other projects are told. */
function appliesTo({ user, project }: Scope, rating: Rating): boolean {
  if (rating.agent === undefined) return true;
  return rating.by === user && (rating.project === undefined || project?.keys.includes(rating.project) === true);
}

/** Keeps what was rated `wrong` out of all that an agent is handed. A chat goes with its summary and its other parts. */
export function notRatedWrong(readContext: ReadContext): Filter[] {
  const ratings = loadRatings(readContext);
  const withholds = (rating: Rating) => rating.signal === "wrong" && appliesTo(readContext.scope, rating);
  const suspects = [...ratings].flatMap(([id, ofItem]) => (ofItem.some(withholds) ? id : []));
  if (suspects.length === 0) return [];
  const wrong = findItemRecords(readContext.db, [{ sql: withIds, parameters: Array(2).fill(JSON.stringify(suspects)) }])
    .filter((record) => ratingsInForce(record, ratings).some(withholds))
    .map(({ id }) => id);
  const refuses = `id IN (SELECT id FROM items WHERE ${withIds} UNION SELECT id FROM items WHERE ${ofTheirChats})`;
  const parameters = Array(4).fill(JSON.stringify(wrong));
  return wrong.length > 0 ? [{ name: "wrong", value: "items", sql: `NOT (${refuses})`, refuses, parameters }] : [];
}
