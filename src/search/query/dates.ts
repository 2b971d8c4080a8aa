import { selectValue } from "../../platform/sqlite/connection.ts";
import { functionCharacters } from "../../text/analysis/language.ts";
import { analyseWord, splitWords, stem } from "../../text/analysis/terms.ts";
import type { TimeRange } from "../../text/dates/calendar.ts";
import { parsePeriod } from "../../text/dates/period.ts";
import { excluded } from "../best-rows.ts";
import { admits, type FilterMask } from "../filters.ts";
import { type Hit, rank } from "../ranking/top-k.ts";
import { bestItems } from "../reader/conversations.ts";
import { type Snapshot, timesOfChunks } from "../reader/snapshot.ts";
import { weighTerms } from "./terms.ts";

/** What a question's dates say about chats and session records. Knowledge holds whenever it was written. */
export interface Timing {
  /** By chunk: 1 inside the period, falling to 0 outside it. */
  readonly timeliness: Float32Array;
  /** Those that only name the period. */
  readonly terms: ReadonlySet<string>;
  /** Whether the question names a time and no subject. */
  readonly isAllItAsks: boolean;
}

/** Being of the period adds this share to a chunk's keyword score, and again to the fused one. */
const timelyLift = 0.5;
/** People misremember dates, and speak of a thing for days after it. So this much is left just outside, and fades. */
const [nearMiss, fadeMs] = [0.5, 14 * 86_400_000];

/** Words that ask what went on, and name no subject. */
const emptyWords = `work worked working happen happened done discuss talk say said tell told ask chat conversation session
  go going went get got up all everything anything thing stuff show list summarize summarise summary recap
  since before after between during over until through around early late earlier`;
const emptyCharacters = "做干聊说谈讨论过发生事情工作忙啥话对到至之前后来总结内容";

export function timingOf(snapshot: Snapshot, question: string): Timing | undefined {
  const period = snapshot.cached(hasTimes) ? parsePeriod(question) : undefined;
  if (!period) return undefined;
  const times = snapshot.cached(timesOfChunks);
  const timeliness = new Float32Array(times.length);
  times.forEach((time, chunk) => {
    if (time) timeliness[chunk] = nearness(time, period.ranges);
  });
  const subject = weighTerms(period.rest);
  const terms = new Set([...weighTerms(question).keys()].filter((term) => !subject.has(term)));
  return { timeliness, terms, isAllItAsks: !namesASubject(period.rest) };
}

function hasTimes({ db }: Snapshot): boolean {
  return selectValue(db, "SELECT 1 FROM chunks WHERE at IS NOT NULL") === 1;
}

export function liftOfTime(timing: Timing | undefined, chunk = 0): number {
  return timing ? 1 + timelyLift * (timing.timeliness[chunk] ?? 0) : 1;
}

function nearness(time: number, stretches: readonly TimeRange[]): number {
  let distance = Number.POSITIVE_INFINITY;
  for (const { from, to } of stretches) {
    if (time >= from && time < to) return 1;
    distance = Math.min(distance, time < from ? from - time : time - to);
  }
  return nearMiss * Math.max(0, 1 - distance / fadeMs);
}

function namesASubject(text: string): boolean {
  const empty = new Set([...emptyWords.split(/\s+/).map(stem), ...emptyCharacters, ...functionCharacters]);
  return splitWords(text).some((word) => analyseWord(word.text).parts.some((term) => !empty.has(term)));
}

/** What went on in the period, newest first, each at its first chunk there. */
export function dateStream(snapshot: Snapshot, { timeliness }: Timing, admitted: FilterMask, depth: number): Hit[] {
  const times = snapshot.cached(timesOfChunks);
  const began = new Float64Array(snapshot.orderOfItem.length).fill(excluded);
  const firstChunk = new Int32Array(began.length);
  timeliness.forEach((nearness, chunk) => {
    const item = snapshot.itemOfChunk[chunk] ?? 0;
    if (nearness < 1 || firstChunk[item] || !admits(admitted, item, chunk)) return;
    firstChunk[item] = chunk;
    began[item] = times[chunk] ?? 0;
  });
  const found = bestItems(snapshot, began, depth).map((item) => ({
    item,
    chunk: firstChunk[item],
    score: began[item] ?? 0,
  }));
  // All are in the period alike; their ranks keep the order.
  return rank(snapshot, found, depth).map((hit) => ({ ...hit, score: 1 }));
}
