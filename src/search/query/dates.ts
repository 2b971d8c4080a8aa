// A period in a query, such as "last week", prefers the chats and session records of that time.
// Knowledge is not affected, because it holds whenever it was written.

import { selectValue } from "../../platform/sqlite/connection.ts";
import { functionCharacters } from "../../text/analysis/language.ts";
import { analyseWord, splitWords, stem } from "../../text/analysis/terms.ts";
import type { TimeRange } from "../../text/dates/calendar.ts";
import { parsePeriod } from "../../text/dates/period.ts";
import { dateParams } from "../params.ts";
import { chunkTimes, type Snapshot } from "../reader/snapshot.ts";
import { weighTerms } from "./terms.ts";

export interface DateMatch {
  /** Indexed by chunk. It is 1 inside the period, and falls to 0 outside it. */
  readonly nearness: Float32Array;
  /** The query's terms that do nothing but name the period. */
  readonly dateTerms: ReadonlySet<string>;
  /** True if the query names a period and no subject, as "what did we do yesterday" does. */
  readonly isDateOnly: boolean;
}

/** These words and characters ask what happened, and name no subject. */
const genericWords = `work worked working happen happened done discuss talk say said tell told ask chat conversation session
  go going went get got up all everything anything thing stuff show list summarize summarise summary recap
  since before after between during over until through around early late earlier`;
const genericCharacters = "做干聊说谈讨论过发生事情工作忙啥话对到至之前后来总结内容";

const dayMs = 86_400_000;

/** Matches the chunks against the period in the first of `texts` that names one. */
export function matchDates(snapshot: Snapshot, texts: readonly string[]): DateMatch | undefined {
  if (!snapshot.cached(hasTimedChunks)) return undefined;
  for (const text of texts) {
    const period = parsePeriod(text);
    if (!period) continue;
    const subjectTerms = weighTerms(period.rest);
    return {
      nearness: measureNearness(snapshot, period.ranges),
      dateTerms: new Set([...weighTerms(text).keys()].filter((term) => !subjectTerms.has(term))),
      isDateOnly: !namesSubject(period.rest),
    };
  }
  return undefined;
}

/** Returns the factor by which a chunk's time raises its score. */
export function dateBoost(dateMatch: DateMatch | undefined, chunk = 0): number {
  return dateMatch ? 1 + dateParams.boost * (dateMatch.nearness[chunk] ?? 0) : 1;
}

function hasTimedChunks({ db }: Snapshot): boolean {
  return selectValue(db, "SELECT 1 FROM chunks WHERE at IS NOT NULL") === 1;
}

function measureNearness(snapshot: Snapshot, ranges: readonly TimeRange[]): Float32Array {
  const times = snapshot.cached(chunkTimes);
  const nearness = new Float32Array(times.length);
  times.forEach((time, chunk) => {
    if (time) nearness[chunk] = nearnessOf(time, ranges);
  });
  return nearness;
}

function nearnessOf(time: number, ranges: readonly TimeRange[]): number {
  let distanceMs = Number.POSITIVE_INFINITY;
  for (const { from, to } of ranges) {
    if (time >= from && time < to) return 1;
    distanceMs = Math.min(distanceMs, time < from ? from - time : time - to);
  }
  return dateParams.nearMiss * Math.max(0, 1 - distanceMs / (dateParams.fadeDays * dayMs));
}

function namesSubject(text: string): boolean {
  const genericTerms = new Set([...genericWords.split(/\s+/).map(stem), ...genericCharacters, ...functionCharacters]);
  return splitWords(text).some((word) => analyseWord(word.text).parts.some((term) => !genericTerms.has(term)));
}
