import type { Vector } from "../embedding/vectors.ts";
import type { FilterMask } from "./filters.ts";
import type { Snapshot } from "./reader/snapshot.ts";
import { type SignTable, signsIn } from "./retrievers/vector/sign-table.ts";

/** The ids of the vectors that are worth measuring: the `count` of each tier whose signs agree best, and their chunks' other parts. */
export function shortlist(snapshot: Snapshot, query: Vector, admitted: FilterMask, count: number): number[] {
  const table = signsIn(snapshot);
  const { ids, chunks, scan } = table;
  const found: number[] = [];
  let next = 0;
  // A chunk's parts are written together, and so are neighbours.
  for (let row of scan ? highestRows(scan.scores(query), table, snapshot, admitted, count) : []) {
    const chunk = chunks[row];
    while (row > next && chunks[row - 1] === chunk) row--;
    for (next = Math.max(next, row); chunks[next] === chunk; next++) found.push(ids[next] ?? 0);
  }
  return found;
}

/**
 * In order, with all that tie with the last: which of equals is kept must not depend on the order of rows.
 * Scores are small whole numbers, so a tally of each tells how high the bar has risen.
 */
function highestRows(
  scores: Uint16Array,
  { chunks, isKnowledge }: SignTable,
  { itemOfChunk }: Snapshot,
  admitted: FilterMask,
  count: number,
): number[] {
  const { untimely } = admitted;
  const [bars, overBar, rows] = [new Int32Array(2), new Int32Array(2), [] as number[]];
  tallies.fill(0);
  for (let row = 0; row < scores.length; row++) {
    const score = scores[row] ?? 0;
    const tier = isKnowledge[row] ?? 0;
    let bar = bars[tier] ?? 0;
    if (score < bar) continue;
    const chunk = chunks[row] ?? 0;
    if (admitted[itemOfChunk[chunk] ?? 0] !== 1 || untimely?.[chunk]) continue;
    rows.push(row);
    tallies[2 * score + tier] = (tallies[2 * score + tier] ?? 0) + 1;
    let kept = (overBar[tier] ?? 0) + 1;
    while (kept - (tallies[2 * bar + tier] ?? 0) >= count) kept -= tallies[2 * bar++ + tier] ?? 0;
    bars[tier] = bar;
    overBar[tier] = kept;
  }
  return rows.filter((row) => (scores[row] ?? 0) >= (bars[isKnowledge[row] ?? 0] ?? 0));
}

/** By score, then tier. */
const tallies = new Int32Array(2 * 2 ** 16);
