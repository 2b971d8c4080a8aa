import { selectColumn, selectLists } from "../platform/sqlite/connection.ts";
import { maxChunkDurationMs } from "../text/chat/chat-chunks.ts";
import { isDay, parseBound } from "../text/dates/calendar.ts";
import { conversationsOf } from "./conversations.ts";
import { allOf, boundsOf, type Condition } from "./filters.ts";
import { chunksWithIds, type Snapshot, timesOfChunks } from "./snapshot.ts";

/** 1 for each item that may be returned. Every stream consults it before it keeps its best. */
export type Admitted = Uint8Array & {
  /** 1 for each chunk of an admitted chat that is outside the dates asked for. */
  untimely?: Uint8Array;
  /** Every chunk of the admitted items, where these are so few that a stream need not look at the others. */
  chunks?: Int32Array;
};

export function admits(admitted: Admitted, item: number, chunk: number): boolean {
  return admitted[item] === 1 && !admitted.untimely?.[chunk];
}

/** Nearly every search has its project's filter, so the last few masks are kept. */
const recentMasks = () => new Map<string, Uint8Array>();

export function admit(snapshot: Snapshot, conditions: readonly Condition[]): Admitted {
  const masks = snapshot.once(recentMasks);
  const general = conditions.filter(({ refuses, from, to }) => !refuses && from === undefined && to === undefined);
  const key = JSON.stringify(allOf(general));
  if (masks.size > 16) masks.clear();
  const mask = masks.get(key) ?? selectAdmitted(snapshot, general);
  masks.set(key, mask);
  const admitted = mask.slice();
  for (const item of refusedBy(snapshot, conditions)) admitted[item] = 0;
  // `30d` is another bound at each call, so dates are not part of a mask that is kept.
  const bounds = boundsOf(conditions);
  return Object.assign(admitted, { untimely: bounds && keepWithin(snapshot, admitted, bounds.from, bounds.to) });
}

/** The same, among a few `items`. Undefined if none of them is admitted. */
export function admitOnly(
  snapshot: Snapshot,
  conditions: readonly Condition[],
  items: readonly number[],
): Admitted | undefined {
  const admitted = admit(snapshot, conditions);
  const kept = items.filter((item) => admitted[item]);
  if (kept.length === 0) return undefined;
  admitted.fill(0);
  for (const item of kept) admitted[item] = 1;
  const sql = "SELECT json_group_array(chunks.id) FROM json_each(?) CROSS JOIN chunks ON item = value";
  const [ids = []] = selectLists(snapshot.db, sql, JSON.stringify(kept));
  return Object.assign(admitted, { chunks: chunksWithIds(snapshot, ids) });
}

/** The items that are hidden unless they are asked for. */
export function refusedBy({ db }: Pick<Snapshot, "db">, conditions: readonly Condition[]): number[] {
  return conditions.flatMap(({ refuses, parameters }) =>
    refuses ? selectColumn<number>(db, `SELECT id FROM items WHERE ${refuses}`, ...parameters) : [],
  );
}

function selectAdmitted({ db, orderOfItem }: Snapshot, conditions: readonly Condition[]): Uint8Array {
  const admitted = new Uint8Array(orderOfItem.length);
  if (conditions.length === 0) return admitted.fill(1, 1);
  const { sql, parameters } = allOf(conditions);
  const [ids = []] = selectLists(db, `SELECT json_group_array(id) FROM items WHERE ${sql}`, ...parameters);
  for (const id of ids) admitted[id] = 1;
  return admitted;
}

/** A chat may go on for weeks, so each of its exchanges is tested too. Returns those that fail, if any. */
function keepWithin(snapshot: Snapshot, admitted: Uint8Array, from: number, to: number): Uint8Array | undefined {
  const { itemOfChunk } = snapshot;
  const { first, last } = snapshot.once(spansOfItems);
  for (let item = 0; item < admitted.length; item++)
    if ((last[item] ?? 0) < from || (first[item] ?? 0) > to) admitted[item] = 0;

  const [times, { isChat }] = [snapshot.once(timesOfChunks), snapshot.once(conversationsOf)];
  let untimely: Uint8Array | undefined;
  for (let chunk = 0; chunk < times.length; chunk++) {
    const [time, item] = [times[chunk] ?? 0, itemOfChunk[chunk] ?? 0];
    // Its last turn may be this much later than its first.
    if (!admitted[item] || !isChat[item] || !time || (time + maxChunkDurationMs >= from && time <= to)) continue;
    untimely ??= new Uint8Array(times.length);
    untimely[chunk] = 1;
  }
  return untimely;
}

/** In milliseconds. An item that has only a day lasts all of it. */
function spansOfItems({ db, orderOfItem }: Snapshot) {
  const sql = "SELECT json_group_array(id), json_group_array(date), json_group_array(coalesce(ended, date)) FROM items";
  const [ids, began, ended] = selectLists<unknown>(db, sql) as [number[], string[], string[]];
  function timesAt(edge: "start" | "end", dates: readonly string[]): Float64Array {
    const [times, ofDay] = [new Float64Array(orderOfItem.length), new Map<string, number>()];
    dates.forEach((date, row) => {
      if (isDay(date) && !ofDay.has(date)) ofDay.set(date, Date.parse(parseBound(date, edge) ?? date));
      times[ids[row] ?? 0] = ofDay.get(date) ?? Date.parse(date);
    });
    return times;
  }
  return { first: timesAt("start", began), last: timesAt("end", ended) };
}
