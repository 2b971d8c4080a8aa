// How ratings affect a search. They order results of about equal relevance, flag an item as stale or wrong, and keep
// wrong items out of context packs and hooks.

import { sum, uniq } from "es-toolkit";
import type { Scope } from "../config/scope.ts";
import { readMeta } from "../indexing/db/index-file.ts";
import { groupBy } from "../platform/collections.ts";
import { type Database, statement } from "../platform/sqlite/connection.ts";
import { type Rating, type Ratings, readRatings } from "../store/records/feedback.ts";
import { toTimestamp } from "../text/dates/calendar.ts";
import { isWholeFile } from "../text/notes/item-address.ts";
import type { ReadContext } from "../transactions/read-context.ts";
import { excluding, type Filter } from "./filters.ts";
import { feedbackParams } from "./params.ts";
import { findItemRecords, type ItemRecord } from "./reader/items.ts";
import type { Warnings } from "./schemas.ts";

type Complaint = Rating & { signal: NonNullable<Warnings["flagged"]> };

/** What feedback says about an item's current text. */
interface FeedbackSummary {
  /** The smoothed share of good ratings. */
  readonly reliability: number;
  /** The most serious complaint since a person last verified the item. */
  readonly complaint?: Complaint;
}

/** The reliability of an item that has no feedback. */
export const neutralReliability = 0.5;

const isComplaint = (rating: Rating): rating is Complaint => rating.signal === "stale" || rating.signal === "wrong";

const ratingsCache = new WeakMap<Ratings, { revision: string; ratings: Ratings }>();

/** Loads the ratings by item id. A note's id comes from its path, so the ratings of a moved note follow its text. */
export function loadRatings({ db, scope }: Pick<ReadContext, "db" | "scope">): Ratings {
  const stored = readRatings(scope.repository.root);
  if (stored.size === 0) return stored;
  const revision = `${db.name} ${readMeta(db, "revision")}`;
  const cached = ratingsCache.get(stored);
  if (cached?.revision === revision) return cached.ratings;

  const all = [...stored.values()].flat();
  const newIds = findMovedNotes(db, all);
  const ratings = groupBy(all, ({ item }) => newIds.get(item) ?? item);
  ratingsCache.set(stored, { revision, ratings });
  return ratings;
}

/** Maps the id of each rated note that no longer exists to the id of a note that now has the same text. */
function findMovedNotes(db: Database, ratings: readonly Rating[]): Map<string, string> {
  const ratedVersions = uniq(ratings.map(({ item, version }) => JSON.stringify([item, version])));
  const sql = `
    SELECT value ->> 0 AS former, items.key AS id, file FROM json_each(?) CROSS JOIN items ON version = value ->> 1
    WHERE tier = 'knowledge' AND NOT EXISTS (SELECT 1 FROM names WHERE name = lower(value ->> 0))`;
  const moves = statement<Record<"former" | "id" | "file", string>>(db, sql).all(`[${ratedVersions}]`);
  return new Map(moves.filter(isWholeFile).map(({ former, id }) => [former, id]));
}

/** Returns when the item was last verified, in milliseconds, or 0 if it never was. */
export function lastVerifiedAt({ id, details }: ItemRecord, ratings: Ratings): number {
  const times = (ratings.get(id) ?? []).flatMap(({ verifies, at }) => (verifies ? Date.parse(at) : []));
  return Math.max(toTimestamp(details.verified) ?? 0, ...times);
}

/** Returns the ratings of the item's current text, without the complaints that a later verification cleared. */
function activeRatingsOf(record: ItemRecord, ratings: Ratings): Rating[] {
  const verifiedAt = lastVerifiedAt(record, ratings);
  const isCleared = (rating: Rating) => isComplaint(rating) && Date.parse(rating.at) <= verifiedAt;
  return (ratings.get(record.id) ?? []).filter((rating) => rating.version === record.version && !isCleared(rating));
}

export function summarizeFeedback(record: ItemRecord, ratings: Ratings): FeedbackSummary {
  const active = activeRatingsOf(record, ratings);
  const weights = active.map(({ signal }) => feedbackParams.signalWeights[signal]);
  const good = sum(weights.filter((weight) => weight > 0));
  const total = sum(weights.map(Math.abs));
  const complaints = active.filter(isComplaint);
  return {
    reliability: (good + 1) / (total + 2),
    complaint: complaints.findLast(({ signal }) => signal === "wrong") ?? complaints.at(-1),
  };
}

/**
 * Sorts each band of about equally relevant results by reliability. The results are already chosen, so feedback can
 * neither drop an item nor crowd out a new one. Each position keeps its score, so that the scores still descend.
 */
export function orderByFeedback<T extends { score: number; reliability?: number }>(results: readonly T[]): T[] {
  const bands: T[][] = [];
  for (const result of results) {
    const band = bands.at(-1);
    if (band && result.score >= feedbackParams.bandShare * (band[0]?.score ?? 0)) band.push(result);
    else bands.push([result]);
  }
  const reliabilityOf = (result: T) => result.reliability ?? neutralReliability;
  return bands.flatMap((band) =>
    band
      .toSorted((a, b) => reliabilityOf(b) - reliabilityOf(a))
      .map((result, position) => (result === band[position] ? result : { ...result, score: band[position]?.score })),
  );
}

// Both conditions take a JSON array of item ids, twice.
const hasListedId = `id IN (SELECT item FROM names WHERE name IN (SELECT lower(value) FROM json_each(?)))
  AND key IN (SELECT value FROM json_each(?))`;
const isInListedChat = `session IS NOT NULL AND session IN (SELECT session FROM items WHERE ${hasListedId})`;

/** Returns the filter that hides items rated `wrong`, if there are any. A chat's summary and other parts go with it. */
export function notRatedWrong(readContext: ReadContext): Filter[] {
  const ratings = loadRatings(readContext);
  const saysWrong = (rating: Rating) => rating.signal === "wrong" && appliesTo(readContext.scope, rating);
  const everWrong = [...ratings].flatMap(([id, itemRatings]) => (itemRatings.some(saysWrong) ? id : []));
  if (everWrong.length === 0) return [];

  const isEverWrong = { sql: hasListedId, parameters: Array(2).fill(JSON.stringify(everWrong)) };
  const stillWrong = findItemRecords(readContext.db, [isEverWrong])
    .filter((record) => activeRatingsOf(record, ratings).some(saysWrong))
    .map(({ id }) => id);
  if (stillWrong.length === 0) return [];

  const isWrong = `id IN (SELECT id FROM items WHERE ${hasListedId} UNION SELECT id FROM items WHERE ${isInListedChat})`;
  return [excluding("wrong", isWrong, Array(4).fill(JSON.stringify(stillWrong)))];
}

/** A person's rating applies to everyone. An agent's applies only to its own user and project. */
function appliesTo({ user, project }: Scope, rating: Rating): boolean {
  if (rating.agent === undefined) return true;
  return rating.by === user && (rating.project === undefined || project?.keys.includes(rating.project) === true);
}
